#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/fleet/shard_kubeconfig.hpp>
#include <troupe/actors/core/pass/shard_kubeconfigs.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/k8s/http/links.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe {
namespace {

/// None unless the text is a kubeconfig.
std::vector<std::string> servers_in(std::string_view text) {
  if (!text.contains("clusters") || !text.contains("users")) return {};
  const auto parsed = result_of([&] { return Object::from(parse_yaml(text)); }).value_or(Object());
  std::vector<std::string> servers;
  for (const auto entry : parsed["clusters"].elements())
    servers.push_back(origin_of_server(entry["cluster"]["server"].string()));
  return servers;
}

bool opens_a_shard(detail::Pass& pass, std::string_view key, std::string_view text) {
  const auto servers = servers_in(text);
  if (servers.empty()) return false;
  // The kubelet takes a minute to show a Secret in a folder, so this may be a shard that is yet to join.
  const auto& sources = pass.family().options().shards.parts();
  if (key.ends_with(".kubeconfig") &&
      std::ranges::any_of(sources, [](const auto& source) { return static_cast<bool>(source.follow); }))
    return true;
  const auto shards = pass.family().board().shards(pass.reader());
  return std::ranges::any_of(*shards, [&](const ShardInfo& shard) {
    return !shard.server.empty() && std::ranges::count(servers, shard.server) > 0;
  });
}

bool holds_shard_kubeconfig(detail::Pass& pass, const Object& secret) {
  if (is_labelled_as_shard(secret)) return true;
  for (const auto& [key, value] : secret["data"].members()) {
    const auto text = result_of([&] { return base64_decode(value.string()); });
    if (text && opens_a_shard(pass, key.string(), *text)) return true;
  }
  for (const auto& [key, value] : secret["stringData"].members()) {
    if (opens_a_shard(pass, key.string(), value.string())) return true;
  }
  return false;
}

}  // namespace

bool Context::is_shard_kubeconfig(const Object& secret) {
  return secret.kind() == kinds::secret && holds_shard_kubeconfig(pass(), secret);
}

void detail::require_no_shard_kubeconfig(Pass& pass, const Write& write) {
  // Only a controller that hears from the hub can have one to copy.
  const auto& spec = pass.controller().spec;
  if (write.kind != kinds::secret || (!spec.receive && spec.hub_access.empty())) return;
  if (write.verb == Verb::remove || write.verb == Verb::json_patch) return;
  if (!holds_shard_kubeconfig(pass, Object::from_compact(write.body))) return;
  throw Error(fmt::format("Secret {} holds a shard's kubeconfig, and is not copied", write.key.str()));
}

}  // namespace troupe
