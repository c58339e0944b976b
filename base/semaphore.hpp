#pragma once

#include <cstddef>
#include <memory>

#include <troupe/base/task.hpp>

namespace troupe {

/// Bounds how many coroutines, on any strands, hold a permit at once. First come, first served.
class Semaphore {
 public:
  explicit Semaphore(std::size_t permits);

  /// The permit is held until the Handle is dropped. It may outlive the semaphore.
  Task<Handle> acquire();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace troupe
