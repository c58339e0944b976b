// The token of a domain's account that a route adds to its requests.
#pragma once

#include <troupe/actors/core/api/controller.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

inline constexpr const char* authorization_header = "Authorization";

/// Declares what issue_bearer() needs.
void declare_bearer(Controller& controller);

/// A value for the Authorization header. It is good for ten years, but bound to an empty Secret that `route`
/// owns, so Kubernetes itself revokes it when the route is deleted.
Task<std::string> issue_bearer(Context& ctx, const Domain& domain, Object route);

/// Whether the header holds a token of the account of that domain, rather than a credential of the user's.
bool is_bearer_of(std::string_view header, const std::string& domain);
/// Whether it holds one that was issued for an earlier Domain of this name, or for another route.
bool is_outdated_bearer(std::string_view header, const Domain& domain, const Object& route);

}  // namespace troupe::kuscia
