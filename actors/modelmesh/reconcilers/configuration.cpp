// Follows the user's ConfigMap. Only a deletion that was seen, and meant, brings back the defaults.
#include <fmt/format.h>

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>

namespace troupe::modelmesh {
namespace {

enum class Absence : std::uint8_t { unexplained, lost, deleted };

/// Asks the server, since the cache of Namespaces may be behind that of ConfigMaps.
Task<Absence> explain_absence(Context& ctx, const Setup& setup) {
  if (ctx.vanished(kinds::config_map, {setup.ns, user_config_name})) co_return Absence::lost;
  if (!setup.cluster_scope) co_return Absence::deleted;
  const auto home = co_await ctx.fetch(kinds::namespace_, setup.ns);
  co_return home && !home->terminating() ? Absence::deleted : Absence::lost;
}

}  // namespace

Removal for_configuration(const Setup& setup, std::string reason) {
  return {.reason = std::move(reason),
          .cause = to_object(ConfigMap{.metadata = {.name = user_config_name, .ns = setup.ns}})};
}

Task<Outcome> reload_config(Context& ctx, const Setup& setup) {
  const auto config_map = ctx.get(kinds::config_map, {setup.ns, user_config_name});
  const auto before = configs.peek(ctx, "");
  const bool was_configured = before && before->layers.contains(user_config_name);
  auto& absence = ctx.state<Absence>();
  if (config_map) {
    absence = Absence::unexplained;
  } else if (was_configured && absence == Absence::unexplained) {
    absence = co_await explain_absence(ctx, setup);
  }
  try {
    auto config = load_config(setup, user_config_text(config_map));
    if (absence == Absence::deleted) config.missing_layers.erase(user_config_name);
    if (was_configured && config.missing_layers.contains(user_config_name))
      throw Error(fmt::format("{} is missing or empty: write {{}} in it for the defaults", user_config_name));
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

}  // namespace troupe::modelmesh
