#pragma once

#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::test {

/// Registers a shard, as multicluster-runtime reads it.
inline Secret shard_secret(std::string name, std::string kubeconfig, StringMap labels = {}) {
  labels["sigs.k8s.io/multicluster-runtime-kubeconfig"] = "true";
  return {.metadata = {.name = std::move(name), .labels = std::move(labels)},
          .data = {{"kubeconfig", Bytes{std::move(kubeconfig)}}}};
}

}  // namespace troupe::test
