#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include <troupe/base/time.hpp>

namespace troupe::test {

/// Polls until `condition()` holds; false if it still does not after `timeout`.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition, Duration timeout = 60s) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (auto pause = 1ms; !condition(); pause = std::min(pause * 2, 100ms)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace troupe::test
