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
bool is_enabled(Context& ctx, const Setup& setup, const std::string& ns);
/// What owns its Service: the Namespace, or in namespace scope the controller's Deployment.
std::optional<Object> service_owner(Context& ctx, const Setup& setup, const std::string& ns);
Task<std::optional<Secret>> find_secret(Context& ctx, const Setup& setup, Key key);
/// Throws Error if it is absent.
Task<Secret> require_secret(Context& ctx, const Setup& setup, Key key);
/// Ends a pass that has read Secrets. Without a watch, it looks at them again after a while.
Outcome done_with_secrets(const Setup& setup);

}  // namespace troupe::modelmesh
