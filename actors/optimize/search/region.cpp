#include <algorithm>
#include <cmath>
#include <numeric>

#include <troupe/actors/optimize/search/region.hpp>
#include <troupe/base/error.hpp>

namespace troupe::optimize::search {
namespace {

// Efforts count the terms of constraints that were looked at. Integer programming is NP-hard, so they are
// bounded.
constexpr std::size_t search_effort = 20'000'000;
constexpr std::size_t sample_effort = 20'000;

Cell lowest_corner(const std::vector<Range>& box) {
  Cell cell;
  for (const auto& range : box) cell.push_back(range.low);
  return cell;
}

void move(Cell& cell, const std::vector<Inequality::Term>& direction, std::int64_t steps) {
  for (const auto& [axis, stride] : direction) cell[axis] += static_cast<std::int64_t>(stride * steps);
}

/// Keeps the numbers of steps for which `rate` × steps is at most `room`.
void limit(Range& steps, Wide rate, Wide room) {
  if (rate > 0) steps.high = static_cast<std::int64_t>(std::min<Wide>(steps.high, room / rate));
  if (rate < 0) steps.low = static_cast<std::int64_t>(std::max<Wide>(steps.low, room / rate));
}

/// At least one step, so that narrow axes move too.
std::int64_t random_steps(double deviation, Random& random) {
  const double steps = std::normal_distribution(0.0, deviation)(random);
  return std::llround(std::copysign(std::max(std::abs(steps), 1.0), steps));
}

}  // namespace

Region::Region(const Space& space) : space_(space), box_(space.axes().begin(), space.axes().end()) {
  std::size_t effort = 0;
  if (!narrow(box_, effort)) throw Error("no point satisfies the constraints");
  // A fixed seed, so that a problem that passed its check never fails later.
  Random random(0);
  std::optional<Cell> found;
  for (int i = 0; i < 1000 && !found && effort < search_effort; ++i) found = dive(random, effort);
  if (!found) found = find_outside({});
  if (!found) throw Error("no point that satisfies the constraints was found");
  anchor_ = std::move(*found);
}

/// Cuts off the values that no constraint leaves room for. False if nothing is left.
bool Region::narrow(Box& box, std::size_t& effort) const {
  // Constraints that contradict each other can shave one value a round.
  constexpr int most_rounds = 128;
  bool changed = true;
  for (int round = 0; changed && round < most_rounds; ++round) {
    changed = false;
    for (const auto& inequality : space_.inequalities()) {
      effort += 1 + inequality.terms.size();
      Wide room = inequality.bound;
      for (const auto& [axis, weight] : inequality.terms)
        room -= weight * (weight > 0 ? box[axis].low : box[axis].high);
      if (room < 0) return false;
      for (const auto& [axis, weight] : inequality.terms) {
        auto& range = box[axis];
        if (magnitude(weight) * range.width() <= room) continue;
        const auto width = static_cast<std::int64_t>(room / magnitude(weight));
        range = weight > 0 ? Range{range.low, range.low + width} : Range{range.high - width, range.high};
        changed = true;
      }
    }
  }
  return true;
}

/// Fixes the axes one by one, each within what the earlier ones left.
std::optional<Cell> Region::dive(Random& random, std::size_t& effort) const {
  std::vector<std::size_t> order(box_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  auto box = box_;
  for (const auto axis : order) {
    box[axis].low = box[axis].high = box[axis].pick(random);
    if (!narrow(box, effort)) return std::nullopt;
  }
  auto cell = lowest_corner(box);
  return space_.is_feasible(cell) ? std::optional(std::move(cell)) : std::nullopt;
}

std::optional<Cell> Region::find_outside(const std::set<Cell>& taken) const {
  std::size_t effort = 0;
  for (std::vector<Box> pending{box_}; !pending.empty() && effort < search_effort;) {
    auto box = std::move(pending.back());
    pending.pop_back();
    if (!narrow(box, effort)) continue;
    const auto widest = std::ranges::max_element(box, {}, &Range::width);
    if (widest == box.end() || widest->width() == 0) {
      auto cell = lowest_corner(box);
      if (space_.is_feasible(cell) && !taken.contains(cell)) return cell;
      continue;
    }
    const auto [low, high] = *widest;
    const auto middle = low + widest->width() / 2;
    *widest = {middle + 1, high};
    pending.push_back(box);
    *widest = {low, middle};
    pending.push_back(std::move(box));
  }
  return std::nullopt;
}

/// How many steps the cell can take, backwards and forwards, and stay inside.
Range Region::reach(const Cell& cell, const Direction& direction) const {
  Range steps{-(std::int64_t{1} << 32), std::int64_t{1} << 32};
  for (const auto& [axis, stride] : direction) {
    limit(steps, stride, box_[axis].high - cell[axis]);
    limit(steps, -stride, cell[axis] - box_[axis].low);
  }
  // Strides that fit the box are small enough to multiply by a weight.
  if (steps.width() == 0) return steps;
  for (const auto& inequality : space_.inequalities()) {
    Wide rate = 0;
    for (const auto& term : inequality.terms) {
      for (const auto& [axis, stride] : direction) rate += axis == term.axis ? term.weight * stride : 0;
    }
    if (rate != 0) limit(steps, rate, inequality.slack(cell));
  }
  return steps;
}

/// Trades one parameter for another and keeps a constraint's sum: the only way to move on a tight one.
Region::Direction Region::along_a_constraint(Random& random) const {
  if (space_.inequalities().empty()) return {};
  const auto& terms = space_.inequalities()[pick_below(space_.inequalities().size(), random)].terms;
  if (terms.size() < 2) return {};
  const auto first = pick_below(terms.size(), random);
  const auto& one = terms[first];
  const auto& other = terms[(first + 1 + pick_below(terms.size() - 1, random)) % terms.size()];
  const auto divisor = common_divisor(one.weight, other.weight);
  return {{one.axis, other.weight / divisor}, {other.axis, -one.weight / divisor}};
}

Cell Region::sample(Random& random) const {
  Cell cell(box_.size());
  for (int attempt = 0; attempt < 16; ++attempt) {
    for (std::size_t i = 0; i < cell.size(); ++i) cell[i] = box_[i].pick(random);
    if (space_.is_feasible(cell)) return cell;
  }
  std::optional<Cell> start;
  for (std::size_t effort = 0; !start && effort < sample_effort;) start = dive(random, effort);
  // A dive favours corners, and a random walk evens that out.
  cell = start.value_or(anchor_);
  for (std::size_t step = 0; step < 2 * cell.size(); ++step) {
    for (const auto& direction : {Direction{{step % cell.size(), 1}}, along_a_constraint(random)}) {
      if (!direction.empty()) move(cell, direction, reach(cell, direction).pick(random));
    }
  }
  return cell;
}

Cell Region::near(Cell cell, double scale, Random& random) const {
  const auto step = [&](const Direction& direction) {
    const auto& [axis, stride] = direction.front();
    const auto [low, high] = reach(cell, direction);
    const double deviation =
        scale * static_cast<double>(box_[axis].width()) / static_cast<double>(magnitude(stride));
    move(cell, direction, std::clamp(random_steps(deviation + 0.1, random), low, high));
  };
  if (const auto direction = along_a_constraint(random); !direction.empty() && pick_below(4, random) == 0) {
    step(direction);
    return cell;
  }
  // One axis for sure; half of the time also each other one that is wide enough for a step of this size.
  const auto chosen = pick_below(cell.size(), random);
  const bool several = pick_below(2, random) == 0;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const auto axis = (chosen + i) % cell.size();
    const bool categorical = space_.axes()[axis].is_categorical();
    const double chance = scale * (categorical ? 1 : static_cast<double>(box_[axis].width()));
    if (i > 0 && (!several || std::generate_canonical<double, 32>(random) >= chance)) continue;
    if (categorical) {
      cell[axis] = box_[axis].pick(random);
    } else {
      step({{axis, 1}});
    }
  }
  return cell;
}

}  // namespace troupe::optimize::search
