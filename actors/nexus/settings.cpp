// The original's configuration: the flags of v0, and the file and variables of v1.
#include <algorithm>
#include <array>

#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/actors/nexus/statsd.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::nexus {
namespace {

struct Configured {
  Options options;
  std::string controller_config_path;
  int verbosity = 0;
};

std::filesystem::path config_file(const StringMap& environment) {
  if (const auto name = environment.find("APPLICATION_ENVIRONMENT"); name != environment.end()) {
    std::filesystem::path specific = "appconfig." + to_lower(name->second) + ".yaml";
    if (std::error_code ignored; std::filesystem::exists(specific, ignored)) return specific;
  }
  return "appconfig.yaml";
}

std::string log_level(const std::string& original) {
  const auto level = to_lower(original);
  if (level == "disabled") return "off";
  return level == "debug" || level == "warn" || level == "error" ? level : "info";
}

void check_alias(const std::string& alias) {
  if (!is_label_value(alias)) throw Error("an alias must be a valid label value");
}

void check_namespace(const std::string& name) {
  if (!name.empty() && !is_dns_label(name)) throw Error("not the name of a namespace");
}

const Setting& declare(Settings& settings, Configured& configured) {
  auto& options = configured.options;
  auto& back_off = options.back_off;
  settings.environment_prefix("NEXUS__");
  settings.own_file(config_file);
  settings.adopt("log-level", log_level);
  settings.add("alias", options.alias, "Names this hub in the labels of its copies").check(check_alias);
  settings
      .add("controller-config-path", configured.controller_config_path,
           "The hub's kubeconfig, if --kubeconfig is not given")
      .flag("controller-cfg");
  settings.add("shard-config-path", options.shard_config_path, "A folder with NAME.kubeconfig for each shard")
      .flag("shards-cfg");
  const auto& ns =
      settings.add("controller-namespace", options.ns, "On the hub and the shards; empty for all")
          .flag("namespace")
          .check(check_namespace);
  settings.add("workers", options.workers, "Passes at once on each shard").at_least(1);
  settings.add("failure-rate-base-delay", back_off.base, "The wait before the first retry").at_least(1ms);
  settings.add("failure-rate-max-delay", back_off.max, "The longest wait between retries").at_least(1ms);
  settings
      .add("rate-limit-elements-per-second", back_off.retries_per_second, "Retries a second on each cluster")
      .flag("rate-limit-per-second")
      .at_least(0.001);
  settings.add("rate-limit-elements-burst", back_off.retry_burst, "Retries that may come at once")
      .flag("rate-limit-burst")
      .at_least(1);
  settings.add(
      "adopt-sources", options.adopt_sources,
      "Make algorithms own their Secrets and ConfigMaps on the hub, which are then deleted with them");
  settings.add("adopt-aliases", options.adopt_aliases, "Earlier aliases of this hub, whose copies are ours")
      .check(check_alias);
  settings.add("prune", options.prune, "Delete copies whose original went unseen; if false, only log them");
  settings
      .add("prune-limit", options.prune_limit, "Prune nothing on a shard that has more such copies than this")
      .at_least(0);
  settings.add("v", configured.verbosity, "Ignored").hidden();
  return ns;
}

void require_readable(const std::string& shard_folder) {
  std::error_code problem;
  const std::filesystem::directory_iterator listing(shard_folder, problem);
  if (problem) throw Error("shard-config-path: cannot read " + shard_folder + ": " + problem.message());
}

void warn_of_datadog_logs(const StringMap& environment) {
  constexpr std::array names{"DATADOG__API_KEY", "DATADOG__ENDPOINT", "DATADOG__APPLICATION_HOST",
                             "DATADOG__SERVICE_NAME"};
  if (!std::ranges::all_of(names, [&](const char* name) { return environment.contains(name); })) return;
  log::warn("logs are not sent to Datadog's HTTP intake: let the Datadog agent collect standard output");
}

}  // namespace

void add_to(Program& program) {
  const auto configured = std::make_shared<Configured>();
  const Setting& ns = declare(program.settings().section("nexus"), *configured);
  program.add([&program, &ns, configured] {
    auto& run = program.options();
    if (run.kubeconfig.empty()) run.kubeconfig = configured->controller_config_path;
    if (!ns.given() && !run.watch_namespaces.empty()) configured->options.ns.clear();
    require_readable(configured->options.shard_config_path);
    auto family = make_family(configured->options);

    const auto environment = process_environment();
    warn_of_datadog_logs(environment);
    const auto statsd = environment.find("DD_DOGSTATSD_URL");
    if (statsd != environment.end() && !statsd->second.empty() && !run.dry_run) {
      family.options().on_pass = statsd_reporter(statsd->second);
    }
    return family;
  });
}

}  // namespace troupe::nexus
