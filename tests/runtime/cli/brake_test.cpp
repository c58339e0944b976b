// What an operator sees of the brake, from Nexus on the sandbox.
#include <fmt/format.h>

#include <troupe/k8s/objects/builtin.hpp>

#include "tests/runtime/cli/api.hpp"

namespace troupe::test {
namespace {

const Kind workgroup{"science.sneaksanddata.com/v1", "NexusAlgorithmWorkgroup"};

/// The shard has two of the hub's copies, whose originals are gone.
struct Orphaned {
  Orphaned() {
    install_crds(hub, "nexus");
    install_crds(shard, "nexus");
    shards.write("eu.kubeconfig", read_file(sandbox.kubeconfig(2)));
    for (const auto* name : {"one", "two"}) {
      shard.apply(fmt::format(R"(
apiVersion: science.sneaksanddata.com/v1
kind: NexusAlgorithmWorkgroup
metadata:
  name: {}
  annotations: {{troupe.internal/hub: "default/{}@1"}}
  labels:
    science.sneaksanddata.com/controller-app: nexus-configuration-controller
    science.sneaksanddata.com/configuration-owner: controller-cluster
spec: {{description: d, cluster: eu}})",
                              name, hub.get(kinds::namespace_, "default").uid()));
    }
  }
  Words nexus(const Words& flags) const {
    return Words{troupe_program,        "run",        "nexus", "--namespace=default",
                 "--shard-config-path", shards.path()} +
           on(sandbox.kubeconfig(1)) + flags;
  }

  Sandbox sandbox{2};
  Api hub{sandbox.kubeconfig(1)};
  Api shard{sandbox.kubeconfig(2)};
  TempDir shards;
};

TEST_CASE_METHOD(Orphaned,
                 "Status shows a tripped brake and a duplicate shard, and its command releases the brake") {
  shards.write("also-eu.kubeconfig", read_file(sandbox.kubeconfig(2)));
  const ManagerProcess manager(nexus({"--prune-limit=1"}));
  const auto status = [&] {
    return run({troupe_program, "status", "--admin", fmt::format("127.0.0.1:{}", manager.port("admin"))})
        .output;
  };
  REQUIRE(eventually([&] { return status().contains("The brake of nexus is tripped"); }));
  const auto text = status();
  CHECK_THAT(text, Contains("The shard eu of nexus: it is the same cluster as also-eu"));
  CHECK(manager.metric("troupe_brake_tripped") == 1);

  const std::string annotation = "troupe.internal/release-brake=";
  const auto rest = text.substr(text.find(annotation) + annotation.size());
  hub.apply(
      fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: default, annotations: "
                  "{{troupe.internal/release-brake: '{}'}}}}}}",
                  rest.substr(0, rest.find('\n'))));
  CHECK(eventually([&] { return shard.list(workgroup).empty(); }));
  CHECK(eventually([&] { return manager.metric("troupe_brake_tripped") == 0; }));
}

TEST_CASE_METHOD(Orphaned,
                 "A single dry run shows what would be pruned, without waiting for the grace period") {
  const auto rehearsal = run(nexus({"--dry-run", "--once"}));
  CHECK(rehearsal.status == 3);
  CHECK_THAT(rehearsal.output, Contains("would delete NexusAlgorithmWorkgroup default/one on eu"));
  CHECK(shard.list(workgroup).size() == 2);
}

}  // namespace
}  // namespace troupe::test
