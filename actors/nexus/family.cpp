#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/actors/nexus/reconcilers.hpp>

namespace troupe::nexus {
namespace {

constexpr Writes copying = Writes::create | Writes::update | Writes::remove;
const View if_served{.optional = true};
// Most Secrets and ConfigMaps are none of Nexus's business. The hub loads those that algorithms name, and a
// shard sends only copies.
const View without_content{.projection = {"metadata.resourceVersion", "metadata.ownerReferences"}};

ShardSource shards_of(const Options& options) {
  ShardSource shards;
  if (!options.shard_config_path.empty()) shards = kubeconfig_directory(options.shard_config_path);
  if (!options.shard_secrets.empty())
    shards = shards + kubeconfig_secrets({options.shard_secrets, options.trust_shard_secrets});
  if (!options.cluster_api_secrets.empty())
    shards = shards + cluster_api_secrets({options.cluster_api_secrets, options.trust_shard_secrets});
  return shards;
}

FamilyOptions family_options(const Options& options) {
  FamilyOptions family{.field_manager = controller_name,
                       .lease_name = controller_name,
                       .event_api = EventApi::core_v1,
                       .scheduling = {.back_off = options.back_off},
                       .shards = shards_of(options),
                       .shard_scheduling = {.workers = options.workers, .back_off = options.back_off},
                       .brake = {options.prune_limit, options.prune_grace},
                       .crds = crds,
                       .foreign_kinds = {{legacy_kind, "algorithms"}}};  // The original's plural.
  if (!options.ns.empty()) family.namespaces = {options.ns};
  return family;
}

}  // namespace

Family make_family(const Options& options) {
  Family family("nexus", family_options(options));
  auto& prune = family.key_controller(
      "nexus-prune", [options](Context& ctx, const Key&) { return prune_shard(ctx, options); });
  const View copies{.selector = owner_label};
  prune.on_shards().start_with({.name = "orphans"});
  prune.reads(kinds::secret, copies).writes(kinds::secret, Writes::remove);

  for (const auto& kind : copied_kinds) {
    auto& hub = family.key_controller(to_lower(kind.name), kind, [kind, options](Context& ctx, const Key&) {
      return fan_out(ctx, kind, options);
    });
    auto& shard = family.shard_controller(channel_for(kind), [options](Context& ctx, const Plan& plan) {
      return copy_to_shard(ctx, plan, options);
    });
    hub.reads(kind, if_served).resync(resync_period);
    shard.reads(kind, if_served).writes(kind, copying).reads_hub(kind, if_served).resync(resync_period);
    prune.reads(kind, if_served).writes(kind, Writes::remove).reads_hub(kind, if_served);
    if (kind == workgroup_kind) continue;

    for (const auto& source : source_kinds) {
      hub.reads(source, without_content).writes(source, Writes::update | Writes::owners);
      shard.reads(source, copies).writes(source, copying).reads_hub(source, without_content);
    }
    // A source may have owners of either kind.
    for (const auto& owner : algorithm_kinds) shard.reads(owner, if_served);
  }
  return family;
}

}  // namespace troupe::nexus
