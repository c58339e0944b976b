#include <troupe/actors/core/supervision/work_queue.hpp>

namespace troupe {
namespace {

constexpr unsigned max_fresh_in_a_row = 3;

}  // namespace

void WorkQueue::push(Id id, bool backlog) {
  if (id >= places_.size()) {
    places_.resize(id + std::size_t{1});
    in_backlog_line_.resize(places_.size());
  }
  Place& place = places_[id];
  if (place == Place::fresh || (place == Place::backlog && backlog)) return;
  if (place == Place::none) ++size_;
  place = backlog ? Place::backlog : Place::fresh;
  if (!backlog) {
    fresh_.push_back(id);
  } else if (!in_backlog_line_[id]) {
    in_backlog_line_[id] = true;
    backlog_.push_back(id);
  }
}

std::optional<WorkQueue::Id> WorkQueue::pop(std::deque<Id>& line, Place place) {
  while (!line.empty()) {
    const auto id = line.front();
    line.pop_front();
    if (place == Place::backlog) in_backlog_line_[id] = false;
    if (places_[id] != place) continue;
    places_[id] = Place::none;
    --size_;
    return id;
  }
  return std::nullopt;
}

std::optional<WorkQueue::Id> WorkQueue::pop() {
  if (fresh_.empty() || fresh_in_a_row_ >= max_fresh_in_a_row) {
    fresh_in_a_row_ = 0;
    if (const auto id = pop(backlog_, Place::backlog)) return id;
  }
  const auto id = pop(fresh_, Place::fresh);
  if (id) ++fresh_in_a_row_;
  return id;
}

}  // namespace troupe
