// deploy/, on a real API server. There is no kubelet, so the test runs what a pod would.
#include <fmt/format.h>

#include <troupe/troupe.hpp>

#include "tests/runtime/cli/api.hpp"
#include "tests/support/stand_in_crd.hpp"

namespace troupe::test {
namespace {

const Words families{"nexus", "efa", "modelmesh", "optimize", "kuscia"};

constexpr auto* runtime = R"(
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: r}
spec: {multiModel: true, grpcEndpoint: "port:8001", containers: [{name: server, image: server}]}
---
apiVersion: v1
kind: Secret
metadata: {name: model-serving-etcd}
stringData: {etcd_connection: '{"endpoints": "127.0.0.1:1", "password": "hunter2"}'}
)";

constexpr auto* other_objects = R"(
apiVersion: science.sneaksanddata.com/v1
kind: NexusAlgorithmWorkgroup
metadata: {name: w}
spec: {description: d, cluster: none}
---
{apiVersion: efa.fms.io/v1alpha1, kind: GdrdrvDriver, metadata: {name: ocp}, spec: {kmmNamespace: default}}
---
apiVersion: optimize.stormforge.io/v1beta2
kind: Experiment
metadata: {name: e}
spec: {parameters: [{name: x, max: 9}], metrics: [{name: m, query: "1"}]}
---
{apiVersion: kuscia.secretflow/v1alpha1, kind: Domain, metadata: {name: alice}, spec: {}}
)";

/// A namespace that admits only restricted pods.
struct Site {
  Site(const ControlPlane& cluster, std::string name) : cluster(cluster), ns(std::move(name)) {
    kubectl({"create", "namespace", ns});
    cluster.kubectl({"create", "namespace", "cross-domain"});  // As Kuscia's start-up does.
    kubectl({"label", "namespace", ns, "pod-security.kubernetes.io/enforce=restricted"});
    std::string others;
    for (const Kind& kind :
         {Kind{"kmm.sigs.x-k8s.io/v1beta1", "Module"}, Kind{"monitoring.coreos.com/v1", "ServiceMonitor"},
          Kind{"cert-manager.io/v1", "Issuer"}, Kind{"cert-manager.io/v1", "Certificate"}})
      others += "---\n" + to_yaml(stand_in_crd(kind));
    cluster.install_crds(others);
  }

  std::string kubectl(const Words& words, std::string_view input = {}) const {
    return succeed(cluster.kubectl(Words{"--namespace", ns} + words, input));
  }
  Object get(const std::string& what) const {
    const auto text = cluster.kubectl({"get", "--namespace", ns, what, "-ojson"}).output;
    return text.empty() ? Object() : Object::parse(text);
  }
  std::string helm(const Words& words) const {
    return succeed(run(Words{"helm", "--kubeconfig", cluster.kubeconfig(), "--namespace", ns} + words, "",
                       {.environment = {{"HOME", folder.path()}}}));
  }
  void install(std::string_view values, const std::string& verb = "install") const {
    helm({verb, "troupe", source_folder() / "deploy/chart", "--values", folder.write("values.yaml", values)});
  }
  /// Makes `folder` a kustomization of the manager with these components.
  void kustomize(const Words& components) const {
    if (!std::filesystem::exists(folder.path() / "deploy"))
      std::filesystem::create_directory_symlink(source_folder() / "deploy", folder.path() / "deploy");
    Json overlay{{"resources", {"deploy/kustomize/base"}}};
    for (const auto& name : components) overlay["components"].push_back("deploy/kustomize/" + name);
    folder.write("kustomization.yaml", overlay.dump());
  }
  bool admits_two_pods() const {
    return eventually([&] { return get("deployment/troupe")["status"]["replicas"].integer() == 2; });
  }

  /// The manager's command, as its ServiceAccount and with its files, and its variables.
  std::pair<Words, ProcessOptions> pod() const {
    const auto container = get("deployment/troupe").tree()["spec"]["template"]["spec"]["containers"][0];
    ProcessOptions options{.environment = {{"TMPDIR", folder.path()}}};
    for (const auto& variable : container["env"])
      options.environment[variable["name"]] =
          variable.contains("valueFrom") ? ns : variable.value("value", "");
    Words command{troupe_program};
    for (std::string word : container["args"]) {
      for (const auto& [name, value] : options.environment) {
        if (const auto at = word.find("$(" + name + ")"); at != std::string::npos)
          word.replace(at, name.size() + 3, value);
      }
      if (word.starts_with("--config"))
        word = "--config=" +
               folder.write("config.yaml", get("configmap/troupe")["data"]["config.yaml"].string()).string();
      command.push_back(word);
    }
    const auto certificate = get("secret/troupe-webhook");
    for (const auto& [name, value] : certificate["data"].members())
      folder.write("k8s-webhook-server/serving-certs/" + name.string(), base64_decode(value.string()));
    const auto kubeconfig = kubeconfig_as(cluster, ns, "troupe");
    return {
        command + on(folder.write("kubeconfig", kubeconfig)) + Words{"--webhook-bind-address=127.0.0.1:0"},
        options};
  }

  const ControlPlane& cluster;
  std::string ns;
  TempDir folder;
};

bool every_family_has_worked(const Site& site) {
  return site.get("nexusalgorithmworkgroup/w")["status"].text().contains("True") &&
         site.get("gdrdrvdriver/ocp")["status"]["condition"].is("Ready") &&
         site.get("deployment/modelmesh-serving-r") && site.get("job/e-001") && site.get("namespace/alice");
}

const Kind runtime_kind{"serving.kserve.io/v1alpha1", "ServingRuntime"};

/// A later KServe's, with a field and a version that ours lacks.
std::string kserves_crd() {
  auto crd = stand_in_crd(runtime_kind);
  auto& versions = crd["spec"]["versions"];
  auto later = versions[0];
  later.merge_patch({{"name", "v2"}, {"storage", false}});
  versions.push_back(later);
  return crd.dump();
}

constexpr auto* kserves_runtime = R"(
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: workers}
spec:
  containers: [{name: server, image: server}]
  supportedModelFormats: [{name: llm, later: field}]
  workerSpec: {pipelineParallelSize: 2}
)";

bool has_kserves_fields(const Site& site) {
  const auto stored = site.get("servingruntime.v1alpha1.serving.kserve.io/workers");
  return stored["spec"]["workerSpec"] && stored["spec"]["supportedModelFormats"].text().contains("later");
}

/// The paths of the objects in a schema that would lose a field that it does not name.
Words pruning_parts(const Json& schema, const std::string& path = "") {
  Words paths;
  if (schema.value("type", "") == "object" && !schema.contains("additionalProperties") &&
      !schema.contains("x-kubernetes-preserve-unknown-fields") && path != ".metadata")
    paths.push_back(path);
  const auto properties = schema.value("properties", Json::object());
  for (const auto& [name, part] : properties.items()) paths = paths + pruning_parts(part, path + "." + name);
  for (const auto* keyword : {"items", "additionalProperties"}) {
    if (schema.contains(keyword)) paths = paths + pruning_parts(schema[keyword], path + "[]");
  }
  return paths;
}

TEST_CASE("Every CRD that the program prints keeps unknown fields at every level") {
  for (const auto& family : families) {
    for (const auto& crd : parse_yaml_documents(succeed(run({troupe_program, "crds", family})))) {
      CAPTURE(crd["metadata"]["name"]);
      for (const auto& version : crd["spec"]["versions"])
        CHECK(pruning_parts(version["schema"]["openAPIV3Schema"]) == Words{});
    }
  }
}

TEST_CASE("The committed CRDs and roles are those that the program prints") {
  succeed(run({"python3", source_folder() / "scripts/manifests.py", "--check", "--program", troupe_program}));
}

TEST_CASE(
    "The chart's five families are rehearsed, run on their own roles, and uninstalled with nothing lost",
    "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const Site site(cluster, "operators");
  site.install(R"(
families: [nexus, efa, modelmesh, optimize, kuscia]
serviceMonitor: true
credentialPlugin: {image: plugin, command: [cp, /plugin, /plugins/]})");
  cluster.start_controllers();
  CHECK(site.admits_two_pods());
  const std::string webhook = "validatingwebhookconfiguration/operators-troupe-modelmesh";
  const auto set_in_webhook = [&](const std::string& path, const Json& value) {
    const Json change{{"op", "replace"}, {"path", "/webhooks/0/" + path}, {"value", value}};
    site.kubectl({"patch", webhook, "--type=json", "--patch", Json::array({change}).dump()});
  };
  set_in_webhook("failurePolicy", "Ignore");
  site.kubectl({"patch", "service/troupe", "--type=merge",
                R"(--patch={"spec": {"type": "ExternalName", "externalName": "localhost"}})"});
  set_in_webhook("clientConfig/service/port", 1);
  site.kubectl({"apply", "-f-"}, std::string(runtime) + "---" + other_objects);
  const auto [command, options] = site.pod();

  const auto mark = cluster.audit_mark();
  const auto rehearsal = run(command + Words{"--dry-run", "--once"}, "", options);
  CHECK(rehearsal.status == 3);
  CHECK_THAT(rehearsal.output, !Contains("hunter2"));
  std::set<std::string> rehearsed;
  for (const auto& write : cluster.audit_since(mark)) {
    if (!write.user.ends_with(":troupe")) continue;
    CHECK_THAT(write.uri, Contains("dryRun=All"));
    rehearsed.insert(write.resource);
  }
  for (const auto* resource :
       {"nexusalgorithmworkgroups", "gdrdrvdrivers", "deployments", "experiments", "namespaces"})
    CHECK(rehearsed.contains(resource));
  {
    const ManagerProcess manager(command, options);
    REQUIRE(eventually([&] { return every_family_has_worked(site); }));
    CHECK(manager.probe("/readyz").status == 200);
    CHECK_THAT(manager.output(), !Contains("forbidden") && !Contains("hunter2"));

    set_in_webhook("clientConfig/service/port", manager.port("webhook"));
    const auto annotate = [&] {
      return cluster.kubectl({"annotate", "-n", site.ns, "servingruntime/r", "--dry-run=server",
                              "serving.kserve.io/autoscalerClass=external"});
    };
    CHECK(eventually([&] { return annotate().errors.contains("unknown autoscaler class [external]"); }));
  }

  site.helm({"uninstall", "troupe"});
  REQUIRE(eventually(
      [&] { return site.kubectl({"get", "pods", "-lapp.kubernetes.io/name=troupe", "-oname"}).empty(); }));
  CHECK(every_family_has_worked(site));
  CHECK(site.get("service/modelmesh-serving"));
  for (const auto& family : families)
    site.kubectl({"get", "-f-"}, run({troupe_program, "crds", family}).output);
}

TEST_CASE("In namespace scope the mesh's Service outlasts the switch, and the release", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const Site site(cluster, "serving");
  cluster.install_crds(run({troupe_program, "crds", "modelmesh,optimize"}).output);
  cluster.start_controllers();
  site.kubectl({"apply", "-f-"}, runtime);
  site.kubectl({"create", "deployment", "modelmesh-controller", "--image=original", "--replicas=0"});
  const auto service = [&] { return site.get("service/modelmesh-serving"); };
  {
    const ManagerProcess as_the_original(
        Words{troupe_program, "run", "modelmesh", "--webhook-bind-address=0"} + on(cluster.kubeconfig()),
        {.environment = {{"NAMESPACE", site.ns}, {"NAMESPACE_SCOPE", "true"}}});
    REQUIRE(eventually([&] { return service().controller()["name"].is("modelmesh-controller"); }));
  }
  const std::string uid(service().uid());

  site.install(R"(
families: [modelmesh, optimize]
watchNamespaces: [serving, default]
leaseNamespace: default
crds: {install: false}
modelmesh: {namespaceScope: true, webhook: false})");
  site.kubectl({"delete", "deployment/modelmesh-controller", "--cascade=orphan"});
  CHECK_THAT(site.kubectl({"get", "clusterroles", "-oname"}), !Contains("troupe-modelmesh"));
  {
    const auto [command, options] = site.pod();
    const ManagerProcess manager(command, options);
    REQUIRE(manager.logs("started family=modelmesh"));
    REQUIRE(manager.logs("started family=optimize"));
    CHECK(service().uid() == uid);
    site.kubectl({"delete", "service/modelmesh-serving"});
    REQUIRE(eventually([&] { return service().controller()["name"].is("troupe-mesh-owner"); }));
  }
  site.helm({"uninstall", "troupe"});
  REQUIRE(eventually([&] { return site.kubectl({"get", "pods", "-oname"}).empty(); }));
  CHECK(service());
}

TEST_CASE("The chart leaves the original's mesh alone, and takes it over once it names its namespace",
          "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const Site site(cluster, "troupe-system");
  const Site original(cluster, "modelmesh-serving");
  cluster.install_crds(run({troupe_program, "crds", "modelmesh"}).output);
  original.kubectl({"apply", "-f-"}, std::string(runtime) + R"(---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: m, annotations: {serving.kserve.io/deploymentMode: ModelMesh}}
spec: {predictor: {model: {runtime: r, modelFormat: {name: any}, storageUri: "s3://b/m"}}})");
  site.kubectl({"create", "secret", "generic", "model-serving-etcd",
                R"(--from-literal=etcd_connection={"endpoints": "127.0.0.1:2"})"});
  const auto pods = [&] { return original.get("deployment/modelmesh-serving-r"); };
  const auto service = [&] { return original.get("service/modelmesh-serving"); };
  const auto served_by = [&] {
    return service().metadata()["annotations"]["modelmesh-controller/served-by"].string();
  };
  {
    const ManagerProcess as_the_original(
        Words{troupe_program, "run", "modelmesh", "--webhook-bind-address=0"} + on(cluster.kubeconfig()),
        {.environment = {{"NAMESPACE", original.ns}}});
    REQUIRE(eventually([&] {
      return pods()["spec"]["replicas"].integer() == 2 && service() && original.get("configmap/tc-config");
    }));
  }
  original.kubectl({"annotate", "service/modelmesh-serving", "modelmesh-controller/served-by-"});
  const auto mesh = [&] {
    return Words{std::string(pods().resource_version()), std::string(service().uid()),
                 std::string(original.get("configmap/tc-config").resource_version()),
                 std::string(original.get("secret/model-serving-etcd").resource_version())};
  };
  const auto before = mesh();
  const std::string values = "{families: [modelmesh], crds: {install: false}, ";

  site.install(values + "modelmesh: {webhook: false}}");
  {
    const auto [command, options] = site.pod();
    const ManagerProcess manager(command, options);
    REQUIRE(eventually([&] { return site.get("service/modelmesh-serving"); }));
    REQUIRE(mesh() == before);
    site.kubectl({"label", "namespace", original.ns, "modelmesh-enabled=true"});
    REQUIRE(manager.logs("Secret modelmesh-serving/model-serving-etcd already exists"));
    REQUIRE(eventually([&] { return served_by() == site.ns; }));
    CHECK(mesh() == before);
  }

  site.kubectl({"label", "namespace", original.ns, "modelmesh-enabled-"});
  site.install(
      values + "watchNamespaces: [default], modelmesh: {webhook: false, namespace: modelmesh-serving}}",
      "upgrade");
  const std::string role = "role/troupe-system-troupe-modelmesh-home";
  const auto rules = original.get(role).tree()["rules"];
  auto fewer = rules;
  for (auto& rule : fewer) std::erase(rule["resources"].get_ref<Json::array_t&>(), "inferenceservices");
  const auto grant = [&](const Json& granted) {
    original.kubectl({"patch", role, "--type=merge", "--patch", Json{{"rules", granted}}.dump()});
  };
  grant(fewer);
  const auto [command, options] = site.pod();
  const ManagerProcess manager(command, options);
  REQUIRE(eventually([&] { return manager.probe("/readyz").body.contains("inferenceservices"); }));
  CHECK(manager.probe("/readyz").status == 500);
  grant(rules);
  REQUIRE(eventually([&] { return served_by() == original.ns; }));
  CHECK(manager.probe("/readyz").status == 200);
  CHECK(mesh() == before);
}

TEST_CASE("The chart upgrades its own CRDs, and neither replaces nor deletes one that others have written",
          "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const Site site(cluster, "operators");
  const std::string values = "{families: [modelmesh], modelmesh: {webhook: false}";
  const auto versions = [&] {
    return site.get("crd/servingruntimes.serving.kserve.io").tree()["spec"]["versions"];
  };
  const auto earlier = site.folder.path() / "chart";
  std::filesystem::copy(source_folder() / "deploy/chart", earlier, std::filesystem::copy_options::recursive);
  site.folder.write("chart/generated/modelmesh/crds/crds.yaml",
                    "#\n---\n" + to_yaml(stand_in_crd(runtime_kind)));
  site.helm({"install", "troupe", earlier, "--values", site.folder.write("values.yaml", values + "}")});
  site.install(values + "}", "upgrade");
  CHECK_THAT(versions().dump(), Contains("multiModel"));

  // A replacement also takes away the annotation that tells Helm to keep it.
  const bool replaced = GENERATE(false, true);
  site.kubectl(
      replaced ? Words{"replace", "-f-"} : Words{"apply", "--server-side", "--force-conflicts", "-f-"},
      kserves_crd());
  site.kubectl({"apply", "-f-"}, kserves_runtime);
  const auto theirs = versions();
  if (!replaced) {
    site.install(values + "}", "upgrade");
    CHECK(versions() == theirs);
  }
  for (int upgrade = 0; upgrade < 2; ++upgrade) site.install(values + ", crds: {install: false}}", "upgrade");
  site.helm({"uninstall", "troupe"});
  REQUIRE(has_kserves_fields(site));
  CHECK(versions() == theirs);
}

TEST_CASE("The manager's kustomization touches no CRD, and that of the CRDs drops no field", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const Site site(cluster, "troupe-system");
  cluster.install_crds(kserves_crd());
  site.kubectl({"apply", "-f-"}, kserves_runtime);
  const auto crds = [&] {
    return site.kubectl({"get", "crds", "-ojsonpath={.items[*].metadata.generation}"});
  };
  const auto before = crds();
  site.kustomize(families);
  for (const auto* verb : {"apply", "delete"}) {
    succeed(cluster.kubectl({verb, "-k", site.folder.path()}));
    REQUIRE(crds() == before);
  }
  succeed(cluster.kubectl({"apply", "-k", source_folder() / "deploy/kustomize/crds/modelmesh"}));
  site.kubectl({"label", "servingruntime.v1alpha1.serving.kserve.io/workers", "written=again"});
  CHECK(has_kserves_fields(site));
}

TEST_CASE("The kustomize manifests run the families that are chosen", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const Site site(cluster, "troupe-system");
  succeed(cluster.kubectl({"create", "-k", source_folder() / "deploy/kustomize/crds"}));
  site.kustomize(families + Words{"service-monitor"});
  succeed(cluster.kubectl({"apply", "--server-side", "-k", site.folder.path()}));
  site.kubectl({"wait", "--for=condition=Established", "crd", "--all"});
  cluster.start_controllers();
  CHECK(site.admits_two_pods());
  site.kubectl({"apply", "-f-"}, std::string(runtime) + "---" + other_objects);
  const auto [command, options] = site.pod();
  const ManagerProcess manager(command, options);
  REQUIRE(eventually([&] { return every_family_has_worked(site); }));
  CHECK_THAT(manager.output(), !Contains("forbidden"));

  site.kustomize({"modelmesh", "modelmesh-webhook"});
  succeed(cluster.kubectl({"apply", "--server-side", "-k", site.folder.path()}));
  CHECK(site.pod().first.at(2) == ",,modelmesh,,");
}

}  // namespace
}  // namespace troupe::test
