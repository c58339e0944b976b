#include <algorithm>

#include <troupe/actors/core/supervision/roster.hpp>

namespace troupe {

Roster::Roster(const std::vector<detail::BoundController>& controllers) {
  for (std::size_t index = 0; index < controllers.size(); ++index) {
    const auto& kind = controllers[index].spec.kind;
    auto group = std::ranges::find_if(
        groups_, [&](const auto& members) { return kind && controllers[members.front()].spec.kind == kind; });
    if (group == groups_.end()) group = groups_.emplace(group);
    places_.emplace_back(group - groups_.begin(), group->size());
    group->push_back(index);
    stride_ = std::max(stride_, static_cast<SlotId>(group->size()));
  }
}

SlotId Roster::slot_for(std::size_t controller, Key key) {
  const auto [group, position] = places_[controller];
  if (const auto known = index_.find(Name(group, key)); known != index_.end())
    return *known * stride_ + position;
  if (free_.empty()) {
    free_.push_back(static_cast<RecordId>(records_.size()));
    records_.emplace_back();
    slots_.resize(slots_.size() + stride_);
  }
  const auto id = free_.back();
  free_.pop_back();
  records_[id] = {std::move(key), group, true};
  index_.insert(id);
  return id * stride_ + position;
}

void Roster::remove(RecordId id) {
  for (const auto slot : slots_of(id)) slots_[slot] = {};
  index_.erase(id);
  records_[id] = {};
  free_.push_back(id);
}

std::optional<std::size_t> Roster::controller_of(SlotId id) const {
  const Record& record = records_[record_of(id)];
  const auto& members = groups_[record.group];
  if (!record.in_use || id % stride_ >= members.size()) return std::nullopt;
  return members[id % stride_];
}

std::ranges::iota_view<SlotId, SlotId> Roster::slots_of(RecordId id) const {
  return std::views::iota(id * stride_,
                          id * stride_ + static_cast<SlotId>(groups_[records_[id].group].size()));
}

}  // namespace troupe
