// A local Domain's status: its nodes and its deploy tokens.
#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/actors/kuscia/domains/deploy_tokens.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/objects/status_condition.hpp>

namespace troupe::kuscia {
namespace {

// Each node's heartbeat would otherwise rewrite the list of all of them.
constexpr auto heartbeat_batch = 10s;

struct LastWrite {
  std::optional<Time> at;
};

DomainNode summarise(const Object& node) {
  DomainNode summary;
  if (const auto condition = status_condition(node["status"], "Ready")) {
    summary = decode<DomainNode>(condition);  // For its two times.
    summary.status = condition["status"].is("True") ? "Ready" : "NotReady";
  }
  summary.name = node.name();
  summary.version = node["status"]["nodeInfo"]["kubeletVersion"].string();
  return summary;
}

bool same_but_for_heartbeats(const DomainStatus& left, const DomainStatus& right) {
  const auto timeless = [](DomainNode node) {
    node.last_heartbeat_time.reset();
    return node;
  };
  return left.deploy_token_statuses == right.deploy_token_statuses &&
         std::ranges::equal(left.node_statuses, right.node_statuses, {}, timeless, timeless);
}

Task<Outcome> report(Context& ctx, const Domain& domain, const std::string& home) {
  if (!is_dns_label(domain.metadata.name)) co_return done();
  const auto space = ctx.get(kinds::namespace_, domain.metadata.name);
  if (domain.is_partner() || (space && !is_domains(*space, home))) {
    // No node may enrol with a token from before.
    if (!domain.status.deploy_token_statuses.empty()) co_await ctx.set_status(domain, DomainStatus());
    co_return done();
  }
  if (!space) co_return done();
  DomainStatus status{.deploy_token_statuses =
                          next_deploy_tokens(domain.status.deploy_token_statuses, ctx.now())};
  for (const auto& node :
       ctx.list(kinds::node, {Selector::matching({{label::node_namespace, domain.metadata.name}})}))
    status.node_statuses.push_back(summarise(node));

  Deadlines deadlines(ctx.now());
  auto& last_write = ctx.state<LastWrite>();
  if (same_but_for_heartbeats(status, domain.status) &&
      (status.node_statuses == domain.status.node_statuses ||
       !deadlines.passed(last_write.at, heartbeat_batch))) {
    co_return deadlines.outcome();
  }
  co_await ctx.set_status(domain, status);
  last_write.at = ctx.now();
  co_return done();
}

}  // namespace

void add_domain_status_controller(Family& family, const Options& options) {
  const auto reconcile = [home = options.domain_id](Context& ctx, const Domain& domain) {
    return report(ctx, domain, home);
  };
  family.controller<Domain>("domain-status-controller", reconcile)
      .reads(kinds::namespace_, views::labels_only)
      .reads(kinds::node, {.selector = label::node_namespace,
                           .projection = {"status.conditions", "status.nodeInfo.kubeletVersion"}});
}

}  // namespace troupe::kuscia
