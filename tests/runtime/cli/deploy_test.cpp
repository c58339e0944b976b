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
    kubectl({"create", "namespace", "cross-domain"});  // As Kuscia's start-up does.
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
  void install(std::string_view values) const {
    helm({"install", "troupe", source_folder() / "deploy/chart", "--values",
          folder.write("values.yaml", values)});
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

TEST_CASE("The kustomize manifests run the families that are chosen", "[real]") {
  NEEDS_CONTROL_PLANE();
  const ControlPlane cluster;
  const Site site(cluster, "troupe-system");
  std::filesystem::create_directory_symlink(source_folder() / "deploy", site.folder.path() / "deploy");
  Json overlay{{"resources", {"deploy/kustomize/base"}}};
  for (const auto& name : families + Words{"service-monitor"})
    overlay["components"].push_back("deploy/kustomize/" + name);
  site.folder.write("kustomization.yaml", overlay.dump());
  succeed(cluster.kubectl({"apply", "--server-side", "-k", site.folder.path()}));
  site.kubectl({"wait", "--for=condition=Established", "crd", "--all"});
  cluster.start_controllers();
  CHECK(site.admits_two_pods());
  site.kubectl({"apply", "-f-"}, std::string(runtime) + "---" + other_objects);
  const auto [command, options] = site.pod();
  const ManagerProcess manager(command, options);
  REQUIRE(eventually([&] { return every_family_has_worked(site); }));
  CHECK_THAT(manager.output(), !Contains("forbidden"));

  overlay["components"] = {"deploy/kustomize/modelmesh", "deploy/kustomize/modelmesh-webhook"};
  site.folder.write("kustomization.yaml", overlay.dump());
  succeed(cluster.kubectl({"apply", "--server-side", "-k", site.folder.path()}));
  CHECK(site.pod().first.at(2) == ",,modelmesh,,");
}

}  // namespace
}  // namespace troupe::test
