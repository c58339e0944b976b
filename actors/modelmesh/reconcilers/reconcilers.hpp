// The family's passes. Where a key stands for a whole namespace, that is its name.
#pragma once

#include <troupe/actors/modelmesh/models/source.hpp>
#include <troupe/actors/modelmesh/reconcilers/shared.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::modelmesh {

inline constexpr auto runtime_controller = "servingruntime";
inline constexpr auto monitor_name = "modelmesh-metrics-monitor";

/// The options, completed.
struct Setup : Options {
  Sources sources;
};

std::string controller_of(const PredictorSource& source);

Task<Outcome> reload_config(Context& ctx, const Setup& setup);

// For each namespace:
/// Lets the passes below serve it, or tears its mesh down.
Task<Outcome> reconcile_namespace(Context& ctx, const Setup& setup);
/// The Service and its ServiceMonitor.
Task<Outcome> reconcile_service(Context& ctx, const Setup& setup);
/// The client of its mesh, and the watches of its keys in etcd.
Task<Outcome> connect_mesh(Context& ctx, const Setup& setup);
Task<Outcome> count_demand(Context& ctx, const Setup& setup);
/// What all its runtimes mount. Also gives each of them a pass.
Task<Outcome> reconcile_runtime_set(Context& ctx, const Setup& setup);

/// For a namespace and a runtime's name: the Deployment and its autoscaler.
Task<Outcome> reconcile_runtime(Context& ctx, const Setup& setup);
Task<Outcome> reconcile_model(Context& ctx, const Setup& setup, const PredictorSource& source);

// For the passes above.
/// Ends a pass for a namespace that is not served.
Outcome until_served(Context& ctx, const Setup& setup, const std::string& ns);
/// What owns its Service: the Namespace, or in namespace scope the controller's Deployment.
std::optional<Object> service_owner(Context& ctx, const Setup& setup, const std::string& ns);
Task<std::optional<Secret>> find_secret(Context& ctx, const Setup& setup, Key key);
/// Throws Error if it is absent.
Task<Secret> require_secret(Context& ctx, const Setup& setup, Key key);
/// Ends a pass that has read Secrets. Without a watch, it looks at them again after a while.
Outcome done_with_secrets(const Setup& setup);
/// Removes tc-config and the copies of the etcd Secret from that Secret's namespace, if they are ours.
Task<> remove_shared_mounts(Context& ctx, const Setup& setup, Key etcd_secret, Removal removal);
/// For a delete that a change to the configuration has caused.
Removal for_configuration(const Setup& setup, std::string reason);

/// Names the layer that the mesh behind `service` was built from and `config` lacks; empty if there is none.
std::string lost_configuration(const Options& options, const Config& config, const Object& service);
/// The controller's side of TLS with a mesh. Throws Error if the Secret lacks a key.
RpcTls mesh_tls(Secret secret);
/// For a mesh that namespaces share: whether the pass's name belongs to a model of another namespace.
bool is_name_of_another(Context& ctx, const Setup& setup, const PredictorSource& source,
                        const std::optional<Model>& own);

/// Fails the pass, and records one Warning Event however often that is retried.
[[noreturn]] void refuse(Context& ctx, const Object& regarding, std::string reason,
                         const std::string& problem, ErrorKind kind = ErrorKind::general);
/// The same, for someone else's object that has the name of one of ours.
[[noreturn]] void refuse_foreign(Context& ctx, const Object& object);

}  // namespace troupe::modelmesh
