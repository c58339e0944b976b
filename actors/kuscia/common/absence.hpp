// When the lack of an object shows that a user deleted it. It does not while a cache lags or a cluster is
// being restored, nor if the object went with its CRD or its namespace.
#pragma once

#include <troupe/actors/core/api/controller.hpp>

namespace troupe::kuscia {

/// Declares the reads of the coroutines below.
void declare_absence(Controller& controller);

/// Call it in each pass that finds the object.
void note_presence(Context& ctx, const Object& object);
bool was_present(Context& ctx, const Kind& kind, const Key& key);

/// For an object that the cache lacks. Nothing if what it `left` may go now; otherwise how the pass ends.
/// That is at once if this term saw it go, and after `grace` if not. What is older than the object's CRD or
/// namespace is kept until the object is back, with a warning. `left` is not empty.
Task<std::optional<Outcome>> doubt_deletion(Context& ctx, Kind kind, Key key, std::vector<Object> left,
                                            Duration grace);

/// How long to wait before `user` fails for want of objects of these kinds: while a CRD is being deleted, and
/// for `grace` once it has been made again.
Task<std::optional<Duration>> wait_for_restore(Context& ctx, Metadata user, std::vector<Kind> needed,
                                               Duration grace);

}  // namespace troupe::kuscia
