#pragma once

#include <troupe/actors/optimize/kinds/trial.hpp>
#include <troupe/actors/optimize/options.hpp>

namespace troupe::optimize {

struct SetupMode {
  std::string_view name;
  std::string_view condition;
  bool SetupTask::* skipped;
};
inline constexpr SetupMode set_up{"create", conditions::setup_created, &SetupTask::skip_create};
inline constexpr SetupMode tear_down{"delete", conditions::setup_deleted, &SetupTask::skip_delete};

/// Null if every task skips the mode. Throws Error for a Helm value that cannot be worked out.
Json setup_job(const Trial& trial, const SetupMode& mode, const SetupImage& default_image);
/// Its MODE; empty if it has none.
std::string mode_of(const Object& job);

struct SetupProgress {
  bool ended = false;
  std::string failure;
};
SetupProgress setup_progress(const Object& job, const std::vector<Object>& pods);

bool installs_prometheus(const SetupTask& task);

}  // namespace troupe::optimize
