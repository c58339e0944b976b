#pragma once

#include <troupe/actors/core/fleet/brake.hpp>
#include <troupe/base/metrics.hpp>

namespace troupe {

/// Publishes each shard's health, as it is at each scrape, until the Handle is dropped.
Handle publish_shard_metrics(Metrics metrics, Inspectors::Fleet fleet);
Handle publish_brake_metrics(Metrics metrics, const std::string& family, std::shared_ptr<const Brake> brake);

}  // namespace troupe
