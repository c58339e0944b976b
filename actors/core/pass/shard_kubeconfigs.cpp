#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/actors/core/fleet/shard_kubeconfig.hpp>
#include <troupe/actors/core/pass/shard_kubeconfigs.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe {
namespace {

/// The text is anyone's and is looked at in every pass, so it is scanned rather than parsed.
std::set<std::string> servers_in(std::string_view text) {
  constexpr std::string_view key = "server";
  constexpr std::size_t longest_url = 512;
  std::set<std::string> servers;
  if (!text.contains("clusters") || !text.contains("users")) return servers;
  for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key)) {
    text.remove_prefix(at + key.size());
    // Past the colon, quotes, and the mark of a folded line.
    text.remove_prefix(std::min(text.find_first_not_of("\"': \t\r\n>|-"), text.size()));
    const auto url = text.substr(0, text.substr(0, longest_url).find_first_of("\"', \t\r\n}"));
    text.remove_prefix(url.size());
    if (url.size() < longest_url) servers.insert(origin_of_server(std::string(url)));
  }
  return servers;
}

bool opens_a_shard(detail::Pass& pass, std::string_view text) {
  const auto servers = servers_in(text);
  if (servers.empty()) return false;
  const auto shards = pass.family().board().shards(pass.reader());
  return std::ranges::any_of(*shards, [&](const ShardInfo& shard) {
    return !shard.server.empty() && servers.contains(shard.server);
  });
}

bool holds_shard_kubeconfig(detail::Pass& pass, const Object& secret) {
  if (is_labelled_as_shard(secret)) return true;
  for (const auto& [key, value] : secret["data"].members()) {
    const auto text = result_of([&] { return base64_decode(value.string()); });
    if (text && opens_a_shard(pass, *text)) return true;
  }
  for (const auto& [key, value] : secret["stringData"].members()) {
    if (opens_a_shard(pass, value.string())) return true;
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
