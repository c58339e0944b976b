#include <troupe/actors/core/supervision/lanes.hpp>

namespace troupe {

bool Lanes::enter(const Name& name, int width, Id id, bool backlog) {
  if (with_a_place_.erase(id) > 0) return true;
  Lane& lane = lanes_[name];
  if (lane.taken >= width) {
    lane.waiting.push(id, backlog);
    return false;
  }
  ++lane.taken;
  return true;
}

std::optional<Lanes::Id> Lanes::leave(const Name& name) {
  const auto lane = lanes_.find(name);
  if (lane == lanes_.end()) return std::nullopt;
  const auto next = lane->second.waiting.pop();
  if (next) {
    with_a_place_.insert(*next);
  } else if (--lane->second.taken == 0) {
    lanes_.erase(lane);
  }
  return next;
}

}  // namespace troupe
