#include <fmt/format.h>

#include <troupe/actors/modelmesh/host/preflight.hpp>
#include <troupe/actors/modelmesh/modelmesh.hpp>
#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>
#include <troupe/actors/modelmesh/runtimes/scaling.hpp>

namespace troupe::modelmesh {
namespace {

using SharedSetup = std::shared_ptr<const Setup>;
using Reconciler = Task<Outcome> (*)(Context&, const Setup&);

// A mesh that hangs holds only its own share, so many must hang at once before any other waits.
constexpr int workers = 128;
constexpr int calls_per_namespace = 8;

constexpr Writes replacing = Writes::create | Writes::update | Writes::remove;
const View if_served{.optional = true};
const View labels_only{.projection = {"metadata.labels"}};
const View of_the_mesh{.selector = service_label};

SharedSetup complete(const Options& options) {
  Setup setup{options, {predictor_source()}};
  if (options.inference_services) setup.sources.push_back(inference_service_source());
  std::set<std::string> taken{predictor_source_id, inference_service_source_id};
  for (const auto& source : options.more_sources) {
    const auto id = source->id();
    if (id.empty() || id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != std::string::npos ||
        !taken.insert(id).second) {
      throw Error(
          fmt::format("a source's id must be new, and of lower-case letters and digits: {:?} is not", id));
    }
    setup.sources.push_back(source);
  }
  if (!setup.network) setup.network = grpc_network();
  if (!setup.cluster_scope) setup.namespaces.clear();
  if (!setup.cluster_scope || !setup.namespaces.empty()) setup.namespaces.push_back(setup.ns);
  return std::make_shared<const Setup>(std::move(setup));
}

FamilyOptions family_options(const Setup& setup) {
  FamilyOptions family{.field_manager = controller_name,
                       .replaced_managers = original_field_managers,
                       .lease_name = "modelmesh-controller-leader-lock",
                       .namespaces = setup.namespaces};
  family.scheduling = {.workers = workers, .back_off = {.max = 1min}};
  family.crds = crds;
  family.preflight = [options = Options(setup)](Client& hub) { return preflight(hub, options); };
  // An owner reference that blocks its owner's deletion needs these where that is enforced, as in OpenShift.
  const auto may_block = [&](std::string_view group, const std::string& plural, bool cluster_wide = false) {
    family.extra_rights.push_back(
        {std::string(group), {plural + "/finalizers"}, {"update"}, {}, cluster_wide});
  };
  setup.cluster_scope ? may_block("", "namespaces", true) : may_block("apps", "deployments");
  may_block(runtime_kind.group(), "servingruntimes");
  if (setup.cluster_runtimes) may_block(runtime_kind.group(), "clusterservingruntimes", true);
  if (setup.service_monitors) may_block("", "services");
  return family;
}

/// Only Predictors must be served.
View view_of(const Kind& source_kind) { return source_kind == predictor_kind ? View() : if_served; }

class Declaration {
 public:
  explicit Declaration(SharedSetup setup)
      : setup_(std::move(setup)), family_("modelmesh", family_options(*setup_)) {}

  Family family() && {
    declare_namespaces();
    declare_service();
    declare_runtimes();
    declare_models();
    return std::move(family_);
  }

 private:
  Controller& add(std::string name, Reconciler reconcile) {
    return family_.key_controller(std::move(name), [setup = setup_, reconcile](Context& ctx, const Key&) {
      return reconcile(ctx, *setup);
    });
  }

  Controller& for_each_namespace(std::string name, Reconciler reconcile) {
    auto& controller = add(std::move(name), reconcile);
    if (!setup_->cluster_scope) return controller.start_with({.name = setup_->ns});
    const auto if_watched = [watched = setup_->namespaces](const Object& space) {
      const bool is_watched = watched.empty() || std::ranges::find(watched, space.name()) != watched.end();
      return is_watched ? std::vector{space.key()} : std::vector<Key>();
    };
    return controller.keys_from(kinds::namespace_, if_watched, labels_only);
  }

  /// The few that are used are loaded.
  View secrets() const {
    if (!setup_->watch_secrets) return {.live = true};
    return {.projection = {"metadata.labels", "metadata.resourceVersion"}};
  }

  void declare_namespaces() {
    auto& config = add("modelmesh-config", reload_config);
    config.start_with({setup_->ns, user_config_name})
        .reads(kinds::config_map, {.ns = setup_->ns, .name = user_config_name});
    auto& space = for_each_namespace("modelmesh-namespace", reconcile_namespace);
    space.reads(kinds::service, of_the_mesh);
    if (!setup_->cluster_scope) return;
    config.reads(kinds::namespace_, {.live = true});
    space.reads(kinds::deployment, of_the_mesh)
        .reads(kinds::horizontal_pod_autoscaler)
        .reads(kinds::config_map, {.name = constraints_name})
        .reads(kinds::secret, secrets());
    for (const auto& kind : {kinds::service, kinds::deployment, kinds::horizontal_pod_autoscaler,
                             kinds::config_map, kinds::secret})
      space.writes(kind, Writes::remove);
  }

  void declare_service() {
    auto& service = for_each_namespace("service", reconcile_service);
    service.reads(kinds::service, of_the_mesh).writes(kinds::service, replacing);
    if (setup_->service_monitors) {
      service.reads(service_monitor_kind, {.optional = true, .name = monitor_name})
          .writes(service_monitor_kind, replacing | Writes::owners);
    }
    auto& mesh = for_each_namespace("modelmesh-connection", connect_mesh);
    mesh.reads(kinds::service, of_the_mesh)
        .reads(kinds::endpoints, {.projection = {"subsets"}})
        .reads(kinds::secret, secrets());
    if (setup_->cluster_scope) return;
    const View own{.projection = {"metadata.name"}, .ns = setup_->ns, .name = setup_->deployment};
    service.reads(kinds::deployment, own);
    mesh.keys_from(
        kinds::deployment,
        [](const Object& owner) { return std::vector{Key{.name = std::string(owner.ns())}}; }, own);
  }

  void declare_runtimes() {
    auto& set = for_each_namespace("servingruntime-set", reconcile_runtime_set);
    set.reads(runtime_kind)
        .reads(kinds::deployment, of_the_mesh)
        .reads(kinds::config_map, {.name = constraints_name})
        .writes(kinds::config_map, replacing)
        .reads(kinds::secret, secrets());
    if (setup_->cluster_scope) set.writes(kinds::secret, replacing);

    // A Deployment leads to its runtime also if that left the namespace's set while the controller was down.
    const auto its_runtime = [](const Object& deployment) {
      const auto name = deployment.controller()["name"].string();
      return name.empty() ? std::vector<Key>() : std::vector{Key{std::string(deployment.ns()), name}};
    };
    auto& runtime = add(runtime_controller, reconcile_runtime);
    runtime.keys_from(runtime_kind, [](const Object& own) { return std::vector{own.key()}; })
        .keys_from(kinds::deployment, its_runtime, of_the_mesh)
        .writes(kinds::deployment, Writes::create | Writes::patch | Writes::remove | Writes::owners)
        .reads(kinds::horizontal_pod_autoscaler)
        .writes(kinds::horizontal_pod_autoscaler, replacing | Writes::owners)
        .reads(kinds::persistent_volume_claim, {.projection = {"metadata.name"}})
        .reads(kinds::config_map, {.live = true})
        .reads(kinds::secret, secrets());
    for (const auto& source : setup_->sources) {
      if (const auto kind = source->kind()) runtime.reads(*kind, view_of(*kind));
    }
    if (setup_->cluster_scope) runtime.reads(kinds::namespace_, labels_only);
    if (!setup_->cluster_runtimes) return;
    set.reads(cluster_runtime_kind, if_served);
    runtime.reads(cluster_runtime_kind, if_served);
  }

  void declare_models() {
    auto& demand = for_each_namespace("modelmesh-demand", count_demand);
    for (const auto& source : setup_->sources) {
      const auto reconcile = [setup = setup_, source](Context& ctx, const Key&) {
        return reconcile_model(ctx, *setup, *source);
      };
      const auto kind = source->kind();
      auto& models = kind ? family_.key_controller(controller_of(*source), *kind, reconcile)
                          : family_.key_controller(controller_of(*source), reconcile);
      // Ten seconds for the mesh, and ten for the status.
      models.per_namespace(calls_per_namespace).deadline(2 * rpc_timeout);
      if (setup_->cluster_scope) models.reads(kinds::namespace_, labels_only);
      if (kind) {
        models.reads(*kind, view_of(*kind));
        demand.reads(*kind, view_of(*kind));
        continue;
      }
      models.keys_from([source](WakeKey wake) { return source->watch(std::move(wake)); });
      demand.keys_from([source](WakeKey wake) {
        return source->watch([wake = std::move(wake)](Key key, std::string why) {
          wake({.name = std::move(key.ns)}, std::move(why));
        });
      });
    }
  }

  SharedSetup setup_;
  Family family_;
};

}  // namespace

Family make_family(const Options& options) { return Declaration(complete(options)).family(); }

void add_validator(Webhooks& webhooks) {
  webhooks.add(webhook_path, [](const AdmissionRequest& request) -> AdmissionResponse {
    if (!request.object) return allow();
    try {
      auto objection = objection_to(decode<Runtime>(request.object));
      return objection.empty() ? allow() : deny(std::move(objection));
    } catch (const Error& error) {
      return deny(error.what(), 400);
    }
  });
}

}  // namespace troupe::modelmesh
