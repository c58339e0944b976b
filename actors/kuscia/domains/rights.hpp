// What a domain's own nodes and gateways may do in the cluster. The Domain owns all of it.
#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

/// Declares what ensure_role() and ensure_account() need.
void declare_rights(Family& family, Controller& controller);
/// And what ensure_cluster_binding() and withdraw() do.
void declare_admission(Family& family, Controller& controller);

/// Its rules are those of ROOT_DIR/etc/conf/domain-namespace-res.yaml if that exists, and else Kuscia's.
Task<> ensure_role(Context& ctx, const Domain& domain, std::string root_dir);
/// The ServiceAccount and its RoleBinding.
Task<> ensure_account(Context& ctx, const Domain& domain);
/// Lets the account register nodes.
Task<> ensure_cluster_binding(Context& ctx, const Domain& domain);
/// Deletes the Domain's Role, ServiceAccount or binding. Someone else's of that name stays.
Task<> withdraw(Context& ctx, const Domain& domain, Kind kind, std::string reason);
/// Throws Error if that file exists and cannot be used.
void check_role_file(const std::string& root_dir);

/// Metadata for an object that goes when the Domain does.
Metadata owned_by(const Domain& domain, std::string ns, std::string name);
/// Throws Error if the object belongs to an earlier Domain of this name: it is about to be collected.
void require_lasting(const Object& object, const Domain& domain);

}  // namespace troupe::kuscia
