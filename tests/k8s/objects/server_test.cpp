// Checks the values of this folder against a real API server and kubectl.

#include <catch2/catch.hpp>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/builtin.hpp>

#include "tests/base/random_json.hpp"
#include "tests/base/tricky_yaml.hpp"
#include "tests/k8s/objects/gadget.hpp"
#include "tests/support/control_plane.hpp"
#include "tests/support/process.hpp"

namespace gadgets {
namespace {

using Catch::Contains;
using test::ControlPlane;

std::string kubectl(const std::vector<std::string>& arguments, std::string_view input = {}) {
  const auto finished = ControlPlane::shared().kubectl(arguments, input);
  INFO(finished.errors);
  REQUIRE(finished.status == 0);
  return finished.output;
}

std::string namespace_for_gadgets() {
  ControlPlane::shared().install_crds(to_yaml(crd_for<Gadget, OldGadget>()));
  return ControlPlane::shared().new_namespace();
}

std::string gadget_with(std::string_view spec) {
  Json gadget = to_tree(Gadget{.metadata = {.name = "g"}});
  gadget["spec"] = parse_yaml(spec);
  return to_text(gadget);
}

TEST_CASE("a server stores every type of a generated CRD and fills in its defaults", "[real]") {
  NEEDS_CONTROL_PLANE();
  Gadget gadget{.metadata = {.name = "g", .ns = namespace_for_gadgets()},
                .spec = {.image = "i",
                         .ratio = 0.5,
                         .default_ = true,
                         .storage_class = "s",
                         .tier = "gold",
                         .tags = {"a"},
                         .ports = {{.name = "p", .number = 80}},
                         .env = {{"a", "10.0.0.1"}},
                         .range = Range{.low = 1, .high = 2},
                         .memory = Quantity::parse("1Gi"),
                         .target = 80,
                         .not_before = Time(1s),
                         .renewed = MicroTime(1us),
                         .share = Percent{5},
                         .blob = {"\xFF"},
                         .free_form = parse_yaml("[{any: 1}]")}};
  Json sent = to_tree(gadget);
  sent["spec"]["pruned"] = 1;
  sent["spec"]["extension"]["kept"] = 1;
  const auto stored =
      Object::parse(kubectl({"create", "--validate=false", "-o", "json", "-f", "-"}, to_text(sent)));

  gadget.spec.replicas = 3;
  gadget.spec.mode = Mode::auto_;
  gadget.spec.timeout = 90s;
  CHECK(encode(decode<Gadget>(stored).spec) == encode(gadget.spec));
  CHECK_FALSE(stored["spec"]["pruned"]);
  CHECK(stored["spec"]["extension"]["kept"]);

  const auto changed =
      ControlPlane::shared().kubectl({"-n", gadget.metadata.ns, "patch", "gadget", "g", "--type=merge", "-p",
                                      R"({"spec":{"storage-class":"t"}})"});
  CHECK_THAT(changed.errors, Contains("is immutable"));
}

TEST_CASE("a server enforces every rule of a generated CRD", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto ns = namespace_for_gadgets();
  const auto refuses = [&](std::string_view spec, const std::vector<std::string>& causes) {
    const auto errors =
        ControlPlane::shared().kubectl({"-n", ns, "create", "-f", "-"}, gadget_with(spec)).errors;
    for (const auto& cause : causes) CHECK_THAT(errors, Contains(cause));
  };
  refuses("{replicas: -1, ratio: 0, tags: []}",
          {"spec.image: Required", "replicas in body should be greater than or equal to 0",
           "ratio in body should be greater than 0", "tags in body should have at least 1"});
  refuses(
      "{image: '', replicas: 11, ratio: 1, mode: slow, tier: tin, tags: [a, b, c, toolong]}",
      {"image in body should be at least 1", "less than or equal to 10", "less than 1\n",
       "spec.mode: Unsupported", "spec.tier: Unsupported", "spec.tags: Too many", "spec.tags[3]: Too long"});
  refuses(
      "{image: UPPER, memory: 1K, timeout: 1d, share: half, blob: '?', notBefore: noon, target: true, env: "
      "{a: x}}",
      {"spec.image in body should match", "spec.memory in body should match",
       "spec.timeout in body should match", "spec.share in body should match", "type byte", "type date-time",
       "spec.target", "type ipv4"});
  refuses("{image: i, env: {a: 1.1.1.1, b: 1.1.1.1, c: 1.1.1.1}, ports: [{number: 65536}]}",
          {"spec.env: Too many", "ports[0].name: Required", "less than or equal to 65535"});
  refuses("{image: i, tags: [a, a], ports: [{name: p}, {name: p}]}",
          {"spec.tags[1]: Duplicate", "spec.ports[1]: Duplicate"});
  refuses("{image: i, range: {low: 2, high: 1}}", {"low is above high"});
}

TEST_CASE("a generated CRD serves its names, columns, subresources and versions", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto ns = namespace_for_gadgets();
  kubectl({"-n", ns, "create", "-f", "-"}, gadget_with("{image: busybox}"));
  kubectl({"-n", ns, "scale", "gadget/g", "--replicas=7"});
  CHECK_THAT(kubectl({"-n", ns, "get", "gd"}),
             Contains("IMAGE") && Contains("busybox") && !Contains("WANTED"));
  CHECK_THAT(kubectl({"-n", ns, "get", "toys", "-o", "wide"}), Contains("WANTED") && Contains(" 7"));

  // Conditions are keyed by type, so two managers each keep their own.
  Object stored;
  for (const char* type : {"Ready", "Synced"}) {
    Gadget gadget{.metadata = {.name = "g", .ns = ns}};
    set_condition(
        gadget.status.conditions,
        {.type = type, .reason = "Testing", .message = type[0] == 'R' ? std::string(40'000, 'm') : ""},
        Time(1s));
    stored = Object::parse(kubectl(
        {"apply", "--server-side", "--subresource=status", "--field-manager", type, "-o", "json", "-f", "-"},
        encode(gadget)));
  }
  CHECK(decode<Gadget>(stored).status.conditions.size() == 2);

  const auto get = [&](const std::string& version) {
    return ControlPlane::shared().kubectl(
        {"get", "--raw", "/apis/test.example.com/" + version + "/namespaces/" + ns + "/gadgets/g"});
  };
  CHECK_THAT(get("v1").errors, Contains("gadgets have moved to v2"));
  CHECK_THAT(get("v2beta1").output, Contains("busybox"));
  CHECK_THAT(get("v2alpha1").errors, Contains("NotFound"));
  const auto crd = parse_json(kubectl({"get", "crd", "gadgets.test.example.com", "-o", "json"}));
  CHECK(crd["status"]["storedVersions"] == Json::array({"v2"}));
  CHECK(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["image"]
           ["description"] == "What it runs.");
}

Json as_kubectl_reads(std::string_view yaml) {
  std::string manifest = "apiVersion: example.com/v1\nkind: Any\nmetadata: {name: a}\nvalue:\n";
  for (const auto line : split(yaml, '\n')) manifest += "  " + std::string(line) + "\n";
  return Json::parse(kubectl({"label", "--local", "-o", "json", "-f", "-", "a=b"}, manifest))["value"];
}

TEST_CASE("kubectl and Troupe read the same YAML alike", "[real]") {
  NEEDS_CONTROL_PLANE();
  for (const auto& [yaml, json] : test::tricky_yaml) CHECK(as_kubectl_reads(yaml) == parse_yaml(yaml));

  test::RandomJson random(8);
  Json values = Json::array({{{std::string(2000, 'k'), 1}}});
  while (values.size() < 300) values.push_back(random.value());
  const Json read = as_kubectl_reads(to_yaml(values));
  for (std::size_t index = 0; index < values.size(); ++index) CHECK(read.at(index) == values[index]);
}

std::vector<std::string> as_server_prints(const std::vector<std::string>& quantities) {
  Json pod = parse_yaml(
      "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}");
  for (Json& volumes = pod["spec"]["volumes"]; const auto& quantity : quantities) {
    volumes.push_back(
        {{"name", "v" + std::to_string(volumes.size())}, {"emptyDir", {{"sizeLimit", quantity}}}});
  }
  const auto stored =
      Object::parse(kubectl({"create", "--dry-run=server", "-o", "json", "-f", "-"}, to_text(pod)));
  std::vector<std::string> printed;
  for (const JsonView volume : stored["spec"]["volumes"].elements())
    printed.push_back(volume["emptyDir"]["sizeLimit"].string());
  return printed;
}

TEST_CASE("quantities print as the server prints them", "[real]") {
  NEEDS_CONTROL_PLANE();
  std::vector<std::string> written;
  std::vector<std::string> ours;
  for (const char* number : {"0", "1", "0.5", "1.5", ".0001", "12", "1000", "1024", "1536", "0.9765625",
                             "1.0000000001", "123456789"}) {
    for (const char* suffix : {"", "n", "m", "k", "G", "Ki", "Gi", "Ei", "e6", "e-3"}) {
      written.push_back(std::string(number) + suffix);
      ours.push_back(Quantity::parse(written.back()).str());
    }
  }
  CHECK(as_server_prints(written) == ours);
  // The server also lets a few odd spellings stand, such as "2." and "1.5e4". It never changes ours.
  for (const char* odd : {"2.", "1.5e4", "1.5e-2"}) ours.push_back(Quantity::parse(odd).str());
  CHECK(as_server_prints(ours) == ours);
}

/// Sends standard input as the body of an apply, byte for byte; kubectl would write it anew.
constexpr const char* raw_apply = R"(
import http.client, ssl, sys
server, ca, token, path = sys.argv[1:]
link = http.client.HTTPSConnection(server.removeprefix("https://"), context=ssl.create_default_context(cafile=ca))
headers = {"Authorization": "Bearer " + token, "Content-Type": "application/apply-patch+yaml"}
link.request("PATCH", path + "?fieldManager=test", sys.stdin.buffer.read(), headers)
sys.stdout.buffer.write(link.getresponse().read())
)";

TEST_CASE("awkward characters survive a server-side apply", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto& cluster = ControlPlane::shared();
  ConfigMap map{.metadata = {.name = "awkward", .ns = cluster.new_namespace()},
                .binary_data = {{"bytes", {"\xFF\xFE"}}}};
  test::RandomJson random(9);
  while (map.data.size() < 500) map.data.emplace("k" + std::to_string(map.data.size()), random.string());

  const auto path = "/api/v1/namespaces/" + map.metadata.ns + "/configmaps/awkward";
  for (const auto& body : {encode(map), to_text(to_tree(map))}) {
    const auto reply = test::run(
        {"python3", "-c", raw_apply, cluster.server(), cluster.ca_file(), cluster.token(), path}, body);
    INFO(reply.errors << reply.output.substr(0, 500));
    REQUIRE(reply.status == 0);
    const auto stored = decode<ConfigMap>(Object::parse(reply.output));
    CHECK(stored.data == map.data);
    CHECK(stored.binary_data == map.binary_data);
  }
}

}  // namespace
}  // namespace gadgets
