#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/optimize.hpp>
#include <troupe/actors/optimize/reconcilers.hpp>
#include <troupe/actors/optimize/server/history.hpp>
#include <troupe/actors/optimize/trial/stage.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

using SharedOptions = std::shared_ptr<const Options>;

/// Wakes the Server reconciler for a Trial that waits to be let go, even if its Experiment is no more.
std::vector<Key> experiment_holding(const Object& trial, const Options& options) {
  if (!trial.terminating() || !trial.has_finalizer(finalizers::server)) return {};
  const auto reference = trial["spec"]["experimentRef"];
  Key key{reference["namespace"].string(), reference["name"].string()};
  if (key.ns.empty() || key.name.empty() || !options.watches(key.ns)) return {};
  return {std::move(key)};
}

/// Every controller caches this, so that it runs again when a namespace gives or takes away its label.
View namespace_labels() {
  return {.projection = {"metadata.labels", "metadata.annotations", "status.phase"}};
}

void add_experiment_controllers(Family& family, const SharedOptions& options) {
  family
      .key_controller("experiment", Experiment::kind,
                      [](Context& ctx, const Key&) { return reconcile_experiment(ctx); })
      .writes(Experiment::kind, Writes::update)
      .reads(kinds::namespace_, namespace_labels())
      .reads(Trial::kind)
      .writes(Trial::kind, Writes::update | Writes::remove)
      .confined();

  // The rights that `namespaceTemplate` needs are the user's to grant.
  auto& server =
      family
          .key_controller("server", Experiment::kind,
                          [options](Context& ctx, const Key&) { return reconcile_server(ctx, *options); })
          .writes(Experiment::kind, Writes::update)
          .keys_from(Trial::kind,
                     [options](const Object& trial) { return experiment_holding(trial, *options); })
          .writes(Trial::kind, Writes::create | Writes::update)
          .reads(kinds::namespace_, namespace_labels())
          .dynamic({.makes_namespaces = true});
  if (!options->remote)
    server.owns(kinds::config_map, {.selector = history_label},
                Writes::create | Writes::update | Writes::remove | Writes::owners);
}

Controller& as_trial_controller(Controller& controller) {
  return controller.writes(Trial::kind, Writes::update)
      .reads(Experiment::kind)
      .reads(kinds::namespace_, namespace_labels())
      .confined();
}

void add_trial_controllers(Family& family, const SharedOptions& options) {
  const View pods_of_trials{.selector = labels::trial};
  const View live{.live = true};
  const auto add = [&](const char* name, Family::ReconcileKey reconcile) -> Controller& {
    return as_trial_controller(family.key_controller(name, Trial::kind, std::move(reconcile)));
  };
  const auto add_stage = [&](const char* name, const char* refusal, const Stage& stage) -> Controller& {
    return as_trial_controller(
        family.controller<Trial>(name, [refusal, stage](Context& ctx, const Trial& trial) {
          return run_stage(ctx, trial, refusal, stage);
        }));
  };
  add("reach", [](Context& ctx, const Key&) { return reconcile_reach(ctx); })
      .reads(kinds::job)
      .writes(kinds::job, Writes::remove);
  add("setup", [options](Context& ctx, const Key&) { return reconcile_setup(ctx, *options); })
      .owns(kinds::job, {}, Writes::create)
      .reads(kinds::pod, pods_of_trials)
      .reads(kinds::service_account, live);
  add_stage("patch", "PatchRefused", reconcile_patches).dynamic();
  add_stage("ready", "ReadinessCheckRefused", reconcile_readiness).reads(kinds::pod, live).dynamic();
  add_stage("trial-job", "TrialJobRefused", reconcile_run)
      .owns(kinds::job, {}, Writes::create | Writes::patch)
      .reads(kinds::pod, pods_of_trials);
  add_stage("metric", "MetricRefused", [options](Context& ctx, Trial trial) {
    return reconcile_metrics(ctx, std::move(trial), *options);
  }).dynamic();
}

/// What experiments usually patch, wait for and measure. Secrets, RBAC and making namespaces are left for an
/// administrator to grant.
std::vector<Right> rights_on_usual_targets() {
  const std::vector<std::string> verbs{"get", "list", "patch"};
  return {{"", {"configmaps", "persistentvolumeclaims", "services"}, verbs},
          {"apps", {"daemonsets", "deployments", "replicasets", "statefulsets"}, verbs},
          {"autoscaling", {"horizontalpodautoscalers"}, verbs},
          {"batch", {"cronjobs"}, verbs}};
}

}  // namespace

Family make_family(const Options& options) {
  // Passes wait for metric servers, so there are many; and a trial left waiting wastes its cluster, so
  // retries stay close together.
  Family family("optimize", {.namespaces = options.namespaces,
                             .scheduling = {.workers = 64, .back_off = {.max = 1min}},
                             .crds = crds,
                             .extra_rights = rights_on_usual_targets()});
  const auto shared = std::make_shared<const Options>(options);
  add_experiment_controllers(family, shared);
  add_trial_controllers(family, shared);
  return family;
}

}  // namespace troupe::optimize
