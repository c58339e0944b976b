// What a domain's own nodes and gateways may do in the cluster. The Domain owns all of it.
#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

inline constexpr const char* authorization_header = "Authorization";

/// Declares what ensure_role(), ensure_account() and issue_bearer() need.
void declare_rights(Family& family, Controller& controller);
/// And what ensure_cluster_binding() does.
void declare_cluster_binding(Family& family, Controller& controller);

/// Its rules are those of ROOT_DIR/etc/conf/domain-namespace-res.yaml if that exists, and else Kuscia's.
Task<> ensure_role(Context& ctx, const Domain& domain, std::string root_dir);
/// The ServiceAccount and its RoleBinding.
Task<> ensure_account(Context& ctx, const Domain& domain);
/// Lets the account register nodes.
Task<> ensure_cluster_binding(Context& ctx, const Domain& domain);
/// A value for the Authorization header, good for ten years.
Task<std::string> issue_bearer(Context& ctx, const Domain& domain);

/// Metadata for an object that goes when the Domain does.
Metadata owned_by(const Domain& domain, std::string ns, std::string name);
/// Throws Error if the object belongs to an earlier Domain of this name: it is about to be collected.
void require_lasting(const Object& object, const Domain& domain);

}  // namespace troupe::kuscia
