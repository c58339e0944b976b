#pragma once

#include <troupe/k8s/sim/api_server.hpp>
#include <troupe/k8s/sim/kinds/catalog.hpp>
#include <troupe/k8s/sim/server/store.hpp>

namespace troupe::sim {

struct ApiServer::Backup {
  Contents contents;
  Catalog catalog;
  std::uint64_t allocations = 0;
};

}  // namespace troupe::sim
