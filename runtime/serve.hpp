#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/runtime/admission.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe {

/// Runs the families and the listeners until a signal, and returns the exit status. Throws Error if it cannot
/// start, or if a family has failed.
int serve(std::vector<Family> families, const Webhooks& webhooks, const RunOptions& options,
          const StringMap& environment);

}  // namespace troupe
