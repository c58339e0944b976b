#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace troupe {

/// Which objects wait for a pass, each at most once. Fresh changes go before the backlog of a first list or a
/// resync, but the backlog gets every fourth turn, so that it cannot starve.
class WorkQueue {
 public:
  using Id = std::uint32_t;

  /// A fresh change moves an object out of the backlog.
  void push(Id id, bool backlog);
  std::optional<Id> pop();
  std::size_t size() const { return size_; }

 private:
  enum class Place : std::uint8_t { none, fresh, backlog };

  std::optional<Id> pop(std::deque<Id>& line, Place place);

  std::deque<Id> fresh_;
  std::deque<Id> backlog_;  ///< May hold ids that have since moved.
  std::vector<Place> places_;
  std::vector<bool> in_backlog_line_;
  std::size_t size_ = 0;
  unsigned fresh_in_a_row_ = 0;
};

}  // namespace troupe
