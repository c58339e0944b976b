#pragma once

#include <atomic>

namespace troupe {

/// Counts the times that a cluster has gone back to an older state. What was read of it in one era says
/// nothing of the next. Safe on any thread.
class Timeline {
 public:
  using Era = int;

  Era era() const { return era_; }
  /// False if it had already ended, as when a second watch notices the same restore.
  bool end(Era era) { return era_.compare_exchange_strong(era, era + 1); }

 private:
  std::atomic<Era> era_ = 0;
};

}  // namespace troupe
