#include <fmt/format.h>

#include <troupe/actors/kuscia/routes/kinds.hpp>
#include <troupe/actors/kuscia/tasks/node_loads.hpp>
#include <troupe/actors/kuscia/tasks/prechecks.hpp>
#include <troupe/k8s/objects/status_condition.hpp>

namespace troupe::kuscia {
namespace {

Task<> check_route(const Attempt& reads, std::string from, std::string to,
                   std::vector<std::string>& failures) {
  const auto route = co_await reads.get(ClusterDomainRoute::kind, from + "-" + to);
  if (!route) co_return;
  const auto ready = status_condition((*route)["status"], "Ready");
  if (ready && !ready["status"].is("True"))
    failures.push_back(fmt::format("cdr-check {} to {} failed with {}", from, to, ready["reason"].string()));
}

}  // namespace

Task<> run_prechecks(Context& ctx, const Attempt& reads, const TaskPlan& plan) {
  if (std::ranges::none_of(plan, &PartyPlan::is_own)) co_return;
  std::vector<std::string> failures;
  std::set<std::string> domains;
  for (const auto& party : plan) {
    domains.insert(party.source.domain_ID);
    if (party.is_own && !co_await has_room(ctx, reads, party))
      failures.push_back("resource-check no node status available for domain " + party.source.domain_ID);
  }
  for (const auto& from : domains) {
    for (const auto& to : domains) {
      if (from != to) co_await check_route(reads, from, to, failures);
    }
  }
  if (!failures.empty()) throw Error(fmt::format("{}", fmt::join(failures, "; ")));
}

void add_prechecks(Family& family, Controller& user) {
  user.reads(ClusterDomainRoute::kind, {.projection = {"status.conditions"}});
  add_node_loads(family, user);
}

}  // namespace troupe::kuscia
