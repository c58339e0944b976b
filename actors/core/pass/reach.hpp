// Confines a controller to what the author of its object could do unaided, or was invited to.
#pragma once

#include <troupe/actors/core/pass/pass.hpp>
#include <troupe/k8s/client/write.hpp>

namespace troupe::detail {

/// On a Namespace that a confined controller made: the namespace for whose objects it did so.
inline constexpr std::string_view made_for_label = "troupe.internal/made-for";
/// Followed by the name of a namespace, and set to "true", it lets that one's objects act in this one.
inline constexpr std::string_view accept_label_prefix = "accept.troupe.internal/";

Task<bool> reaches(Pass& pass, const Site& site, std::string from, std::string to);
/// Throws ErrorKind::out_of_reach. A list has no name in its key.
Task<> require_reach(Pass& pass, const Site& site, Kind kind, Key key, Writes writes);
/// The same, and marks a Namespace that the write creates.
Task<> confine(Pass& pass, const Site& site, Write& write);

/// Tells the object's author and a dry run, and throws ErrorKind::out_of_reach.
[[noreturn]] void refuse_out_of_reach(Pass& pass, const Site& site, const std::string& request,
                                      const std::string& why);

}  // namespace troupe::detail
