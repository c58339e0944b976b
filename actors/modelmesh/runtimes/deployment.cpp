#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/runtimes/deployment.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>
#include <troupe/base/error.hpp>

namespace troupe::modelmesh {
namespace {

constexpr auto architecture_label = "kubernetes.io/arch";
constexpr auto last_applied = "kubectl.kubernetes.io/last-applied-configuration";

JsonView pod_of(JsonView deployment) { return deployment["spec"]["template"]["spec"]; }

JsonView named(JsonView list, std::string_view name) {
  for (const auto entry : list.elements()) {
    if (entry["name"].is(name)) return entry;
  }
  return {};
}

/// One and a half times the servers' memory limits.
std::string room_for_models(const RuntimeSpec& spec) {
  Quantity memory;
  for (const auto& container : spec.containers) {
    const auto limit = container.value("/resources/limits/memory"_json_pointer, Json(0));
    memory += Quantity::parse(limit.is_string() ? limit.get<std::string>() : limit.dump());
  }
  const Quantity bytes((memory + Quantity(memory.value() / 2)).value());
  // A sum has the notation of its left side, and this one must be binary.
  const auto kibibyte = Quantity::parse("1Ki");
  return (kibibyte + (bytes - kibibyte)).str();
}

Json secret_volume(std::string_view name, std::string_view secret) {
  return {{"name", name}, {"secret", {{"secretName", secret}}}};
}

Json pod_volumes(const PodInputs& inputs) {
  const auto& spec = inputs.runtime.spec;
  const auto& config = inputs.config;
  Json all = spec.volumes;
  all.push_back({{"name", "models-dir"}, {"emptyDir", {{"sizeLimit", room_for_models(spec)}}}});
  if (uses_sockets(spec)) all.push_back({{"name", "domain-socket"}, {"emptyDir", Json::object()}});
  if (spec.built_in_adapter || spec.uses_puller())
    all.push_back(secret_volume("storage-config", config.storage_secret));
  for (const auto& claim : inputs.claims) {
    all.push_back({{"name", volume_of_claim(claim, spec)},
                   {"persistentVolumeClaim", {{"claimName", claim}, {"readOnly", true}}}});
  }
  all.push_back({{"name", constraints_name}, {"configMap", {{"name", constraints_name}}}});
  all.push_back(secret_volume("etcd-config", config.etcd_secret));
  if (config.tls_secret.empty()) return all;
  const auto own =
      std::ranges::find_if(all, [](const Json& volume) { return volume.at("name") == "tls-certs"; });
  (own == all.end() ? all.emplace_back() : *own) = secret_volume("tls-certs", config.tls_secret);
  return all;
}

// Terms are alternatives, so this one weakens the user's own. Mending that would restart their pods.
Json pod_affinity(const PodInputs& inputs) {
  auto architectures = Json::array({"amd64", "arm64"});
  if (inputs.allows_s390x) architectures.push_back("s390x");
  const Json rule{{"key", architecture_label}, {"operator", "In"}, {"values", architectures}};
  auto affinity = inputs.runtime.spec.affinity;
  affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"].push_back(
      Json{{"matchExpressions", Json::array({rule})}});
  return affinity;
}

Json pod_spec(const PodInputs& inputs) {
  const auto& spec = inputs.runtime.spec;
  Json pod{{"containers", pod_containers(inputs)},
           {"volumes", pod_volumes(inputs)},
           {"affinity", pod_affinity(inputs)},
           {"terminationGracePeriodSeconds", 90}};
  // The server fills in either field from the other, so an account can be removed only by owning both.
  if (const auto& account = inputs.config.service_account; !account.empty())
    pod["serviceAccountName"] = pod["serviceAccount"] = account;
  if (!spec.node_selector.empty()) pod["nodeSelector"] = spec.node_selector;
  if (!spec.tolerations.empty()) pod["tolerations"] = spec.tolerations;

  Labels seen;
  const auto add_secret = [&](const std::string& name) {
    if (seen.insert(name).second) pod["imagePullSecrets"].push_back(Json{{"name", name}});
  };
  std::ranges::for_each(inputs.config.image_pull_secrets, add_secret);
  std::ranges::for_each(spec.image_pull_secrets, add_secret, &SecretName::name);
  return pod;
}

StringMap overlay(StringMap lowest, const StringMap& middle, const StringMap& top) {
  for (const auto* layer : {&middle, &top}) {
    for (const auto& [key, value] : *layer) lowest[key] = value;
  }
  return lowest;
}

Json pod_metadata(const PodInputs& inputs, const StringMap& labels) {
  const auto& config = inputs.config;
  StringMap scraping;
  if (config.metrics) {
    scraping = {{"prometheus.io/path", "/metrics"},
                {"prometheus.io/port", std::to_string(config.metrics_port)},
                {"prometheus.io/scheme", config.metrics_scheme},
                {"prometheus.io/scrape", "true"}};
  }
  Json metadata{{"labels", overlay(labels, config.pod_labels, inputs.runtime.spec.labels)}};
  const auto annotations = overlay(scraping, config.pod_annotations, inputs.runtime.spec.annotations);
  if (!annotations.empty()) metadata["annotations"] = annotations;
  return metadata;
}

// A container that once ran ":latest" still has the pull policy that was its default then. An apply that left
// it out would bring today's default, and restart the pod.
void keep_pull_policies(Json& containers, const Object& live, JsonView record) {
  Object written;
  try {
    written = Object::parse(record.string());
  } catch (const Error&) {
    return;
  }
  for (auto& container : containers) {
    const std::string name = container.at("name");
    const auto then = named(pod_of(written.view())["containers"], name);
    const auto now = named(pod_of(live.view())["containers"], name);
    const auto image = container.value("image", "");
    if (then["image"].is(image) && now["image"].is(image) && !then["imagePullPolicy"] &&
        now["imagePullPolicy"])
      container.emplace("imagePullPolicy", now["imagePullPolicy"].string());
  }
}

// Dropping an annotation would raise the generation, and the original needs these if it comes back.
void keep_what_the_original_left(Json& wanted, const Object& live) {
  const auto annotations = live.metadata()["annotations"];
  for (const auto* name : {"manifestival", last_applied}) {
    if (const auto value = annotations[name]) wanted["metadata"]["annotations"][name] = value.string();
  }
  if (const auto record = annotations[last_applied])
    keep_pull_policies(wanted["spec"]["template"]["spec"]["containers"], live, record);
}

}  // namespace

std::string deployment_name(const Config& config, std::string_view runtime) {
  return fmt::format("{}-{}", config.service, runtime);
}

void keep_variant(PodInputs& inputs, const Object& live, Variant otherwise) {
  const auto pod = pod_of(live.view());
  inputs.allows_s390x = otherwise == Variant::main;
  const auto required = pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  // The controller's own term is the last.
  for (const auto term : required["nodeSelectorTerms"].elements()) {
    for (const auto rule : term["matchExpressions"].elements()) {
      if (rule["key"].is(architecture_label))
        inputs.allows_s390x = rule["values"].text().contains(R"("s390x")");
    }
  }
  const auto proxy = named(pod["containers"], "rest-proxy");
  inputs.has_skip_verify = proxy ? !!named(proxy["env"], "REST_PROXY_SKIP_VERIFY") : inputs.allows_s390x;
}

Json wanted_deployment(const PodInputs& inputs, const std::string& ns, const Object& live,
                       std::optional<int> replicas) {
  const auto name = deployment_name(inputs.config, inputs.runtime.metadata.name);
  auto labels = service_labels(inputs.config.service);
  labels["name"] = name;
  auto wanted = owned_object(kinds::deployment, {ns, name}, labels, inputs.runtime.metadata.origin);
  wanted["spec"] = {
      {"selector", {{"matchLabels", {{service_label, inputs.config.service}, {"name", name}}}}},
      {"strategy",
       {{"type", "RollingUpdate"}, {"rollingUpdate", {{"maxSurge", "75%"}, {"maxUnavailable", "15%"}}}}},
      {"template", {{"metadata", pod_metadata(inputs, labels)}, {"spec", pod_spec(inputs)}}}};
  if (replicas) wanted["spec"]["replicas"] = *replicas;
  keep_what_the_original_left(wanted, live);
  return wanted;
}

std::set<std::string> mounted_claims(const Object& live, const RuntimeSpec& spec) {
  std::set<std::string> claims;
  for (const auto volume : pod_of(live.view())["volumes"].elements()) {
    auto claim = volume["persistentVolumeClaim"]["claimName"].string();
    if (!claim.empty() && volume["name"].is(volume_of_claim(claim, spec))) claims.insert(std::move(claim));
  }
  return claims;
}

std::string mounted_etcd_secret(const Object& live) {
  return named(pod_of(live.view())["volumes"], "etcd-config")["secret"]["secretName"].string();
}

bool others_set_replicas(const Object& live) {
  bool others = false;
  for (const auto entry : live.metadata()["managedFields"].elements()) {
    if (std::ranges::count(original_field_managers, entry["manager"].raw_string()) > 0) return false;
    if (entry["manager"].is(controller_name) && entry["fieldsV1"])
      others = !entry["fieldsV1"]["f:spec"]["f:replicas"];
  }
  return others;
}

}  // namespace troupe::modelmesh
