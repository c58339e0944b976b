// What a replica finds out before it leads.
#include "tests/actors/efa/site.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// What the preflight throws; empty if it passes. No controller runs.
std::string objection(const Site& site) {
  auto& scenario = site.scenario;
  auto family = efa::make_family(site.options);
  REQUIRE(family.options().preflight);
  std::optional<std::string> verdict;
  family.options().prepare = [preflight = family.options().preflight, &verdict](
                                 Client& hub, std::function<void()>) -> Task<Family> {
    const auto fit = co_await attempt(preflight(hub));
    verdict = fit ? "" : fit.error().what();
    co_return Family("efa");
  };
  scenario.start({family});
  EVENTUALLY(verdict);
  scenario.stop();
  return *verdict;
}

}  // namespace

SIMULATED_SCENARIO("A standby objects to an operator's namespace that is missing, where it can tell") {
  Site site(scenario);
  site.options.operator_namespace = "misspelt";
  CHECK(objection(site) == "");

  for (const auto& ns : Lines{"default", operator_ns})
    site.cluster.create(manifest(kinds::config_map, {ns, "kube-root-ca.crt"}));
  CHECK_THAT(objection(site), Catch::Contains("no namespace misspelt"));
  site.options.operator_namespace = operator_ns;
  CHECK(objection(site) == "");
}
