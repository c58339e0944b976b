#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace troupe {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
/// A point on the monotonic clock, for deadlines and timers.
using Instant = std::chrono::steady_clock::time_point;
/// Kubernetes' Time: whole seconds of UTC.
using Time = std::chrono::sys_seconds;
/// Kubernetes' MicroTime.
using MicroTime = std::chrono::sys_time<std::chrono::microseconds>;

/// RFC 3339 with any offset and fraction. Throws Error.
MicroTime parse_time(std::string_view text);
/// "2006-01-02T15:04:05Z".
std::string format_time(Time time);
/// Always six fraction digits, the only form that the API server takes.
std::string format_micro_time(MicroTime time);

/// Go's syntax: "1h30m", "1.5s", "-30ms", "0". Throws Error.
Duration parse_duration(std::string_view text);
/// As Go prints it: "1h30m0s".
std::string format_duration(Duration duration);

inline double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace troupe
