// What every pass starts from: its namespace, and Secrets.
#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>

namespace troupe::modelmesh {

Outcome until_served(Context& ctx, const Setup& setup, const std::string& ns) {
  return setup.cluster_scope && !ctx.get(kinds::namespace_, ns) ? forget() : done();
}

std::optional<Object> service_owner(Context& ctx, const Setup& setup, const std::string& ns) {
  return setup.cluster_scope ? ctx.get(kinds::namespace_, ns)
                             : ctx.get(kinds::deployment, {ns, setup.deployment});
}

Task<std::optional<Secret>> find_secret(Context& ctx, const Setup& setup, Key key) {
  if (!setup.watch_secrets) co_return co_await ctx.fetch<Secret>(key);
  const auto whole = co_await ctx.load(kinds::secret, key);
  co_return whole ? std::optional(decode<Secret>(*whole)) : std::nullopt;
}

Task<Secret> require_secret(Context& ctx, const Setup& setup, Key key) {
  auto secret = co_await find_secret(ctx, setup, key);
  if (!secret) throw Error(fmt::format("there is no Secret {}", key.str()));
  co_return std::move(*secret);
}

Outcome done_with_secrets(const Setup& setup) { return setup.watch_secrets ? done() : after(1min); }

}  // namespace troupe::modelmesh
