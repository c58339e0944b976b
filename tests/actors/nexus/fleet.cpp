#include "tests/actors/nexus/fleet.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>

namespace troupe::test {
namespace {

const std::filesystem::path shard_folder = "shards";

const std::vector<Json>& our_crds() {
  static const auto crds = nexus::crds();
  return crds;
}

JsonView condition_of(const Object& object, const std::string& type) {
  for (const auto condition : object["status"]["conditions"].elements()) {
    if (condition["type"].is(type)) return condition;
  }
  return {};
}

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

Object make(const Kind& kind, const std::string& name, std::string_view body) {
  auto object = parse_yaml(body);
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.name;
  object["metadata"]["name"] = name;
  return Object::from(object);
}

Object create(TestCluster& cluster, const Kind& kind, const std::string& name, std::string_view body) {
  return cluster.create(make(kind, name, body).tree());
}

Object edit(TestCluster& cluster, const Kind& kind, const std::string& name, std::string_view changes,
            std::string subresource) {
  return cluster.patch(kind, {.name = name}, parse_yaml(changes), std::move(subresource));
}

Object get(TestCluster& cluster, const Kind& kind, const std::string& name) {
  return cluster.get(kind, {.name = name});
}

void remove(TestCluster& cluster, const Kind& kind, const std::string& name) {
  cluster.remove(kind, {.name = name});
}

std::string json(std::string_view yaml) { return to_text(parse_yaml(yaml)); }
std::string json(JsonView value) { return value ? to_text(parse_json(value.text())) : "null"; }

std::string algorithm_using(const Kind& kind, const Lines& secrets, const Lines& config_maps) {
  Lines sources;
  for (const auto& name : secrets) sources.push_back(fmt::format("{{secretRef: {{name: {}}}}}", name));
  for (const auto& name : config_maps) sources.push_back(fmt::format("{{configMapRef: {{name: {}}}}}", name));
  if (kind == legacy_kind) {
    return fmt::format("spec: {{imageTag: v1, mountDatadogSocket: false, envFrom: [{}]}}",
                       fmt::join(sources, ", "));
  }
  return fmt::format(R"(spec:
  container: {{image: i, registry: r, versionTag: v1}}
  command: run
  runtimeEnvironment: {{mappedEnvironmentVariables: [{}]}})",
                     fmt::join(sources, ", "));
}

std::string labels_of_hub(const std::string& alias) {
  return "{science.sneaksanddata.com/controller-app: nexus-configuration-controller, "
         "science.sneaksanddata.com/configuration-owner: '" +
         alias + "'}";
}

std::string reference_to(const Object& algorithm) {
  return fmt::format("{{apiVersion: science.sneaksanddata.com/v1, kind: {}, name: {}, uid: '{}'}}",
                     algorithm.kind().name, algorithm.name(), algorithm.uid());
}

std::string shard_condition(const std::string& shard) { return "shard.science.sneaksanddata.com/" + shard; }

Lines contents(TestCluster& cluster) {
  Lines names;
  for (const auto& kind : {kinds::secret, kinds::config_map, template_kind, workgroup_kind, legacy_kind}) {
    for (const auto& object : cluster.list(kind))
      names.push_back(fmt::format("{} {}", kind.name, object.name()));
  }
  return sorted(names);
}

Lines owners(const Object& object) {
  Lines names;
  for (const auto owner : object.metadata()["ownerReferences"].elements())
    names.push_back(owner["name"].string());
  return sorted(names);
}

std::string state(const Object& object, const std::string& type) {
  const auto condition = condition_of(object, type);
  return condition ? condition["status"].string() + " " + condition["reason"].string() : "";
}

std::string message(const Object& object, const std::string& type) {
  return condition_of(object, type)["message"].string();
}

Lines events(TestCluster& cluster, const std::string& about) {
  Lines lines;
  for (const auto& event : cluster.list(kinds::event)) {
    if (!event["involvedObject"]["name"].is(about)) continue;
    lines.insert(lines.end(), static_cast<std::size_t>(event["count"].integer().value_or(1)),
                 fmt::format("{} {}: {}", event["type"].string(), event["reason"].string(),
                             event["message"].string()));
  }
  return sorted(lines);
}

Fleet::Fleet(Scenario& scenario) : Fleet(scenario, our_crds()) {}

Fleet::Fleet(Scenario& scenario, const std::vector<Json>& crds)
    : scenario(scenario),
      hub(scenario.cluster()),
      a(scenario.cluster("a")),
      b(scenario.cluster("b")),
      options{
          .alias = "hub", .shard_config_path = scenario.folder().path() / shard_folder, .ns = scenario.ns()} {
  scenario.install(crds);
  for (const std::string shard : {"a", "b"}) {
    scenario.install(crds, shard);
    write_shard_file(shard + ".kubeconfig", scenario.kubeconfig(shard));
  }
}

void Fleet::write_shard_file(const std::string& file, std::string_view text) const {
  scenario.folder().write(shard_folder / file, text);
}

void Fleet::remove_shard_file(const std::string& file) const {
  std::filesystem::remove(scenario.folder().path() / shard_folder / file);
}

void Fleet::create_sources() const {
  create(hub, kinds::secret, "s", "data: {one: MQ==, two: Mg==}");
  create(hub, kinds::config_map, "c", "data: {colour: red}");
}

void Fleet::create_t(const Kind& kind) const {
  create_sources();
  create(hub, kind, "t", algorithm_using(kind, {"s"}, {"c"}));
}

void Fleet::converge(const Kind& kind) const {
  create_t(kind);
  start();
  EVENTUALLY(state(t(kind)) == ready);
  EVENTUALLY(!events(hub, "t").empty());
  scenario.take_writes();
}

Lines Fleet::take_shard_writes() const {
  auto lines = scenario.take_write_lines();
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("hub:"); });
  return lines;
}

void annotate(TestCluster& hub, const std::string& name, const Json& value) {
  hub.patch(template_kind, {.name = "t"},
            {{"metadata", {{"annotations", {{nexus::api_group + "/" + name, value}}}}}});
}

void create_templates(TestCluster& hub, int count, std::string_view metadata) {
  for (int i = 0; i < count; ++i)
    create(hub, template_kind, fmt::format("t-{}", i),
           fmt::format("metadata: {}\n{}", metadata, bare_template));
}

void remove_templates(TestCluster& hub, int count) {
  for (int i = 0; i < count; ++i) remove(hub, template_kind, fmt::format("t-{}", i));
}

std::string stamp_of(TestCluster& hub, const std::string& ns) {
  return fmt::format("{{troupe.internal/hub: '{}/{}@1'}}", ns, get(hub, kinds::namespace_, ns).uid());
}

void follow_advice(TestCluster& hub, std::string_view text) {
  constexpr std::string_view command = "kubectl annotate --overwrite namespace ";
  const auto at = text.rfind(command);
  REQUIRE(at != std::string_view::npos);
  text.remove_prefix(at + command.size());
  const auto words = split(text.substr(0, text.find_first_of("\"\n")), ' ');
  const auto annotation = split(words.at(1), '=');
  hub.patch(kinds::namespace_, {.name = std::string(words.at(0))},
            {{"metadata", {{"annotations", {{annotation.at(0), annotation.at(1)}}}}}});
}

Lines deletes(Lines writes) {
  std::erase_if(writes, [](const std::string& line) { return !line.contains("delete "); });
  return writes;
}

SimFleet::SimFleet(const Lines& shards) : shard_names(shards) {
  for (const auto& name : shards) with_crds(name);
}

testing::SimCluster& SimFleet::with_crds(const std::string& name) {
  for (const auto& crd : our_crds()) sim.cluster(name).apply(crd);
  return sim.cluster(name);
}

testing::SimManager& SimFleet::start(const std::string& on_cluster) {
  auto family = nexus::make_family(options);
  family.options().shards = sim.shards(shard_names);
  return sim.run(family, {.cluster = on_cluster});
}

void install_older_crds(Scenario& scenario, const std::string& cluster) {
  auto crds = our_crds();
  auto& fields =
      crds.at(0).at("/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"_json_pointer);
  fields.erase("payloadConfiguration");
  for (const auto* field : {"requests", "limits", "defaultResourceQuota"})
    fields.at("computeResources").at("properties").erase(field);
  for (const auto* field : {"secretFileMounts", "configurationFileMounts", "storageMounts"})
    fields.at("runtimeEnvironment").at("properties").erase(field);
  scenario.install(crds, cluster);
}

void install_crds_except(const Kind& kind, Scenario& scenario, const std::string& cluster) {
  auto crds = our_crds();
  std::erase_if(crds, [&](const Json& crd) { return crd["spec"]["names"]["kind"] == kind.name; });
  scenario.install(crds, cluster);
}

void install_crds(Scenario& scenario, const std::string& cluster) { scenario.install(our_crds(), cluster); }

}  // namespace troupe::test
