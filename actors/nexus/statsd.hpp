#pragma once

#include <functional>
#include <string>

#include <troupe/actors/core/api/pass_record.hpp>

namespace troupe::nexus {

/// Sends the original's two DogStatsD gauges for each pass on the hub, best effort and without blocking.
/// `url` is unix:///PATH, udp://HOST:PORT or HOST:PORT. If it cannot be used, says so and returns nothing.
std::function<void(const PassRecord&)> statsd_reporter(const std::string& url);

}  // namespace troupe::nexus
