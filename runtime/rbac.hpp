#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/k8s/client/api_resource.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe {

struct RbacOptions {
  std::string service_account = "troupe-system/troupe";
  std::string prefix = "troupe";
  bool shard = false;

  void declare(Settings& settings);
};

/// What one declaration needs, where the kind is served as `resource`.
std::vector<Right> rights_for(const detail::Access& access, const ApiResource& resource);

/// The roles that the family's declarations need, each followed by its binding.
std::vector<Json> rbac_for(const Family& family, const RunOptions& run, const RbacOptions& options);

}  // namespace troupe
