// What the passes of several reconcilers do alike.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/kinds/state.hpp>

namespace troupe::optimize {

/// Whether a failed request to the cluster says nothing about the trial. Such an error is thrown on, and
/// costs no attempt.
bool is_passing(const Error& error);
/// Throws it if so.
void rethrow_if_passing(const Error& error);
/// The target is out of reach, or the controller has no right to it. That too says nothing about the trial.
bool is_refusal(const Error& error);
/// Throws it if it is passing or a refusal.
void rethrow_unless_trials_fault(const Error& error);
/// The server will never take this object.
bool is_invalid(const Error& error);

/// Records a Warning on the reconciled object, unless this reconciler's last one of that reason said the
/// same.
void warn(Context& ctx, const Object& regarding, const std::string& reason, const std::string& note);

/// The reconciled object. One that cannot be read is warned of, and ends the pass until it changes.
template <Resource T>
std::optional<T> read_reconciled(Context& ctx) {
  const auto object = ctx.get(T::kind, ctx.key());
  try {
    return object ? std::optional(decode<T>(*object)) : std::nullopt;
  } catch (const Error& error) {
    warn(ctx, *object, "Unreadable", error.what());
    throw Error(ErrorKind::terminal, error.what());
  }
}

/// Writes what has changed, with the summary in the same write. `trial` is then the stored one.
Task<> save(Context& ctx, Trial& trial);
/// Fails the trial, and saves it.
Task<Outcome> give_up(Context& ctx, Trial& trial, std::string reason, std::string message);

/// If it is absent this warns, and the pass runs again when it comes.
std::optional<Experiment> experiment_of(Context& ctx, const Trial& trial);

/// The kind of a target that a user named. Without a name, one such as PodList means its members. Throws
/// Error if there is no API version.
Kind kind_of(const ObjectReference& target);
/// The named object, which may be absent, or else all that match.
Task<std::vector<Object>> fetch_targets(Context& ctx, ObjectReference target, Selector selector);

}  // namespace troupe::optimize
