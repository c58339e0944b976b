#include <fmt/format.h>

#include <troupe/runtime/rbac.hpp>
#include <troupe/troupe.hpp>

#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {
namespace {

Task<Outcome> idle(Context& /*ctx*/, const Key& /*key*/) { co_return done(); }

/// Such as "team configmaps: get list", with "*" for the whole cluster.
Lines rights(const Family& family, const RunOptions& run = {}, const RbacOptions& options = {}) {
  Lines lines;
  for (const auto& role : rbac_for(family, run, options)) {
    for (const auto& rule : role.value("rules", Json::array())) {
      for (const auto& resource : rule["resources"]) {
        lines.push_back(fmt::format("{} {}: {}", role["metadata"].value("namespace", "*"),
                                    resource.get<std::string>(), fmt::join(rule["verbs"].get<Lines>(), " ")));
      }
    }
  }
  std::ranges::sort(lines);
  return lines;
}

TEST_CASE("Roles grant what is declared, in the watched namespaces, and no more") {
  const Kind policy{"example.com/v1", "Policy"};
  const Kind fish{"example.com/v1", "Fish"};
  Family family("test",
                {.foreign_kinds = {{fish, "fish", false}}, .extra_rights = {{"", {"pods/log"}, {"get"}}}});
  family.key_controller("one", policy, idle)
      .owns(kinds::config_map, {}, Writes::create | Writes::patch)
      .reads(kinds::node)
      .reads(fish, {.live = true})
      .reads(kinds::secret, {.ns = "keys"});
  CHECK(rights(family, {.watch_namespaces = {"team"}}) ==
        Lines{"* fish: get list", "* nodes: get list watch", "keys secrets: get list watch",
              "team configmaps: create get list patch watch", "team events: create patch",
              "team pods/log: get", "team policies/finalizers: update", "team policies/status: patch update",
              "team policies: get list watch", "troupe-system leases: create",
              "troupe-system leases: get update"});
  CHECK_THAT(rights(family), Catch::VectorContains<std::string>("* configmaps: create get list patch watch"));
}

TEST_CASE("Owning a kind grants no write of its status, and changing owners grants a delete") {
  const Kind policy{"example.com/v1", "Policy"};
  Family family("test", {.foreign_kinds = {{policy, "policies"}, {policy, "rules"}}});
  family.key_controller("one", idle).owns(kinds::job).writes(policy, Writes::update | Writes::owners);
  CHECK(rights(family) == Lines{"* events: create patch", "* jobs: create delete get list patch update watch",
                                "* policies: delete update", "* rules: delete update",
                                "troupe-system leases: create", "troupe-system leases: get update"});
  family.key_controller("two", idle).owns(kinds::job, {}, Writes::all);
  CHECK_THAT(rights(family), Catch::VectorContains<std::string>("* jobs/status: patch update"));
}

TEST_CASE("A shard's role has what runs there, and the hub's has what is read from it") {
  Family family("test", {.shards = kubeconfig_secrets({"fleet"})});
  family.key_controller("one", idle).on_shards().writes(kinds::pod, Writes::remove).reads_hub(kinds::service);
  CHECK(rights(family, {}, {.shard = true}) == Lines{"* pods: delete update"});
  CHECK(rights(family, {.leader_election_namespace = "fleet"}) ==
        Lines{"* events: create patch", "* namespaces: get", "* services: get list watch",
              "fleet leases: create", "fleet leases: get update", "fleet secrets: get list watch"});
}

}  // namespace
}  // namespace troupe::test
