// What every pass starts from: the configuration, whether its namespace is served, and Secrets.
#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>

namespace troupe::modelmesh {

Task<Outcome> reload_config(Context& ctx, const Setup& setup) {
  const auto config_map = ctx.get(kinds::config_map, {setup.ns, user_config_name});
  const auto before = configs.peek(ctx, "");
  try {
    auto config = load_config(setup, user_config_text(config_map));
    if (before) config.storage_secret = before->storage_secret;
    if (before && *before != config) ctx.log(log::Level::info, "the configuration has changed");
    configs.publish(ctx, "", std::move(config));
  } catch (const Error& error) {
    // The defaults, or what this replica read when it started, might restart every pod.
    ctx.log(log::Level::error,
            before ? "the configuration is bad, so the last good one stays"
                   : "the configuration is bad, so nothing is done until it is mended",
            {{"error", error.what()}});
  }
  co_return done();
}

bool is_enabled(Context& ctx, const Setup& setup, const std::string& ns) {
  if (!setup.cluster_scope) return ns == setup.ns;
  const auto space = ctx.get(kinds::namespace_, ns);
  if (!space) return false;
  const auto label = space->label("modelmesh-enabled");
  return label ? label == "true" && !space->terminating() : ns == setup.ns;
}

std::optional<Object> service_owner(Context& ctx, const Setup& setup, const std::string& ns) {
  return setup.cluster_scope ? ctx.get(kinds::namespace_, ns)
                             : ctx.get(kinds::deployment, {ns, setup.deployment});
}

Task<std::optional<Secret>> find_secret(Context& ctx, const Setup& setup, Key key) {
  if (setup.watch_secrets) co_return ctx.get<Secret>(key);
  co_return co_await ctx.fetch<Secret>(key);
}

Task<Secret> require_secret(Context& ctx, const Setup& setup, Key key) {
  auto secret = co_await find_secret(ctx, setup, key);
  if (!secret) throw Error(fmt::format("there is no Secret {}", key.str()));
  co_return std::move(*secret);
}

Outcome done_with_secrets(const Setup& setup) { return setup.watch_secrets ? done() : after(1min); }

}  // namespace troupe::modelmesh
