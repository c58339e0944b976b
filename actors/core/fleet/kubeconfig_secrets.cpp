#include <fmt/format.h>

#include <troupe/actors/core/api/shards.hpp>
#include <troupe/actors/core/fleet/shard_kubeconfig.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe {
namespace {

constexpr std::string_view runtime_label = "sigs.k8s.io/multicluster-runtime-kubeconfig";
constexpr std::string_view cluster_api_label = "cluster.x-k8s.io/cluster-name";

ClusterConfig config_in(const Object& secret, std::string_view key, bool trusted) {
  const auto origin = "Secret " + secret.key().str();
  const auto text = secret["data"][key];
  if (text.empty()) throw Error(fmt::format("{} has no key {}", origin, key));
  return parse_shard_kubeconfig(base64_decode(text.string()), {.file = origin, .trusted = trusted});
}

ShardEntry entry_of(std::string_view name, const Object& secret, std::string_view key, bool trusted) {
  ShardEntry entry{std::string(name), result_of([&] { return config_in(secret, key, trusted); })};
  for (const auto& [label, value] : secret.metadata()["labels"].members())
    entry.labels[label.string()] = value.string();
  return entry;
}

/// A cluster's other Secrets have the same label, and one is called NAME-user-kubeconfig.
bool is_cluster_api_kubeconfig(const Object& secret) {
  const auto cluster = secret.label(cluster_api_label);
  return cluster && secret.name() == fmt::format("{}-kubeconfig", *cluster);
}

View view_of(const ShardSecrets& secrets, std::string selector) {
  if (secrets.ns.empty()) throw Error("shards from Secrets need a namespace");
  return {.selector = std::move(selector), .ns = secrets.ns};
}

}  // namespace

bool is_labelled_as_shard(const Object& secret) {
  return secret.label(runtime_label) || is_cluster_api_kubeconfig(secret);
}

ShardSource kubeconfig_secrets(const ShardSecrets& secrets) {
  return {kinds::secret, view_of(secrets, fmt::format("{}=true", runtime_label)),
          [trusted = secrets.trusted](const Object& secret) -> std::optional<ShardEntry> {
            return entry_of(secret.name(), secret, "kubeconfig", trusted);
          }};
}

ShardSource cluster_api_secrets(const ShardSecrets& secrets) {
  return {kinds::secret, view_of(secrets, std::string(cluster_api_label)),
          [trusted = secrets.trusted](const Object& secret) -> std::optional<ShardEntry> {
            if (!is_cluster_api_kubeconfig(secret)) return std::nullopt;
            return entry_of(secret.label(cluster_api_label).value_or(""), secret, "value", trusted);
          }};
}

}  // namespace troupe
