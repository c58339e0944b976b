// How many of some things the process has, for metrics that show a leak.
#pragma once

#include <atomic>
#include <cstdint>

namespace troupe::census {

inline std::atomic<std::int64_t> actors = 0;
inline std::atomic<std::int64_t> timers = 0;

}  // namespace troupe::census
