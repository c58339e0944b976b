#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include <troupe/base/executor.hpp>

namespace troupe {

/// A liveness check, to be called from outside `watched`: each call leaves a job there, and a later one fails
/// if that job has waited longer than `limit`. So it needs no timer, and costs nothing while nobody asks.
inline auto scheduler_check(Executor& watched, Duration limit) {
  auto waiting_since = std::make_shared<std::atomic<Instant>>(Instant::max());
  return [&watched, limit, waiting_since]() -> std::optional<std::string> {
    const auto now = watched.now();
    auto since = Instant::max();
    if (waiting_since->compare_exchange_strong(since, now)) {
      watched.post([waiting_since] { *waiting_since = Instant::max(); });
    } else if (now - since > limit) {
      return "the scheduler has been stuck for over " + format_duration(limit) + ": does a reconciler block?";
    }
    return std::nullopt;
  };
}

}  // namespace troupe
