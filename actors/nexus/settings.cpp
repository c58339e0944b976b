#include <algorithm>
#include <array>

#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/actors/nexus/settings.hpp>
#include <troupe/actors/nexus/statsd.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/runtime/setting_checks.hpp>

namespace troupe::nexus {
namespace {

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

Configuration::Configuration(Settings& root) {
  auto& settings = root.section("nexus");
  auto& back_off = options_.back_off;
  settings.environment_prefix("NEXUS__");
  settings.own_file(config_file);
  settings.adopt("log-level", log_level);
  settings.add("alias", options_.alias, "Names this hub in the labels of its copies").check(check_alias);
  settings
      .add("controller-config-path", hub_kubeconfig_, "The hub's kubeconfig, if --kubeconfig is not given")
      .flag("controller-cfg");
  folder_ = &settings
                 .add("shard-config-path", options_.shard_config_path,
                      "A folder with NAME.kubeconfig for each shard")
                 .flag("shards-cfg");
  settings
      .add("shard-secrets", options_.shard_secrets,
           "A namespace whose Secrets with multicluster-runtime's label are shards")
      .check(check_namespace);
  settings
      .add("cluster-api-secrets", options_.cluster_api_secrets,
           "A namespace whose Cluster API kubeconfig Secrets are shards")
      .check(check_namespace);
  settings.add("trust-shard-secrets", options_.trust_shard_secrets,
               "Let a kubeconfig in a Secret run a program or name a file");
  ns_ = &settings.add("controller-namespace", options_.ns, "On the hub and the shards; empty for all")
             .flag("namespace")
             .check(check_namespace);
  settings.add("workers", options_.workers, "Passes at once on each shard").at_least(1);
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
      "adopt-sources", options_.adopt_sources,
      "Make algorithms own their Secrets and ConfigMaps on the hub, which are then deleted with them");
  settings.add("adopt-aliases", options_.adopt_aliases, "Earlier aliases of this hub, whose copies are ours")
      .check(check_alias);
  settings.add("prune", options_.prune, "Delete copies whose original went unseen; if false, only log them");
  settings
      .add("prune-limit", options_.prune_limit,
           "Trip the brake if more copies than this are to be pruned or withdrawn")
      .at_least(0);
  settings
      .add("prune-grace", options_.prune_grace,
           "How long an original must be missing before its copies are pruned")
      .at_least(0s);
  settings.add("v", verbosity_, "Ignored").hidden();
}

Options Configuration::resolve(RunOptions& run, Use use) const {
  auto options = options_;
  if (run.kubeconfig.empty()) run.kubeconfig = hub_kubeconfig_;
  // A shard's role must do for the chart's Nexus too, which watches every namespace.
  if (!ns_->given() && (!run.watch_namespaces.empty() || use == Use::describing_shard)) options.ns.clear();
  const bool has_secrets = !options.shard_secrets.empty() || !options.cluster_api_secrets.empty();
  if (has_secrets && !folder_->given()) options.shard_config_path.clear();
  if (use == Use::running && !(has_secrets && options.shard_config_path.empty()))
    require_readable(options.shard_config_path);
  return options;
}

void add_to(Program& program) {
  program.add([&program, configuration = std::make_shared<Configuration>(program.settings())] {
    auto& run = program.options();
    using enum Configuration::Use;
    const auto description = program.describing_shard() ? describing_shard : describing;
    auto family = make_family(configuration->resolve(run, program.describing() ? description : running));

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
