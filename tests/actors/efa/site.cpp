#include "tests/actors/efa/site.hpp"

#include "tests/support/stand_in_crd.hpp"

namespace troupe::test {
namespace {

const std::vector other_kinds{module_kind, scc_kind, openshift_rule_kind, community_rule_kind};

// A real cluster still holds what the last scenario made.
void force_away(testing::TestCluster& cluster, const Kind& kind, const Object& object) {
  if (!object.metadata()["finalizers"].empty())
    cluster.patch(kind, object.key(), {{"metadata", {{"finalizers", nullptr}}}});
  cluster.remove(kind, object.key());
}

}  // namespace

std::string line(const Kind& kind, const Key& key) { return kind.name + " " + key.str(); }

Lines efa_children() {
  return {line(kinds::config_map, efa_dockerfile), line(kinds::daemon_set, efa_plugin),
          line(module_kind, efa_module), line(openshift_rule_kind, rule), line(scc_kind, efa_scc)};
}

Lines gdrdrv_children() {
  return {line(kinds::config_map, gdrdrv_dockerfile), line(kinds::daemon_set, gdrdrv_plugin),
          line(module_kind, gdrdrv_module), line(scc_kind, gdrdrv_scc)};
}

Lines operator+(Lines left, const Lines& right) {
  left.insert(left.end(), right.begin(), right.end());
  std::ranges::sort(left);
  return left;
}

StringMap unscanned(std::string_view kernel) {
  const auto parts = split(kernel, '.');
  return {{nfd + "kernel-version.major", std::string(parts.at(0))},
          {nfd + "kernel-version.minor", std::string(parts.at(1))}};
}

StringMap scanned(std::string_view kernel) {
  auto labels = unscanned(kernel);
  labels[nfd + "fms.io.dev.count"] = "12";
  return labels;
}

StringMap with_efa(std::string_view kernel) {
  auto labels = scanned(kernel);
  labels[nfd + "fms.io.efa.present"] = "true";
  return labels;
}

StringMap with_efa_and_gpu(std::string_view kernel, std::string_view gpu_driver) {
  auto labels = with_efa(kernel);
  const auto parts = split(gpu_driver, '.');
  labels["nvidia.com/gpu.present"] = "true";
  labels["nvidia.com/cuda.driver.major"] = parts.at(0);
  labels["nvidia.com/cuda.driver.minor"] = parts.at(1);
  labels["nvidia.com/cuda.driver.rev"] = parts.at(2);
  return labels;
}

Json manifest(const Kind& kind, const Key& key, std::string_view body) {
  Json object{{"apiVersion", kind.api_version}, {"kind", kind.name}};
  object.update(parse_yaml(body));
  object["metadata"]["name"] = key.name;
  if (!key.ns.empty()) object["metadata"]["namespace"] = key.ns;
  return object;
}

Json node(const std::string& name, const StringMap& labels) {
  auto object = manifest(kinds::node, {.name = name});
  object["metadata"]["labels"] = labels;
  return object;
}

Json stand_in_for(const Kind& kind) {
  if (kind == scc_kind) return stand_in_crd(kind, "Cluster", "securitycontextconstraints");
  return stand_in_crd(kind, kind == community_rule_kind ? "Cluster" : "Namespaced");
}

std::vector<Json> crds_with(const std::vector<Kind>& others) {
  auto crds = efa::crds();
  for (const auto& kind : others) crds.push_back(stand_in_for(kind));
  return crds;
}

Site::Site(Scenario& scenario, const std::vector<Json>& crds)
    : scenario(scenario), cluster(scenario.cluster()) {
  scenario.watch_all_namespaces();
  for (const auto& kind : other_kinds) {
    const auto stand_in = stand_in_for(kind);
    const auto is_its = [&](const Json& crd) {
      return crd["metadata"]["name"] == stand_in["metadata"]["name"];
    };
    if (std::ranges::any_of(crds, is_its)) {
      child_kinds.push_back(kind);
    } else {
      scenario.uninstall(stand_in);
    }
  }
  scenario.install(crds);
  add_namespace(operator_ns);
  add_namespace(kmm_ns);
  for (const auto& object : objects()) force_away(cluster, object.kind(), object);
  for (const auto& kind : {efa_kind, gdrdrv_kind, kinds::node}) {
    for (const auto& object : cluster.list(kind)) force_away(cluster, kind, object);
  }
}

void Site::add_namespace(const std::string& name) const {
  cluster.apply(manifest(kinds::namespace_, {.name = name}));
}

void Site::add_usual_nodes() const {
  add_node("master", {{"node-role.kubernetes.io/master", ""}});
  add_node("plain", scanned("4.18"));
  add_node("trainer", with_efa_and_gpu("4.18", "535.104.05"));
}

Object Site::add_driver(const Kind& kind, const std::string& name, std::string_view body) const {
  return cluster.create(manifest(kind, {.name = name}, body));
}

void Site::converge() const {
  add_usual_nodes();
  add_driver(efa_kind);
  add_driver(gdrdrv_kind);
  start();
  EVENTUALLY(both_ready());
  scenario.take_writes();
}

Object Site::edit(const Kind& kind, const Key& key, std::string_view changes) const {
  return cluster.patch(kind, key, parse_yaml(changes));
}

void Site::await_applied(const Kind& kind) const {
  const auto is_applied = [&] {
    const auto object = driver(kind);
    const auto record = object.metadata()["annotations"][efa::applied_spec_annotation].string();
    return JsonView(record) == object["spec"] && condition(kind) == "Ready";
  };
  EVENTUALLY(is_applied());
}

std::string Site::condition(const Kind& kind, const std::string& name) const {
  return driver(kind, name)["status"]["condition"].string();
}

std::string Site::description(const Kind& kind, const std::string& name) const {
  return driver(kind, name)["status"]["description"].string();
}

Json Site::field(const Kind& kind, const Key& key, const std::string& path) const {
  const auto object = cluster.get(kind, key);
  return object ? object.tree().value(Json::json_pointer(path), Json()) : Json();
}

Lines Site::tags(const Key& module) const {
  Lines found;
  for (const auto& mapping : field(module_kind, module, "/spec/moduleLoader/container/kernelMappings")) {
    const std::string image = mapping["containerImage"];
    found.push_back(image.substr(image.rfind(':') + 1));
  }
  return found;
}

std::vector<Object> Site::objects() const {
  std::vector<Object> found;
  for (const auto& kind : child_kinds) {
    for (auto& object : cluster.list(kind, "")) {
      if (object.ns() != "kube-system") found.push_back(std::move(object));
    }
  }
  return found;
}

Lines Site::children() const {
  Lines lines;
  for (const auto& object : objects()) lines.push_back(line(object.kind(), object.key()));
  return lines + Lines();
}

Lines Site::take_child_writes() const {
  Lines lines;
  for (const auto& write : scenario.take_writes()) {
    if (!write.kind.ends_with("Driver") && write.kind != "Event")
      lines.push_back(write.str().substr(Scenario::hub_name.size() + 2));
  }
  return lines;
}

int count_of(std::string_view part, std::string_view text) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace troupe::test
