#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/fleet/brake.hpp>

namespace troupe {
namespace {

// Withdrawals that one edit causes come within this, and so are counted before the first is made.
constexpr Duration gathering = 2s;
constexpr Duration gathering_in_a_dry_run = 250ms;
// A mistake that trickles in is still one mistake.
constexpr Duration memory_of_removals = 2min;
// A release cannot be watched for.
constexpr Duration poll = 10s;

void add(std::map<std::string, int>& counts, const std::string& name, int change) {
  if ((counts[name] += change) == 0) counts.erase(name);
}

int count_in(const std::map<std::string, int>& counts, const std::string& name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

}  // namespace

struct Brake::Claim {
  std::string shard;
  std::string original;
  Instant since;

  std::string ns;
  std::optional<Time> last_release;
  Grounds grounds = Grounds::deliberate;
  bool counted = false;
  std::optional<Time> held;
  bool released = false;
  bool waits = false;

  /// One orphan on every shard is no mass removal, but one withdrawal from every shard is.
  std::string counted_original() const { return grounds == Grounds::withdrawn ? original : ""; }
};

std::shared_ptr<Brake::Claim> Brake::claim(std::string shard, std::string original) {
  auto claim = std::make_unique<Claim>(std::move(shard), std::move(original), executor_.now());
  const std::scoped_lock lock(mutex_);
  const auto place = claims_.insert(claims_.end(), claim.get());
  return {claim.release(), [self = shared_from_this(), place](Claim* ended) {
            const std::unique_ptr<Claim> owned(ended);
            const std::scoped_lock ending(self->mutex_);
            self->let_go(*owned);
            self->set_counted(*owned, false);
            self->claims_.erase(place);
          }};
}

Instant Brake::since(const Claim& claim) const {
  const std::scoped_lock lock(mutex_);
  return claim.since;
}

void Brake::count(const std::string& shard, const std::string& original, int change) {
  add(by_shard_, shard, change);
  if (!original.empty()) add(by_original_, original, change);
}

void Brake::set_counted(Claim& claim, bool counted) {
  if (std::exchange(claim.counted, counted) != counted)
    count(claim.shard, claim.counted_original(), counted ? 1 : -1);
}

void Brake::forget_removals(Instant until) {
  for (; !removed_.empty() && removed_.front().at <= until; removed_.pop_front())
    count(removed_.front().shard, removed_.front().original, -1);
}

std::string Brake::excess(const Claim& claim) const {
  if (count_in(by_shard_, claim.shard) > options_.limit) {
    return fmt::format(
        "over {} copies were to go from the shard {}, though nobody was seen to delete their originals",
        options_.limit, claim.shard);
  }
  if (count_in(by_original_, claim.counted_original()) > options_.limit)
    return fmt::format("{} was to be withdrawn from over {} shards", claim.original, options_.limit);
  return "";
}

// Always after the last release, so that none can cover what comes later.
Time Brake::time_to_hold(const Claim& claim) const {
  const auto trip = trips_.find(claim.ns);
  const auto time = trip == trips_.end() ? std::chrono::floor<std::chrono::seconds>(executor_.wall_time())
                                         : *trip->second.holds.rbegin();
  return claim.last_release ? std::max(time, *claim.last_release + 1s) : time;
}

void Brake::hold(Claim& claim, Time since, const std::string& why) {
  Trip& trip = trips_[claim.ns];
  if (trip.holds.empty() || since > *trip.holds.rbegin()) trip = {std::move(trip.holds), why};
  trip.holds.insert(since);
  claim.held = since;
  set_counted(claim, false);  // Or one namespace's trouble would trip the brake for all the others.
  claim.waits = false;
}

void Brake::let_go(Claim& claim) {
  if (!claim.held) return;
  auto& holds = trips_.at(claim.ns).holds;
  holds.erase(holds.find(*claim.held));
  claim.held.reset();
  if (holds.empty()) trips_.erase(claim.ns);
}

// Those that wait are held too, or they would go once enough of the others' originals were back.
void Brake::trip(const Claim& cause, const std::string& why, bool everywhere) {
  for (Claim* claim : claims_) {
    const bool concerned = claim->counted && (everywhere || claim->ns == cause.ns);
    if (!claim->held && (concerned || claim == &cause)) hold(*claim, time_to_hold(*claim), why);
  }
}

Brake::Ruling Brake::rule(Claim& claim, const Facts& facts) {
  const auto now = executor_.now();
  const std::scoped_lock lock(mutex_);
  forget_removals(now - memory_of_removals);
  set_counted(claim, false);
  if (claim.ns != facts.hub.ns) let_go(claim);
  claim.ns = facts.hub.ns;
  claim.last_release = facts.hub.released;
  claim.grounds = facts.grounds;
  claim.waits = false;
  if (facts.grounds == Grounds::deliberate) {
    let_go(claim);
    return {};
  }

  if (facts.marked && !claim.held && !claim.released)
    hold(claim, *facts.marked,
         facts.accident.empty() ? "it tripped before this manager started" : facts.accident);
  if (claim.held && claim.last_release >= claim.held) {
    let_go(claim);
    claim.released = true;
    forget_removals(now);
  }
  if (claim.released) return {};

  if (!claim.held) {
    set_counted(claim, true);
    const auto earlier = trips_.find(claim.ns);
    if (earlier != trips_.end() && claim.last_release < *earlier->second.holds.rbegin()) {
      hold(claim, time_to_hold(claim), earlier->second.why);
    } else if (!facts.accident.empty()) {
      trip(claim, facts.accident, false);
    } else if (const auto why = excess(claim); !why.empty()) {
      trip(claim, why, true);
    }
  }
  if (!claim.held) {
    auto wait = claim.grounds == Grounds::orphaned ? std::max(options_.grace, gathering) : gathering;
    if (dry_run_) wait = gathering_in_a_dry_run;
    claim.waits = now < claim.since + wait;
    return {.wait = std::clamp<Duration>(claim.since + wait - now, 0s, poll)};
  }
  Trip& its_trip = trips_.at(claim.ns);
  const auto report = report_of(claim.ns, its_trip);
  return {.wait = poll,
          .held = claim.held,
          .explanation = fmt::format(
              "the brake holds back deletions on shards: {}. Bring the originals back, or let "
              "the copies go{} with: {}",
              report.why, facts.hub.uid.empty() ? ", once the roles of `troupe rbac` are applied," : "",
              report.release),
          .is_news = !std::exchange(its_trip.told, true)};
}

void Brake::carried_out(Claim& claim) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(claim.counted, false))
    removed_.push_back({executor_.now(), claim.shard, claim.counted_original()});
}

BrakeReport Brake::report_of(const std::string& ns, const Trip& trip) {
  return {ns, trip.holds.size(), trip.why,
          fmt::format("kubectl annotate --overwrite namespace {} {}={}", ns, annotation::release_brake,
                      format_time(*trip.holds.rbegin()))};
}

std::size_t Brake::waiting() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<std::size_t>(
      std::ranges::count_if(claims_, [](const Claim* claim) { return claim->waits; }));
}

std::vector<BrakeReport> Brake::reports() const {
  std::vector<BrakeReport> all;
  const std::scoped_lock lock(mutex_);
  all.reserve(trips_.size());
  for (const auto& [ns, trip] : trips_) all.push_back(report_of(ns, trip));
  return all;
}

}  // namespace troupe
