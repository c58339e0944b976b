#pragma once

#include <map>
#include <set>
#include <string>

#include <troupe/actors/core/supervision/work_queue.hpp>

namespace troupe {

/// Bounds how many objects of one kind and namespace have a pass at once. The others wait here, where they
/// hold up no worker.
class Lanes {
 public:
  using Id = WorkQueue::Id;
  /// A group of controllers, and a namespace.
  using Name = std::pair<std::uint16_t, std::string>;

  /// Whether the object may run now. If not, it waits until leave() gives it.
  bool enter(const Name& name, int width, Id id, bool backlog);
  /// A pass has ended. Gives the object that has its place, if any waits.
  std::optional<Id> leave(const Name& name);

 private:
  struct Lane {
    int taken = 0;
    WorkQueue waiting;
  };

  std::map<Name, Lane> lanes_;
  std::set<Id> with_a_place_;
};

}  // namespace troupe
