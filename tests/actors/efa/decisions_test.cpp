// The parts that need no cluster.
#include <troupe/actors/efa/manifests.hpp>
#include <troupe/actors/efa/reconciler.hpp>
#include <troupe/actors/efa/settings.hpp>

#include "tests/actors/efa/site.hpp"
#include "tests/support/process.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const efa::Options defaults;

efa::Driver driver(const efa::Profile& profile, const std::string& name = "ocp") {
  return {profile, defaults, Object::from(manifest(profile.kind, {.name = name}))};
}

Lines patterns_after_adding(std::string_view mappings, const efa::Kernels& kernels) {
  Json module;
  const Json::json_pointer path("/spec/moduleLoader/container/kernelMappings");
  module[path] = parse_yaml(mappings);
  efa::add_mappings(module, driver(efa::efa_profile()), "", kernels);
  Lines patterns;
  for (const auto& mapping : module[path]) patterns.push_back(mapping.value("regexp", "none"));
  return patterns;
}

std::string replaced(std::string text, std::string_view part, std::string_view with) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + with.size()))
    text.replace(at, part.size(), with);
  return text;
}

struct Launch {
  explicit Launch(Lines arguments, StringMap environment = {}) {
    Settings settings;
    run.declare(settings);
    const efa::Configuration configuration(settings);
    settings.parse(
        {.program = "troupe", .arguments = std::move(arguments), .environment = std::move(environment)});
    options = configuration.resolve();
  }

  RunOptions run;
  efa::Options options;
};

}  // namespace

TEST_CASE("Kernel 6.12 is mapped before 6.1, whose pattern also matches it") {
  const std::string old = R"(^6\.1.*\.x86_64$)";
  CHECK(patterns_after_adding("[{regexp: '" + old + "'}]", {{6, 1}, {6, 2}, {6, 12}, {5, 14}}) ==
        Lines{R"(^6\.12.*\.x86_64$)", R"(^6\.2.*\.x86_64$)", old, R"(^5\.14.*\.x86_64$)"});
}

TEST_CASE("Mappings written by hand keep their places") {
  CHECK(
      patterns_after_adding(
          R"([{literal: 4.18.0}, {regexp: '.'}, {regexp: '^4\.18\.0.*'}, {regexp: '^99999999999\.1.*\.x86_64$'}])",
          {{5, 14}}) ==
      Lines{"none", ".", R"(^4\.18\.0.*)", R"(^99999999999\.1.*\.x86_64$)", R"(^5\.14.*\.x86_64$)"});
}

TEST_CASE("A Module has its full name for as long as KMM allows it") {
  const std::string fits(23, 'n');
  CHECK(driver(efa::efa_profile(), fits).module("").front().name == fits + "-efa");
  CHECK(driver(efa::efa_profile(), fits + "n").module("").front().name == "efa");
}

TEST_CASE("The GPU driver is read back from each name that has one, and from no other") {
  const auto gdrdrv = driver(efa::gdrdrv_profile(), "r2-1.0");
  for (const std::string version : {"535.104.05", "550.120"}) {
    for (const auto& key : gdrdrv.module(version)) CHECK(gdrdrv.gpu_driver_in(key.name) == version);
    CHECK(gdrdrv.gpu_driver_in(gdrdrv.dockerfile(version).name) == version);
  }
  for (const auto* name :
       {"", "5", "1-2", "gdrdrv", "gdrdrv-535", "copy-535.104.05", "gdrdrv-535-104-05-old"})
    CHECK(!gdrdrv.gpu_driver_in(name));
  CHECK(driver(efa::efa_profile()).gpu_driver_in("efa") == "");
  CHECK(!driver(efa::efa_profile()).gpu_driver_in("ocp-efa-copy"));
}

TEST_CASE("The holder of the finalizer is active, and otherwise the oldest, and then the first by name") {
  const auto make = [](const std::string& name, int year, std::string_view more = "{}") {
    auto object = manifest(efa_kind, {.name = name}, more);
    object["metadata"]["creationTimestamp"] = fmt::format("{}-01-01T00:00:00Z", year);
    return Object::from(object);
  };
  const auto newcomer = make("m", 2020);
  const auto rival = [&](std::vector<Object> others) {
    others.push_back(newcomer);
    return std::string(efa::active_rival(newcomer, others).name());
  };
  const auto holder = make("holder", 2030, "metadata: {finalizers: [" + efa::finalizer + "]}");
  CHECK(rival({make("a", 2021), make("z", 2020)}).empty());
  CHECK(rival({make("a", 2020)}) == "a");
  CHECK(rival({make("a", 2020), make("z", 2019)}) == "z");
  CHECK(rival({make("a", 2019), holder}) == "holder");
  CHECK(rival({make("a", 2019, "status: {condition: Ignored}")}).empty());
  CHECK(rival({make("a", 2019, "metadata: {deletionTimestamp: '2021-01-01T00:00:00Z'}")}).empty());
}

TEST_CASE("The image's modprobe looks in /opt only after a removal has failed") {
  const std::string dockerfile = efa::make_dockerfile(driver(efa::efa_profile()), "")["data"]["dockerfile"];
  const TempDir folder;
  const auto wrapper = (folder.path() / "wrapper").string();
  auto step = dockerfile.substr(dockerfile.rfind("RUN ") + 4);
  step = replaced(replaced(step, "/usr/local/sbin/modprobe", wrapper), "/sbin/modprobe",
                  "sh " + (folder.path() / "real").string());
  folder.write("real", R"(echo "$*"; case "$*" in -r|efa|"-r ours") exit 3; esac)");
  REQUIRE(test::run({"sh", "-c", step}).status == 0);

  const auto calls = [&](Lines arguments) {
    arguments.insert(arguments.begin(), wrapper);
    const auto finished = test::run(arguments);
    return fmt::format("{}{}", finished.output, finished.status);
  };
  CHECK(calls({"-r", "ours"}) == "-r ours\n-d /opt -r ours\n0");
  CHECK(calls({"-r", "in-tree"}) == "-r in-tree\n0");
  CHECK(calls({"-r"}) == "-r\n3");
  CHECK(calls({"efa"}) == "efa\n3");
}

TEST_CASE("The original's command line, variable and Lease work as they are") {
  const Launch launch({"--health-probe-bind-address=:8081", "--metrics-bind-address=127.0.0.1:8080",
                       "--leader-elect", "--zap-devel", "--zap-encoder=json", "-zap-log-level", "2",
                       "--zap-stacktrace-level=panic", "--zap-time-encoding=iso8601"},
                      {{"OPERATOR_NAMESPACE", "mine"}});
  CHECK(launch.options.operator_namespace == "mine");
  CHECK(launch.run.leader_elect);
  CHECK(launch.run.log_level == "debug");
  CHECK(launch.run.log_format == "json");
  CHECK(efa::make_family(launch.options).options().lease_name == "404c0370.fms.io");
  CHECK(Launch({"--zap-log-level=panic"}).run.log_level == "error");
  CHECK(Launch({"--zap-encoder=console"}).run.log_format == "text");
  CHECK(Launch(Lines()).options.operator_namespace == "ocp-efa");
  CHECK(Launch({}, {{"OPERATOR_NAMESPACE", ""}}).options.operator_namespace == "ocp-efa");
}

TEST_CASE("EFA's own flags are read, and a wrong one is named") {
  const Launch launch(
      {"--efa-pci-ids=efa0,efa1", "--efa-image-prefix=localhost:5000/kmm/", "--efa-exact-image-tags"});
  CHECK(launch.options.pci_ids == Lines{"efa0", "efa1"});
  CHECK(launch.options.image_prefix == "localhost:5000/kmm");
  CHECK(launch.options.exact_image_tags);
  for (const std::string& wrong :
       {"--efa-pci-ids=0xefa1", "--efa-pci-ids=EFA1",
        "--efa-pci-ids=", "--efa-image-prefix=", "--efa-image-prefix=https://example.com",
        "--efa-image-prefix=a b", "--zap-log-level=loud", "--operator-namespace=a.b"}) {
    CHECK_THROWS_WITH(Launch(Lines{wrong}), Contains(wrong.substr(0, wrong.find('='))));
  }
}
