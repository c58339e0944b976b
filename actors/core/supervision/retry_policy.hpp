#pragma once

#include <algorithm>

#include <troupe/actors/core/api/family.hpp>

namespace troupe {

/// The wait before a retry: the longer of the object's own back-off and its turn in the shared token bucket.
class RetryPolicy {
 public:
  explicit RetryPolicy(BackOff back_off) : back_off_(back_off) {}

  Duration next(int earlier_failures, Instant now) {
    auto wait = std::min(back_off_.base, back_off_.max);
    for (int i = 0; i < earlier_failures && wait > 0s && wait < back_off_.max; ++i)
      wait = std::min(wait * 2, back_off_.max);
    if (back_off_.retries_per_second <= 0) return wait;
    const auto per_token = std::chrono::duration_cast<Duration>(1s / back_off_.retries_per_second);
    bucket_full_at_ = std::max(bucket_full_at_, now) + per_token;
    return std::max(wait, bucket_full_at_ - now - per_token * back_off_.retry_burst);
  }

 private:
  BackOff back_off_;
  Instant bucket_full_at_ = Instant::min();
};

}  // namespace troupe
