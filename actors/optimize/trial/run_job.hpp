// The Job that puts the load on the application.
#pragma once

#include <troupe/actors/optimize/kinds/trial.hpp>

namespace troupe::optimize {

/// From the trial's template. Throws Error if that has the wrong shape.
Json run_job(const Trial& trial);
/// Applies the trial's patches of its own Job, in order. Throws Error if one is malformed.
Json with_job_patches(Json job, const Trial& trial);

struct RunProgress {
  struct Failure {
    std::string reason;
    std::string message;
  };
  std::optional<Time> started;
  std::optional<Time> finished;
  std::optional<Failure> failure;
  bool unschedulable = false;
  /// A container has failed, and its pod has until then to say so itself.
  std::optional<Time> fails_at;
};

/// The times are those of the containers, since a pod may wait long for a node or an image.
RunProgress run_progress(const Object& job, const std::vector<Object>& pods, Time now);

}  // namespace troupe::optimize
