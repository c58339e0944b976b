// Each prediction of is_applied is compared with what a real apply then does.
#include <catch2/catch.hpp>

#include <troupe/k8s/client/managed_fields.hpp>
#include <troupe/k8s/client/trim.hpp>
#include <troupe/k8s/objects/builtin.hpp>

#include "tests/k8s/client/real_cluster.hpp"

namespace troupe::test {
namespace {

/// Sets the value at a JSON pointer or, without a value, removes it.
struct Edit {
  std::string path;
  std::string value;

  Json patch() const {
    if (value.empty()) return {{{"op", "remove"}, {"path", path}}};
    return {{{"op", "add"}, {"path", path}, {"value", parse_json(value)}}};
  }
};
using Edits = std::vector<Edit>;

class Oracle : RealCluster {
 public:
  Oracle(Kind kind, std::string_view intent) : kind_(std::move(kind)), intent_(parse_json(intent)) {}

  /// Goes from the first intent to each edited one, and back.
  void edit_intent(const Edits& edits) {
    for (const auto& edit : edits) {
      CAPTURE(edit.path, edit.value);
      compare(compare(fresh(), intent_.patch(edit.patch())), intent_);
    }
  }

  /// Another manager makes each edit.
  void edit_live(const Edits& edits) {
    for (const auto& edit : edits) {
      CAPTURE(edit.path, edit.value);
      compare(write(request(Verb::json_patch, kind_, std::string(fresh().name()), edit.patch(), "other")),
              intent_);
    }
  }

 private:
  Object fresh() {
    return write(request(Verb::apply, kind_, "object-" + std::to_string(++objects_), intent_));
  }

  Object compare(const Object& before, const Json& intent) {
    const auto apply = request(Verb::apply, kind_, std::string(before.name()), intent);
    const auto predict = [&](const Object& live) {
      return is_applied(JsonView(apply.body), Trim(kind_, {}, {"us"}).keep(live.view()), "us");
    };
    auto after = write(apply);
    CAPTURE(apply.body, before.view().text(), after.view().text());
    CHECK(predict(before) == (content(before) == content(after)));
    if (predict(after)) return after;
    // Emptying a custom resource's keyed list takes two applies: one removes it, the next stores `[]`.
    auto settled = write(apply);
    CHECK(content(settled) != content(after));
    CHECK(predict(settled));
    return settled;
  }

  // An apply whose value the server rewrites may store the same object again under new counters.
  static Json content(const Object& object) {
    auto tree = object.tree();
    tree["metadata"].erase("resourceVersion");
    tree["metadata"].erase("generation");
    auto& entries = tree["metadata"]["managedFields"];
    for (auto& entry : entries) entry.erase("time");
    std::sort(entries.begin(), entries.end());
    return tree;
  }

  Kind kind_;
  Json intent_;
  int objects_ = 0;
};

TEST_CASE("Applies to a ConfigMap and its metadata are predicted", "[real]") {
  NEEDS_CONTROL_PLANE();
  Oracle oracle(kinds::config_map, R"({"data":{"a":"<1> & \u2028","b":""},"metadata":{"labels":{"x":"y"},
    "finalizers":["a.example/one","a.example/two"],
    "ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"p","uid":"1","controller":true}]}})");
  oracle.edit_intent({{"/data/a", R"("2")"},
                      {"/data/a", ""},
                      {"/data/b", ""},
                      {"/data/c", R"("")"},
                      {"/data", "{}"},
                      {"/data", ""},
                      {"/metadata/labels", "{}"},
                      {"/metadata/labels", "null"},
                      {"/metadata/creationTimestamp", "null"},
                      {"/immutable", "false"},
                      {"/metadata/finalizers", R"(["a.example/two","a.example/one"])"},
                      {"/metadata/finalizers", "[]"},
                      {"/metadata/finalizers/0", ""},
                      {"/metadata/ownerReferences/0/controller", ""},
                      {"/metadata/ownerReferences/0/uid", R"("2")"}});
  oracle.edit_live(
      {{"/data/a", R"("theirs")"},
       {"/data/b", ""},
       {"/data/c", R"("theirs")"},
       {"/metadata/labels/z", R"("theirs")"},
       {"/metadata/labels", ""},
       {"/metadata/finalizers/1", R"("b.example/theirs")"},
       {"/metadata/finalizers/0", ""},
       {"/metadata/finalizers", R"(["a.example/two","a.example/one"])"},
       {"/metadata/ownerReferences/0", R"({"apiVersion":"v1","kind":"Pod","name":"q","uid":"9"})"}});
}

TEST_CASE("Applies to a Secret are predicted", "[real]") {
  NEEDS_CONTROL_PLANE();
  Oracle oracle(kinds::secret, R"({"data":{"a":"MQ=="},"stringData":{"b":"two","blank":""}})");
  oracle.edit_intent({{"/stringData/b", R"("three")"},
                      {"/stringData/b", R"("dHdv")"},
                      {"/stringData/c", R"("new")"},
                      {"/stringData/b", ""},
                      {"/data/a", R"("Mg==")"},
                      {"/type", R"("Opaque")"}});
  oracle.edit_live(
      {{"/data/b", R"("Mg==")"}, {"/data/b", ""}, {"/data/blank", ""}, {"/data/c", R"("Mg==")"}});
}

TEST_CASE("Applies to a Service are predicted", "[real]") {
  NEEDS_CONTROL_PLANE();
  Oracle oracle(kinds::service, R"({"spec":{"selector":{"app":"a"},"publishNotReadyAddresses":false,
    "ports":[{"name":"tcp","port":53},{"name":"udp","port":53,"protocol":"UDP","targetPort":"dns"}]}})");
  oracle.edit_intent({{"/spec/ports/0/protocol", R"("TCP")"},
                      {"/spec/ports/0/port", "80"},
                      {"/spec/ports/1", ""},
                      {"/spec/ports/1/targetPort", ""},
                      {"/spec/selector/blank", R"("")"},
                      {"/spec/selector", "{}"},
                      {"/spec/publishNotReadyAddresses", "true"},
                      {"/spec/type", R"("ClusterIP")"}});
  oracle.edit_live({{"/spec/ports/1", R"({"name":"theirs","port":9})"},
                    {"/spec/ports/0", ""},
                    {"/spec/ports/0/targetPort", "99"},
                    {"/spec/selector/more", R"("b")"},
                    {"/spec/publishNotReadyAddresses", "true"},
                    {"/spec/type", R"("NodePort")"}});
}

TEST_CASE("Applies to a Deployment are predicted", "[real]") {
  NEEDS_CONTROL_PLANE();
  Oracle oracle(kinds::deployment, R"({"spec":{"replicas":0,"paused":false,"strategy":{},
    "selector":{"matchLabels":{"app":"a"}},
    "template":{"metadata":{"labels":{"app":"a"},"creationTimestamp":null},"spec":{
      "tolerations":[{"key":"k","operator":"Exists","value":"","effect":"NoExecute"}],
      "volumes":[{"name":"scratch","emptyDir":{"sizeLimit":"1024Mi"}},{"name":"plain","emptyDir":{}},
                 {"name":"token","projected":{"sources":[{"serviceAccountToken":{"path":"t"}}]}}],
      "containers":[{"name":"main","image":"i:1","args":["a","b"],"ports":[{"containerPort":80}],
        "resources":{"limits":{"cpu":0.5,"memory":"1.5Gi"}},
        "volumeMounts":[{"name":"scratch","mountPath":"/a&b","readOnly":false,"subPath":""}],
        "env":[{"name":"BLANK","value":""},{"name":"POD","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}},
               {"name":"CPU","valueFrom":{"resourceFieldRef":{"resource":"limits.cpu"}}}]},
        {"name":"side","image":"i:1","env":[],"args":[],"resources":{}}]}}}})");
  const std::string pod = "/spec/template/spec";
  const auto main = pod + "/containers/0";
  oracle.edit_intent({{"/spec/replicas", "1"},
                      {"/spec/replicas", ""},
                      {"/spec/paused", "true"},
                      {"/spec/revisionHistoryLimit", "10"},
                      {"/status", R"({"replicas":4})"},
                      {pod + "/automountServiceAccountToken", "false"},
                      {pod + "/containers/1", ""},
                      {pod + "/tolerations/0/tolerationSeconds", "0"},
                      {pod + "/tolerations/0/value", ""},
                      {pod + "/volumes/0/emptyDir", "{}"},
                      {pod + "/volumes/0/emptyDir/sizeLimit", R"("1Gi")"},
                      {pod + "/volumes/2/projected/sources/0/serviceAccountToken/expirationSeconds", "7200"},
                      {main + "/image", R"("i:2")"},
                      {main + "/args", R"(["b","a"])"},
                      {main + "/args", "[]"},
                      {main + "/env", "[]"},
                      {main + "/env/0/value", R"("set")"},
                      {main + "/env/1/valueFrom/fieldRef/apiVersion", R"("v1")"},
                      {main + "/env/2/valueFrom/resourceFieldRef/divisor", R"("1m")"},
                      {main + "/resources/limits/cpu", R"("500m")"},
                      {main + "/resources/limits/cpu", R"("501m")"},
                      {main + "/resources", "{}"},
                      {main + "/ports/0/protocol", R"("UDP")"}});
  oracle.edit_live({{"/spec/replicas", "5"},
                    {"/spec/paused", "true"},
                    {"/spec/minReadySeconds", "3"},
                    {"/spec/template/metadata/annotations", R"({"restarted":"now"})"},
                    {pod + "/containers/1", R"({"name":"injected","image":"proxy"})"},
                    {pod + "/containers/1/args", R"(["theirs"])"},
                    {pod + "/containers/1/resources", R"({"limits":{"cpu":"1"}})"},
                    {pod + "/tolerations/-", R"({"operator":"Exists"})"},
                    {main + "/env/0/value", R"("theirs")"},
                    {main + "/env/1", R"({"name":"THEIRS"})"},
                    {main + "/imagePullPolicy", R"("Never")"}});
}

TEST_CASE("Applies to a StatefulSet with claim templates are predicted", "[real]") {
  NEEDS_CONTROL_PLANE();
  Oracle oracle(kinds::stateful_set, R"({"spec":{"serviceName":"a","selector":{"matchLabels":{"app":"a"}},
    "template":{"metadata":{"labels":{"app":"a"}},"spec":{"containers":[{"name":"main","image":"i:1"}]}},
    "volumeClaimTemplates":[{"metadata":{"name":"data"},
      "spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1024Mi"}}}}]}})");
  oracle.edit_intent({{"/spec/replicas", "2"},
                      {"/spec/updateStrategy", "{}"},
                      {"/spec/volumeClaimTemplates/0/status", "{}"},
                      {"/spec/volumeClaimTemplates/0/metadata/creationTimestamp", "null"},
                      {"/spec/volumeClaimTemplates/0/spec/volumeMode", R"("Filesystem")"}});
  oracle.edit_live({{"/spec/replicas", "2"}, {"/spec/template/spec/containers/0/image", R"("i:2")"}});
}

TEST_CASE("Applies to a RoleBinding are predicted", "[real]") {
  NEEDS_CONTROL_PLANE();
  Oracle oracle(kinds::role_binding, R"({"roleRef":{"kind":"Role","name":"r"},
    "subjects":[{"kind":"User","name":"u"},{"kind":"ServiceAccount","name":"s","namespace":"n","apiGroup":""}]})");
  oracle.edit_intent({{"/subjects/0", ""},
                      {"/subjects/0/kind", R"("Group")"},
                      {"/subjects", "[]"},
                      {"/subjects/1/namespace", ""},
                      {"/subjects/0/apiGroup", R"("")"},
                      {"/roleRef/apiGroup", R"("rbac.authorization.k8s.io")"}});
  oracle.edit_live({{"/subjects/-", R"({"kind":"User","name":"intruder"})"}, {"/subjects", ""}});
}

TEST_CASE("Applies to a NetworkPolicy are predicted, where an empty selector means something", "[real]") {
  NEEDS_CONTROL_PLANE();
  Oracle oracle({"networking.k8s.io/v1", "NetworkPolicy"}, R"({"spec":{"podSelector":{},
    "ingress":[{"ports":[{"port":80}],"from":[{"podSelector":{"matchLabels":{"a":"b"}}}]}]}})");
  oracle.edit_intent({{"/spec/ingress/0/from/0/namespaceSelector", "{}"},
                      {"/spec/ingress/0/from/0/podSelector", "{}"},
                      {"/spec/ingress/0/ports/0/protocol", R"("TCP")"},
                      {"/spec/ingress/0/ports/0/protocol", R"("UDP")"},
                      {"/spec/podSelector/matchLabels", R"({"a":"b"})"},
                      {"/spec/podSelector/matchLabels", "{}"}});
}

TEST_CASE("Applies to a custom resource are predicted", "[real]") {
  NEEDS_CONTROL_PLANE();
  ControlPlane::shared().install_crds(flock_definition);
  Oracle oracle(flock, R"({"spec":{"paused":false,"pen":{"a":"b"},"route":["x","y"],"tags":["t","<u>"],
    "free":{"limits":{"cpu":"1000m"},"list":[{"a":1.5}],"none":{}},
    "birds":[{"name":"ann","age":0},{"name":"ann","breed":"white"}]}})");
  oracle.edit_intent({{"/spec/paused", ""},
                      {"/spec/size", "3"},
                      {"/spec/pen", "{}"},
                      {"/spec/route", "[]"},
                      {"/spec/tags", R"(["<u>","t"])"},
                      {"/spec/tags/0", ""},
                      {"/spec/tags", "[]"},
                      {"/spec/free/limits/cpu", R"("1")"},
                      {"/spec/free/list/0/b", "false"},
                      {"/spec/free/none", ""},
                      {"/spec/birds/0/breed", R"("grey")"},
                      {"/spec/birds/0/age", ""},
                      {"/spec/birds/1", ""},
                      {"/spec/birds", R"([{"name":"ann","breed":"white"},{"name":"ann","age":0}])"},
                      {"/spec", "{}"},
                      {"/status", R"({"ready":true})"}});
  oracle.edit_live({{"/spec/size", "9"},
                    {"/spec/paused", ""},
                    {"/spec/pen/c", R"("d")"},
                    {"/spec/route/-", R"("z")"},
                    {"/spec/tags/1", R"("theirs")"},
                    {"/spec/free/more", "1"},
                    {"/spec/birds/0", R"({"name":"bo"})"},
                    {"/spec/birds/1/age", "4"},
                    {"/spec/birds/0/age", "4"}});
}

TEST_CASE("After a migration, an apply removes what the old manager wrote", "[real]") {
  NEEDS_CONTROL_PLANE();
  ControlPlane::shared().install_crds(flock_definition);
  RealCluster real;
  const std::vector<std::string> old{"manager"};
  const std::string part = GENERATE("spec", "status");
  const std::string subresource = part == "status" ? part : "";
  const auto send = [&](Verb verb, const Json& body, const std::string& manager) {
    auto write = real.request(verb, flock, "a", body, manager);
    write.subresource = subresource;
    return real.write(write);
  };
  const Json intent{{part, {{"free", {{"kept", 1}}}}}};
  // The server tracks no managers for an object that was created without fields.
  real.write(real.request(Verb::create, flock, "a", {{"spec", {{"size", 1}}}}, "user"));
  const auto first = send(Verb::merge_patch, {{part, {{"free", {{"kept", 1}, {"dropped", 2}}}}}}, "manager");
  auto live = send(Verb::merge_patch, {{part, {{"free", {{"theirs", 3}}}}}}, "user");
  if (GENERATE(false, true)) live = send(Verb::apply, intent, "us");
  REQUIRE(live[part]["free"]["dropped"]);
  const Trim trim(flock, {}, {"us", "manager"});
  CHECK(needs_migration(trim.keep(live.view()), old) == subresource.empty());

  const auto migrate = [&](const Object& from) {
    return real.request(Verb::json_patch, flock, "a",
                        parse_json(migration_patch(from, old, "us", subresource).value_or("")));
  };
  CHECK(real.failure(migrate(first)).conflict());
  live = real.write(migrate(live));
  CHECK_FALSE(needs_migration(trim.keep(live.view()), old));
  CHECK_FALSE(migration_patch(live, old, "us", subresource));
  CHECK(send(Verb::apply, intent, "us")[part]["free"].text() == R"({"kept":1,"theirs":3})");
}

}  // namespace
}  // namespace troupe::test
