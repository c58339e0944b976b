#include "replicator.hpp"

int main(int argc, char** argv) {
  troupe::Program program("replicator");
  troupe::ShardSecrets shards{.ns = "fleet"};
  program.settings().add("shard-secrets", shards.ns, "The namespace with the shards' kubeconfig Secrets");
  program.add([&] { return replicator::make_family(troupe::kubeconfig_secrets(shards)); });
  return program.run(argc, argv);
}
