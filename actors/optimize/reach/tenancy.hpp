// Which namespaces an experiment has trials in. Experiments and Trials meet through caches, which the core
// does not confine, so both sides ask here.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/trial.hpp>

namespace troupe::optimize {

/// The namespace that `ns` acts as: its maker, or else itself.
std::string home_of(Context& ctx, const std::string& ns);

/// In the core's words, which name the label.
std::string not_accepted(Context& ctx, std::string_view host, const std::string& guest);

/// In its template or selector, or it did so when the trials that it still has there were made.
bool names_namespace(Context& ctx, const Object& experiment, const std::string& ns);

/// Each side has to agree: `ns` by its label, and the experiment by naming `ns` or by a label of its own
/// namespace.
Task<bool> may_have_trials_in(Context& ctx, Object experiment, std::string ns);

/// Why a trial is cut off from its experiment in another namespace. Empty if it is not.
Task<std::string> why_cut_off(Context& ctx, const Trial& trial);

/// Nothing if it is absent, or in a namespace that is not watched.
Task<std::optional<Object>> cached_experiment_of(Context& ctx, const Trial& trial);

}  // namespace troupe::optimize
