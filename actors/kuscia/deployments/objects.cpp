#include <troupe/actors/kuscia/deployments/objects.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* app_type_label = "kuscia.secretflow/app-type";
constexpr const char* domain_variable = "KUSCIA_DOMAIN_ID";
constexpr const char* input_config_variable = "INPUT_CONFIG";
constexpr const char* preferred_terms = "preferredDuringSchedulingIgnoredDuringExecution";
constexpr const char* required_terms = "requiredDuringSchedulingIgnoredDuringExecution";

Metadata metadata_for(const KusciaDeployment& kd, const DeployedParty& own, std::string name) {
  return {.name = std::move(name),
          .ns = own.domain(),
          .labels = {{label::controller, made_by::deployment},
                     {label::kd_uid, kd.metadata.uid},
                     {label::kd_name, kd.metadata.name},
                     {label::owner_namespace, cross_domain},
                     {label::deployment_name, own.name}},
          .annotations = {{annotation::initiator, kd.spec.initiator}}};
}

/// With the API server's defaults.
UpdateStrategy strategy_of(const DeployedParty& own) {
  auto strategy = own.party.template_.strategy.value_or(UpdateStrategy());
  if (strategy.type.empty()) strategy.type = "RollingUpdate";
  if (strategy.type != "RollingUpdate") return strategy;
  for (auto* bound : {&strategy.rolling_update.max_surge, &strategy.rolling_update.max_unavailable}) {
    if (!*bound) *bound = std::string("25%");
  }
  return strategy;
}

/// Null if that member is absent or not a list. Our CRDs leave affinity unchecked.
Json* list_in(Json& parent, const char* name) {
  return parent.contains(name) && parent[name].is_array() ? &parent[name] : nullptr;
}

/// Makes every pod affinity term about this Deployment's own pods.
Json about_own_pods(Json affinity, const DeployedParty& own) {
  const Json selector{{"matchLabels", {{label::deployment_name, own.name}}}};
  const auto aim = [&](Json& term) {
    if (term.is_object()) term["labelSelector"] = selector;
  };
  for (const char* sense : {"podAffinity", "podAntiAffinity"}) {
    if (!affinity.contains(sense)) continue;
    if (auto* terms = list_in(affinity[sense], required_terms)) std::ranges::for_each(*terms, aim);
    if (auto* terms = list_in(affinity[sense], preferred_terms)) {
      for (auto& weighted : *terms) {
        if (weighted.contains("podAffinityTerm")) aim(weighted["podAffinityTerm"]);
      }
    }
  }
  return affinity;
}

/// Spreads the pods over nodes; null if the KusciaDeployment opts out.
Json default_affinity(const KusciaDeployment& kd, const DeployedParty& own) {
  if (value_of(kd.metadata.annotations, "kuscia.secretflow/affinity-mode") == "none") return nullptr;
  const Json spread{{"weight", 100}, {"podAffinityTerm", {{"topologyKey", "kubernetes.io/hostname"}}}};
  return about_own_pods({{"podAntiAffinity", {{preferred_terms, Json::array({spread})}}}}, own);
}

std::string cluster_define_for(const Plan& plan, const DeployedParty& own) {
  std::vector<PartyEndpoints> parties;
  for (const auto& each : plan) {
    auto& [party, services] = parties.emplace_back(Party{each.domain(), each.party.role});
    for (const auto& port : each.ports) {
      if (each.local ? port.has_service() : port.is_cluster_wide())
        services.push_back({port.name, {endpoint_of(each.service_name(port), each.domain(), port)}});
    }
  }
  return cluster_define(parties, static_cast<std::size_t>(&own - plan.data()), 0);
}

std::vector<Json> environment_for(const KusciaDeployment& kd, const Plan& plan, const DeployedParty& own) {
  std::vector<Json> env;
  env.push_back(env_variable(domain_variable, own.domain()));
  env.push_back(env_variable("CLUSTER_DEFINE", cluster_define_for(plan, own)));
  env.push_back(env_variable("ALLOCATED_PORTS", allocated_ports_json(own.ports)));
  env.push_back(env_variable(input_config_variable, kd.spec.input_config));
  std::ranges::move(port_variables(own.ports), std::back_inserter(env));
  if (value_of(kd.metadata.labels, app_type_label) == "serving")
    env.push_back(env_variable("SERVING_ID", kd.metadata.name));
  return env;
}

/// Without what the API server drops. An empty selector is not dropped: it matches everything.
Json as_stored(Json value) {
  if (!value.is_structured()) return value;
  for (auto& part : value) part = as_stored(std::move(part));
  if (!value.is_object()) return value;
  std::erase_if(value.get_ref<Json::object_t&>(), [](const auto& member) {
    const auto& [name, part] = member;
    return part == "" || (part.empty() && (!part.is_object() || name == "matchLabels"));
  });
  return value;
}

void update_affinity(Json& pod, const KusciaDeployment& kd, const DeployedParty& own) {
  const auto stored = pod.value("affinity", Json());
  const auto& given = own.party.template_.spec.affinity;
  if (given.is_null() && !stored.is_null()) return;  // It may have been edited by hand.
  const auto wanted = given.is_null() ? default_affinity(kd, own) : about_own_pods(given, own);
  if (as_stored(wanted) != as_stored(stored)) pod["affinity"] = wanted;
}

/// The API server rounds up to thousandths.
bool same_amounts(const ResourceList& wanted, const ResourceList& stored) {
  return std::ranges::equal(wanted, stored, [](const auto& left, const auto& right) {
    static const auto thousandth = Quantity::parse("1m");
    return left.first == right.first && left.second <= right.second &&
           right.second - left.second < thousandth;
  });
}

void update_resources(Json& container, const PodTemplate& pod) {
  const auto wanted = std::ranges::find(pod.containers, container.value("name", ""), &Container::name);
  if (wanted == pod.containers.end()) return;
  const auto text = to_text(container.value("resources", Json::object()));
  const auto stored = decode<Resources>(JsonView(text));
  if (!same_amounts(wanted->resources.limits, stored.limits) ||
      !same_amounts(wanted->resources.requests, stored.requests))
    container["resources"] = to_tree(wanted->resources);
}

/// Rather than a sidecar that someone added. The template may have renamed it since it was made.
bool is_ours(const Json& container, const PodTemplate& pod) {
  const auto names_domain = [](const Json& variable) {
    return variable.value("name", "") == domain_variable;
  };
  return std::ranges::count(pod.containers, container.value("name", ""), &Container::name) > 0 ||
         std::ranges::any_of(container.value("env", Json::array()), names_domain);
}

void update_image(Json& pod_template, const DeployedParty& own) {
  const auto& image = own.image;
  bool changed = false;
  for (auto& container : pod_template["spec"]["containers"]) {
    if (!is_ours(container, own.chosen.spec)) continue;
    if (std::exchange(container["image"], image.reference()) != image.reference()) changed = true;
  }
  // The node's agent refuses an image whose ID is not the one named here.
  if (changed)
    pod_template["metadata"]["annotations"].merge_patch(
        {{annotation::image_id, image.id.empty() ? Json() : Json(image.id)}});
}

void update_input_config(Json& containers, const PodTemplate& pod, const std::string& input_config) {
  bool found = false;
  for (auto& container : containers) {
    auto* env = list_in(container, "env");
    if (env == nullptr || !is_ours(container, pod)) continue;
    for (auto& variable : *env) {
      if (variable.value("name", "") != input_config_variable) continue;
      found = true;
      if (!variable.contains("valueFrom") && variable.value("value", "") != input_config)
        variable["value"] = input_config;
    }
  }
  if (found) return;
  for (auto& container : containers) {
    if (is_ours(container, pod))
      container["env"].push_back(env_variable(input_config_variable, input_config));
  }
}

}  // namespace

std::string access_to(const Plan& plan, const DeployedParty& own, const ContainerPort& port) {
  std::vector<Party> parties;
  parties.reserve(plan.size());
  for (const auto& each : plan) parties.push_back({each.domain(), each.party.role});
  const bool one_domain =
      std::ranges::all_of(parties, [&](const Party& each) { return each.domain == own.domain(); });
  // Several roles of one domain leave the port open, for other domains to use later.
  return one_domain && !own.chosen.network_policy ? "" : access_domains(own.chosen, port, parties);
}

Json service_for(const KusciaDeployment& kd, const Plan& plan, const DeployedParty& own,
                 const ContainerPort& port) {
  auto metadata = metadata_for(kd, own, own.service_name(port));
  metadata.annotations["kuscia.secretflow/sticky-session-cookie"] = "KUSCIA_SESSION";
  metadata.annotations["kuscia.secretflow/sticky-session-ttl"] = "86400s";
  return render_service(std::move(metadata), port, {{label::deployment_name, own.name}},
                        access_to(plan, own, port));
}

Json config_map_for(const KusciaDeployment& kd, const DeployedParty& own) {
  return to_tree(
      ConfigMap{.metadata = metadata_for(kd, own, own.config_map_name()), .data = own.config_templates});
}

Json deployment_for(const KusciaDeployment& kd, const Plan& plan, const DeployedParty& own) {
  auto metadata = metadata_for(kd, own, own.name);
  auto& labels = metadata.labels;
  labels[label::communication_server] = "true";
  labels[label::communication_client] = "true";
  if (const auto type = value_of(kd.metadata.labels, app_type_label); !type.empty())
    labels[app_type_label] = type;

  auto pod = render_pod({.image = own.image,
                         .pod = own.chosen.spec,
                         .domain = own.domain(),
                         .ports = own.ports,
                         .config_map = own.config_map_name(),
                         .env = environment_for(kd, plan, own)});
  const auto& given = own.chosen.spec.affinity;
  auto affinity = given.is_null() ? default_affinity(kd, own) : about_own_pods(given, own);
  if (!affinity.is_null()) pod.spec["affinity"] = std::move(affinity);
  auto deployment = blank_object(kinds::deployment, metadata);
  deployment["spec"] = {
      {"replicas", own.chosen.replicas.value_or(1)},
      {"selector", {{"matchLabels", labels}}},
      {"strategy", to_tree(strategy_of(own))},
      {"template",
       {{"metadata", {{"labels", labels}, {"annotations", pod.annotations}}}, {"spec", pod.spec}}}};
  return deployment;
}

Json updated_deployment(Json live, const KusciaDeployment& kd, const DeployedParty& own) {
  auto& spec = live["spec"];
  const auto& overrides = own.party.template_;
  if (overrides.replicas) spec["replicas"] = *overrides.replicas;
  if (overrides.strategy) spec["strategy"] = to_tree(strategy_of(own));
  auto& pod = spec["template"]["spec"];
  update_affinity(pod, kd, own);
  update_image(spec["template"], own);
  for (auto& container : pod["containers"]) update_resources(container, own.chosen.spec);
  update_input_config(pod["containers"], own.chosen.spec, kd.spec.input_config);
  return live;
}

bool has_planned_ports(const Object& service_or_deployment, const DeployedParty& own) {
  const auto is_planned = [&](JsonView name, JsonView number) {
    return std::ranges::any_of(own.ports, [&](const ContainerPort& port) {
      return name.is(port.name) && number.integer() == port.port;
    });
  };
  const auto spec = service_or_deployment["spec"];
  for (const auto port : spec["ports"].elements()) {
    if (!is_planned(port["name"], port["port"])) return false;
  }
  bool has_ports = !spec["ports"].empty();
  for (const auto container : spec["template"]["spec"]["containers"].elements()) {
    for (const auto port : container["ports"].elements()) {
      if (!is_planned(port["name"], port["containerPort"])) return false;
      has_ports = true;
    }
  }
  return has_ports || own.ports.empty();
}

}  // namespace troupe::kuscia
