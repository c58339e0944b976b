#pragma once

#include <troupe/base/executor.hpp>
#include <troupe/k8s/sim/kinds/catalog.hpp>
#include <troupe/k8s/sim/server/store.hpp>

namespace troupe::sim {

/// The state that requests read and change. Whoever uses it holds the server's mutex.
struct Cluster {
  Executor& executor;
  Store store;
  Catalog catalog;
  std::uint64_t allocations = 0;  ///< See Admission.

  Time now() const { return std::chrono::floor<std::chrono::seconds>(executor.wall_time()); }
};

}  // namespace troupe::sim
