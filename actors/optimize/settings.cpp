#include <algorithm>

#include <troupe/actors/optimize/optimize.hpp>
#include <troupe/base/lookup.hpp>
#include <troupe/k8s/http/links.hpp>

namespace troupe::optimize {
namespace {

std::string first_set(const StringMap& environment, std::initializer_list<const char*> names) {
  for (const auto* name : names) {
    // A Secret made with `echo` ends in a line break.
    const std::string value(trim(value_of(environment, name)));
    if (!value.empty()) return value;
  }
  return "";
}

/// Without a slash at its end.
std::string url_setting(const StringMap& environment, const char* name, const char* otherwise = "") {
  auto url = first_set(environment, {name});
  if (url.empty()) return otherwise;
  if (origin_of(url).empty())
    throw Error(ErrorKind::usage,
                std::string(name) + ": expected a URL that begins with http:// or https://");
  while (url.ends_with('/')) url.pop_back();
  return url;
}

std::optional<RemoteOptions> remote_from(const StringMap& environment) {
  constexpr auto* identifier = "STORMFORGE_SERVER_IDENTIFIER";
  auto base = url_setting(environment, "STORMFORGE_EXPERIMENTS_ENDPOINT");
  if (base.empty() && first_set(environment, {identifier}).empty()) return std::nullopt;
  if (base.empty()) base = url_setting(environment, identifier) + "/v1/experiments";
  RemoteOptions remote{.base_url = base + "/",
                       .client_id = first_set(environment, {"STORMFORGE_AUTHORIZATION_CLIENT_ID"}),
                       .client_secret = first_set(environment, {"STORMFORGE_AUTHORIZATION_CLIENT_SECRET"}),
                       .audience = first_set(environment, {"STORMFORGE_AUTHORIZATION_AUDIENCE", identifier})};
  if (remote.client_id.empty()) return remote;
  const auto issuer = url_setting(environment, "STORMFORGE_SERVER_ISSUER");
  if (issuer.empty())
    throw Error(ErrorKind::usage, "STORMFORGE_AUTHORIZATION_CLIENT_ID needs STORMFORGE_SERVER_ISSUER");
  remote.token_url = issuer + "/oauth/token";
  return remote;
}

Duration creation_interval(const std::string& text) {
  if (text.empty()) return 1s;
  try {
    if (const auto interval = parse_duration(text); interval >= 1s) return interval;
  } catch (const Error&) {  // It is warned of below.
  }
  log::warn("STORMFORGE_TRIAL_CREATION_INTERVAL is not a duration of at least 1s, so 1s is used");
  return 1s;
}

}  // namespace

bool Options::watches(std::string_view ns) const {
  return namespaces.empty() || std::ranges::find(namespaces, ns) != namespaces.end();
}

Options options_from(const StringMap& environment) {
  Options options{.remote = remote_from(environment),
                  .trial_creation_interval =
                      creation_interval(first_set(environment, {"STORMFORGE_TRIAL_CREATION_INTERVAL"})),
                  .datadog = {.host = url_setting(environment, "DATADOG_HOST", "https://api.datadoghq.com"),
                              .api_key = first_set(environment, {"DATADOG_API_KEY", "DD_API_KEY"}),
                              .application_key = first_set(environment, {"DATADOG_APP_KEY", "DD_APP_KEY"})},
                  .new_relic = {.url = url_setting(environment, "NEW_RELIC_NERDGRAPH_URL",
                                                   "https://api.newrelic.com/graphql"),
                                .api_key = first_set(environment, {"NEW_RELIC_API_KEY"}),
                                .account_id = first_set(environment, {"NEW_RELIC_ACCOUNT_ID"})}};
  if (auto image = first_set(environment, {"DEFAULT_SETUP_IMAGE"}); !image.empty())
    options.setup_image = {std::move(image), first_set(environment, {"DEFAULT_SETUP_IMAGE_PULL_POLICY"})};
  return options;
}

void add_to(Program& program) {
  auto& settings = program.settings().section("optimize");
  settings.adopt("metrics-bind-address", [](const std::string& address) { return address; })
      .flag("metrics-addr");
  const auto elect = std::make_shared<bool>(false);
  settings.add("enable-leader-election", *elect, "The same as --leader-elect");
  const auto namespace_keys = std::make_shared<std::vector<std::string>>();
  settings.add("allow-namespace-keys", *namespace_keys,
               "Keys of labels and annotations that any Experiment's namespaceTemplate may set");

  program.add([&program, elect, namespace_keys] {
    auto& run = program.options();
    run.leader_elect = run.leader_elect || *elect;
    auto options = options_from(process_environment());
    options.namespace_keys = *namespace_keys;
    options.namespaces = run.watch_namespaces;
    std::erase(options.namespaces, "");
    return make_family(options);
  });
}

}  // namespace troupe::optimize
