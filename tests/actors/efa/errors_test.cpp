// Refusals, bad specs, missing APIs, and when a pass is tried again.
#include "tests/actors/efa/site.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;
using Catch::StartsWith;

namespace {

/// Starts the manager, and keeps the seconds between the passes that its timers started.
std::shared_ptr<std::vector<long>> start_timing(const Site& site) {
  const auto gaps = std::make_shared<std::vector<long>>();
  auto family = efa::make_family(site.options);
  family.options().on_pass = [gaps, last = std::make_shared<MicroTime>()](const PassRecord& pass) {
    const auto gap =
        std::chrono::round<std::chrono::seconds>(pass.started - std::exchange(*last, pass.started));
    if (pass.cause.type() == CauseType::requeue || pass.cause.type() == CauseType::retry)
      gaps->push_back(gap.count());
  };
  site.scenario.start({family});
  return gaps;
}

}  // namespace

SLOW_CLUSTER_SCENARIO("A refused DaemonSet gives a steady Error and few retries, until it is allowed") {
  const Site site(scenario);
  scenario.deny({.kind = kinds::daemon_set, .verb = "create", .message = "no privileged pods here"});
  site.add_usual_nodes();
  site.add_driver(efa_kind);
  site.start();
  EVENTUALLY(site.condition(efa_kind) == "Error");
  CHECK_THAT(site.description(efa_kind),
             StartsWith("Failed to create resources, err=") && Contains("no privileged pods here"));
  const auto failed = site.driver(efa_kind);
  scenario.let_pass(10s);
  CHECK(site.driver(efa_kind).resource_version() == failed.resource_version());
  const auto tries =
      std::ranges::count(site.take_child_writes(), "create DaemonSet ocp-efa-device-plugin (403)");
  CHECK((tries > 1 && tries < 15));

  scenario.allow_all();
  WITHIN(10s, site.condition(efa_kind) == "Ready");
}

CLUSTER_SCENARIO(
    "A missing namespace is an Error until it is made, and a version with a space writes no child") {
  const Site site(scenario);
  const auto late = scenario.ns() + "-kmm";
  site.add_usual_nodes();
  site.add_driver(gdrdrv_kind, "ocp", "spec: {gdrdrvVer: 2.4 && reboot}");
  site.start();
  EVENTUALLY(site.condition(gdrdrv_kind) == "Error");
  CHECK_THAT(site.description(gdrdrv_kind), Contains(R"(spec.gdrdrvVer: "2.4 && reboot" is not a version)"));
  CHECK(site.take_child_writes().empty());

  site.add_driver(efa_kind, "ocp", "spec: {kmmNamespace: " + late + "}");
  EVENTUALLY(site.condition(efa_kind) == "Error");
  CHECK_THAT(site.description(efa_kind), Contains(late) && Contains("not found"));
  site.add_namespace(late);
  site.edit_spec(gdrdrv_kind, "{gdrdrvVer: '2.4'}");
  EVENTUALLY(site.both_ready());
}

SIMULATED_SCENARIO("Every bad value is named in the status, and changes no child") {
  const Site site(scenario);
  site.converge();
  const auto good = site.field(efa_kind, {.name = "ocp"}, "/spec");
  const std::string too_long(250, 'a');
  for (const auto& [edit, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{kmmNamespace: Not/Here}", R"(spec.kmmNamespace: "Not/Here" is not)"},
           {"{awsEfaInstallerVer: -rf}", "spec.awsEfaInstallerVer"},
           {R"({awsEfaInstallerVer: "1\nRUN id"})", R"("1\nRUN id")"},
           {"{awsEfaInstallerVer: $(id)}", "spec.awsEfaInstallerVer"},
           {"{devicePluginServiceAccount: 'a:b'}", "spec.devicePluginServiceAccount"},
           {"{devicePluginServiceAccount: " + too_long + "}", "short enough"},
           {"{efaDevicePluginImage: 'image '}", "spec.efaDevicePluginImage"},
           {"{nodeSelector: {'a b': c}}", "the key of a label"},
           {"{nodeSelector: {a: 'b,c'}}", "the value of a label"},
           {"{imagePullSecrets: [Secret]}", "spec.imagePullSecrets"}}) {
    INFO(edit);
    site.edit_spec(efa_kind, edit);
    EVENTUALLY(site.condition(efa_kind) == "Error");
    CHECK_THAT(site.description(efa_kind), Contains(cause));
    site.cluster.patch(efa_kind, {.name = "ocp"},
                       {{"spec", merge_patch_between(site.field(efa_kind, {.name = "ocp"}, "/spec"), good)}});
    site.await_applied(efa_kind);
  }
  CHECK(site.take_child_writes().empty());
}

SIMULATED_SCENARIO("A name too long for a label is an Error, and can still be deleted") {
  const Site site(scenario);
  site.add_usual_nodes();
  site.start();
  for (const auto& [kind, limit] : {std::pair(efa_kind, 45U), std::pair(gdrdrv_kind, 42U)}) {
    for (const auto length : {limit, limit + 1, 253U}) {
      const std::string name(length, 'n');
      site.add_driver(kind, name);
      scenario.settle();
      CHECK_THAT(site.description(kind, name),
                 Contains(length == limit ? "Ready" : fmt::format("at most {} characters", limit)));
      CHECK(site.children().empty() == (length > limit));
      site.cluster.remove(kind, {.name = name});
      EVENTUALLY(!site.driver(kind, name));
    }
  }
}

CLUSTER_SCENARIO("On plain Kubernetes there is no SCC, and the rule is the community's") {
  const Site site(scenario, crds_with({module_kind, community_rule_kind}));
  site.converge();
  site.add_node("another", with_efa("5.14"));
  EVENTUALLY(site.tags(efa_module).size() == 2);
  CHECK(site.children().size() == 7);
  CHECK(site.cluster.get(community_rule_kind, {.name = "ocp"}));
  CHECK(count_of("has no SecurityContextConstraints", scenario.logs()) == 2);

  for (const auto& kind : {efa_kind, gdrdrv_kind}) site.cluster.remove(kind, {.name = "ocp"});
  EVENTUALLY((!site.driver(efa_kind) && !site.driver(gdrdrv_kind)));
  CHECK(site.children().empty());
}

CLUSTER_SCENARIO("Without KMM the drivers are in Error, and become Ready when it is installed") {
  const Site site(scenario, crds_with({scc_kind, openshift_rule_kind}));
  site.add_usual_nodes();
  site.start();
  for (const auto& kind : {efa_kind, gdrdrv_kind}) {
    site.add_driver(kind);
    EVENTUALLY(site.condition(kind) == "Error");
    CHECK_THAT(site.description(kind), Contains("does not serve Module"));
  }
  scenario.settle();  // Fails unless the family is running.
  CHECK(site.children().empty());

  scenario.install({stand_in_for(module_kind)});
  WITHIN(30s, site.both_ready());
  CHECK(site.tags(efa_module) == Lines{"linux-4.18"});
}

SIMULATED_SCENARIO("APIs that come hours later are used within 30 s, and the rule is never in both groups") {
  const Site site(scenario, crds_with({module_kind}));
  site.add_usual_nodes();
  site.add_driver(efa_kind);
  site.add_driver(gdrdrv_kind);
  site.start();
  scenario.let_pass(2h);
  CHECK_THAT(site.description(efa_kind), Contains("does not serve NodeFeatureRule"));
  CHECK(site.condition(gdrdrv_kind) == "Ready");
  for (const auto& child : site.children()) CHECK_THAT(child, Contains("gdrdrv"));

  scenario.install({stand_in_for(community_rule_kind), stand_in_for(scc_kind)});
  WITHIN(31s, (site.both_ready() && site.cluster.list(scc_kind).size() == 2));
  scenario.install({stand_in_for(openshift_rule_kind)});
  scenario.let_pass(1min);
  CHECK(site.cluster.list(openshift_rule_kind, "").empty());
}

SIMULATED_SCENARIO("Where both groups are served the rule is OpenShift's") {
  const Site site(scenario, crds_with({module_kind, scc_kind, openshift_rule_kind, community_rule_kind}));
  site.converge();
  CHECK(site.children() == efa_children() + gdrdrv_children());
}

SIMULATED_SCENARIO("A driver can be deleted after the other operators have been removed") {
  const Site site(scenario);
  site.converge();
  for (const auto& kind : openshift_kinds) scenario.uninstall(stand_in_for(kind));
  site.cluster.remove(efa_kind, {.name = "ocp"});
  EVENTUALLY(!site.driver(efa_kind));
}

SIMULATED_SCENARIO("Waits grow by a second up to a minute, and start again after a pass that does not wait") {
  const Site site(scenario);
  site.add_node("new", unscanned("4.18"));
  site.add_driver(efa_kind);
  const auto gaps = start_timing(site);
  scenario.let_pass(1h);
  REQUIRE(gaps->size() > 70);
  for (std::size_t i = 0; i < gaps->size(); ++i)
    REQUIRE((*gaps)[i] == std::min(static_cast<long>(i) + 1, 60L));

  site.cluster.remove(kinds::node, {.name = "new"});
  EVENTUALLY(site.condition(efa_kind) == "Ready");
  gaps->clear();
  site.add_node("new", unscanned("4.18"));
  scenario.let_pass(7s);
  CHECK(*gaps == std::vector<long>{1, 2, 3});
}

SIMULATED_SCENARIO("Retries after an error double from a second to a minute") {
  const Site site(scenario);
  scenario.deny({.kind = kinds::daemon_set, .verb = "create"});
  site.add_driver(efa_kind);
  const auto gaps = start_timing(site);
  scenario.let_pass(4min);
  CHECK(*gaps == std::vector<long>{1, 2, 4, 8, 16, 32, 60, 60});
  scenario.allow_all();
  WITHIN(60s, site.condition(efa_kind) == "Ready");
}
