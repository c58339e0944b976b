#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/deployments/former_parties.hpp>
#include <troupe/actors/kuscia/deployments/plan.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::kuscia {
namespace {

/// Empty if it may stay.
std::string reason_to_remove(Context& ctx, const KusciaDeployment& kd, const Object& object,
                             const std::set<std::string>& members) {
  const std::string ns(object.ns());
  const auto is_its = [&](const DeploymentParty& party) {
    return party.domain_ID == ns &&
           object.label(label::deployment_name) == deployment_name(kd.metadata.name, party);
  };
  if (std::ranges::none_of(kd.spec.parties, is_its)) return "its party has left the KusciaDeployment";
  if (!members.contains(ns)) return "its Domain was deleted, or its namespace is not Kuscia's";
  const auto domain = ctx.get<Domain>(ns);
  return domain && domain->is_partner() ? "its Domain is now a partner" : "";
}

std::string access_of(const Object& service) {
  return service.metadata()["annotations"][annotation::access_domain].string();
}

/// What runs in the domain, or lets it in.
std::vector<Object> given_to(const std::string& domain, std::vector<Object> objects) {
  std::erase_if(objects, [&](const Object& object) {
    return object.ns() != domain && only_among(access_of(object), ',', {domain}).empty();
  });
  return objects;
}

}  // namespace

Task<KusciaDeployment> remove_former_parties(Context& ctx, KusciaDeployment kd, std::vector<Object> objects,
                                             const Options& options, Deadlines& deadlines) {
  std::set<std::string> domains;
  for (const auto& party : kd.spec.parties) domains.insert(party.domain_ID);
  std::set<std::string> members;
  for (const auto& domain : domains) {
    if (!co_await is_revoked(ctx, domain, given_to(domain, objects), options, deadlines))
      members.insert(domain);
  }
  for (const auto& object : objects) {
    if (const auto reason = reason_to_remove(ctx, kd, object, members); !reason.empty()) {
      co_await ctx.remove(object, {.reason = reason});
    } else if (object.kind() == kinds::service && !access_of(object).empty()) {
      auto left = only_among(access_of(object), ',', members);
      // An empty list would let every domain in.
      if (left.empty()) left = object.ns();
      co_await set_access(ctx, object, left);
    }
  }

  auto& annotations = kd.metadata.annotations;
  const auto named = value_of(annotations, annotation::kuscia_parties);
  const auto left = only_among(named, '_', domains);
  if (left == named || value_of(annotations, annotation::self_as_initiator) != "true") co_return kd;
  annotations[annotation::kuscia_parties] = left;
  if (left.empty()) annotations.erase(annotation::kuscia_parties);
  co_return co_await ctx.update(kd);
}

Task<> set_access(Context& ctx, Object service, std::string domains) {
  const auto stored = access_of(service);
  // The original lists them in random order.
  if (std::ranges::is_permutation(split(stored, ','), split(domains, ','))) co_return;
  Json changes;
  changes["metadata"]["annotations"][annotation::access_domain] = domains;
  co_await ctx.patch(service, changes);
}

}  // namespace troupe::kuscia
