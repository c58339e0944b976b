#pragma once

#include <deque>
#include <ranges>

#include <boost/unordered/unordered_flat_set.hpp>

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe {

/// What a supervisor knows of each object, whether or not its actor is alive: a record, with a slot for each
/// controller of its kind.
class Roster {
 public:
  using RecordId = std::uint32_t;

  struct Record {
    Key key;
    std::uint16_t group = 0;
    bool in_use = false;
  };

  struct Slot {
    Cause cause;
    std::shared_ptr<detail::Memory> memory;
    std::size_t uid_hash = 0;
    Instant woken_at;
    Instant due = Instant::max();
    std::uint16_t failures = 0;
    bool pending = false;
    bool backlog = false;  ///< The priority of its latest wake, which a retry keeps.
    /// A pass has run and there is something to come back to: an object, a subscription or a timer.
    bool live = false;
  };

  explicit Roster(const std::vector<detail::BoundController>& controllers);
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;

  /// Adds the record if it is new.
  SlotId slot_for(std::size_t controller, Key key);
  void remove(RecordId id);

  const Record& record(RecordId id) const { return records_[id]; }
  Slot& slot(SlotId id) { return slots_[id]; }
  RecordId record_of(SlotId id) const { return id / stride_; }
  /// Empty for a slot that is not in use.
  std::optional<std::size_t> controller_of(SlotId id) const;
  /// In the order in which their controllers were declared.
  std::ranges::iota_view<SlotId, SlotId> slots_of(RecordId id) const;
  SlotId slot_count() const { return static_cast<SlotId>(slots_.size()); }
  std::size_t size() const { return index_.size(); }

 private:
  using Name = std::pair<std::uint16_t, const Key&>;
  /// Hashes and compares a Name, or a record.
  struct SameName {
    using is_transparent = void;
    const Roster* roster;
    static Name of(const Name& name) { return name; }
    Name of(RecordId id) const { return {roster->records_[id].group, roster->records_[id].key}; }
    std::size_t operator()(const auto& named) const {
      const auto [group, key] = of(named);
      return make_topic(nullptr, {}, key.ns, key.name) + group;
    }
    bool operator()(const auto& left, const auto& right) const { return of(left) == of(right); }
  };

  std::vector<std::vector<std::size_t>> groups_;  ///< The controllers that share each actor.
  std::vector<std::pair<std::uint16_t, SlotId>>
      places_;  ///< Each controller's group, and its position there.
  SlotId stride_ = 1;

  std::deque<Record> records_;
  std::deque<Slot> slots_;
  std::vector<RecordId> free_;
  boost::unordered_flat_set<RecordId, SameName, SameName> index_{0, SameName{this}, SameName{this}};
};

}  // namespace troupe
