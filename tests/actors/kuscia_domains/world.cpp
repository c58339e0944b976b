#include "tests/actors/kuscia_domains/world.hpp"

#include <fmt/format.h>

#include <troupe/actors/kuscia/kuscia.hpp>

#include "tests/support/scenario/real.hpp"

namespace troupe::test {
namespace {

/// A scenario has no clock, but its server stamps what is created.
Time server_time(testing::TestCluster& cluster) {
  const auto probe = cluster.create(ConfigMap{.metadata = {.generate_name = "clock-"}});
  return probe.metadata.creation_timestamp.value_or(Time());
}

}  // namespace

kuscia::Options options_for_tests(std::string root_dir) {
  return {.domain_id = "master", .root_dir = std::move(root_dir), .orphan_grace = 1s};
}

World::World(Scenario& scenario, const std::vector<Json>& crds)
    : Hands(scenario.cluster(), [&scenario] { return server_time(scenario.cluster()); }),
      scenario(scenario),
      real(dynamic_cast<RealScenario*>(&scenario) != nullptr) {
  static const auto ours = kuscia::crds();
  scenario.install(crds.empty() ? ours : crds);
  scenario.watch_all_namespaces();
  if (real) clear();
  add_namespace("cross-domain");
  add_domain("master");
  start();
}

void World::clear() {
  const auto of_kuscia = [](const char* name) { return Kind{Domain::kind.api_version, name}; };
  for (const auto& kind :
       {of_kuscia("KusciaJob"), of_kuscia("KusciaTask"), of_kuscia("TaskResourceGroup"),
        KusciaDeployment::kind, AppImage::kind, ClusterDomainRoute::kind, DomainRoute::kind,
        InteropConfig::kind, Gateway::kind, DomainDataGrant::kind, DomainData::kind, Domain::kind,
        kinds::node, kinds::resource_quota, kinds::deployment}) {
    for (const auto& object : hub.list(kind, "")) remove(kind, object.key());
  }
  const auto is_left_over = [](const Object& object) {
    return object.controller()["kind"].is("Domain") || object.label(kuscia_key("controller")) ||
           object.label(kuscia_key("domain-name")) || object.label("stranger");
  };
  for (const auto& kind : {kinds::role, kinds::role_binding, kinds::cluster_role_binding,
                           kinds::service_account, kinds::service, kinds::config_map}) {
    for (const auto& object : hub.list(kind, "")) {
      if (is_left_over(object)) remove(kind, object.key());
    }
  }
  // Deleting a namespace takes seconds, so those stay, for the next Domains to adopt.
  for (const auto& space : hub.list(kinds::namespace_)) {
    if (!is_left_over(space)) continue;
    edit(kinds::namespace_, space.key(), "metadata: {labels: null}");
    offer_namespace(space.key().name);
  }
}

void World::start() { scenario.start({kuscia::make_family(options_for_tests(scenario.folder().path()))}); }

void World::admit(const Lines& names, std::string_view spec) {
  for (const auto& name : names) add_domain(name, spec);
  for (const auto& name : names) {
    EVENTUALLY(label_of(get(Domain::kind, {"", name}), "domain-auth") == "completed");
  }
}

void World::negotiate(int revision) {
  const auto is_agreed = [&] {
    const auto last = std::to_string(revision);
    while (play_gateways()) scenario.let_pass(1ms);
    return revisions("alice").ends_with(last) && revisions("bob").ends_with(last);
  };
  EVENTUALLY(is_agreed());
}

std::vector<Object> World::pods(const Key& deployment) {
  const auto selector = Selector::from_label_selector(get(kinds::deployment, deployment)["spec"]["selector"]);
  auto all = hub.list(kinds::pod, deployment.ns);
  std::erase_if(all, [&](const Object& pod) { return !selector.matches(pod.metadata()["labels"]); });
  return all;
}

void World::run_pods(const Key& deployment, int ready) {
  EVENTUALLY(get(kinds::deployment, deployment));
  const auto stored = get(kinds::deployment, deployment);
  const auto replicas = static_cast<std::size_t>(stored["spec"]["replicas"].integer().value_or(0));
  if (!real) {
    for (auto index = pods(deployment).size(); index < replicas; ++index)
      create(kinds::pod, {deployment.ns, fmt::format("{}-{}", deployment.name, index)},
             stored["spec"]["template"].text());
    edit_status(
        kinds::deployment, deployment,
        fmt::format("{{replicas: {0}, updatedReplicas: {0}, readyReplicas: {1}, availableReplicas: {1}, "
                    "unavailableReplicas: {2}, conditions: [{{type: Available, status: '{3}'}}]}}",
                    replicas, ready, replicas - ready, std::cmp_equal(ready, replicas) ? "True" : "False"));
  }
  EVENTUALLY(pods(deployment).size() == replicas);
  for (const auto& pod : pods(deployment)) {
    if (ready-- > 0)
      edit_status(kinds::pod, pod.key(),
                  "{phase: Running, conditions: [{type: Ready, status: 'True'}], containerStatuses: null}");
  }
}

void World::calm() {
  scenario.settle();
  scenario.take_writes();
}

}  // namespace troupe::test
