#pragma once

#include <troupe/actors/core/supervision/inspection.hpp>
#include <troupe/base/metrics.hpp>

namespace troupe {

/// Publishes each shard's health, as it is at each scrape, until the Handle is dropped.
Handle publish_shard_metrics(Metrics metrics, Inspectors::Fleet fleet);

}  // namespace troupe
