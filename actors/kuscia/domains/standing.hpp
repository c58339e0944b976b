// Whether a domain may have what routes and grants give it, for the controllers that must take that away.
#pragma once

#include <troupe/actors/core/api/controller.hpp>
#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

/// Declares the reads of the functions below.
void declare_standing(Controller& controller);

/// The Domain, unless it is missing or the namespace of its name is someone else's. The error says which.
Result<Domain> member_named(Context& ctx, const std::string& name, const Options& options);

/// Whether what was `given` for the domain must go now: its Domain was deleted, or its namespace is not
/// Kuscia's. A Domain that is merely missing is doubted, as in absence.hpp. Call it in every pass, so that a
/// deletion is seen.
Task<bool> is_revoked(Context& ctx, std::string name, std::vector<Object> given, const Options& options,
                      Deadlines& deadlines);

/// Whether its Domain was deleted, for a `user` that may also name a domain which never had one here. That
/// takes a trace of it: a sighting, its namespace's label, or the caller's own record that it `was_member`.
Task<bool> was_deleted(Context& ctx, std::string name, Object user, const Options& options,
                       Deadlines& deadlines, bool was_member = false);

}  // namespace troupe::kuscia
