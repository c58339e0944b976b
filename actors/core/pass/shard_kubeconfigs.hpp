#pragma once

#include <troupe/actors/core/pass/pass.hpp>
#include <troupe/k8s/client/write.hpp>

namespace troupe::detail {

/// Throws Error if the write would put the keys to a shard on a shard.
void require_no_shard_kubeconfig(Pass& pass, const Write& write);

}  // namespace troupe::detail
