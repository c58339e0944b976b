// The original's flags, variables and defaults file.
#include <troupe/actors/modelmesh/host/preflight.hpp>
#include <troupe/actors/modelmesh/host/startup.hpp>
#include <troupe/actors/modelmesh/modelmesh.hpp>
#include <troupe/base/lookup.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>

namespace troupe::modelmesh {
namespace {

std::optional<std::string> text_if_present(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::exists(file, ignored) ? std::optional(read_file(file)) : std::nullopt;
}

/// What is asked of the cluster before the family runs.
struct Start {
  Options options;
  StringMap environment;
  bool alone = false;
  bool locks_for_life = false;

  Task<Family> operator()(Client& hub, std::function<void()> stand_by) const {
    auto fitted = co_await fit_to_cluster(hub, options, environment);
    // Beside other families a bad configuration is waited out, and the family says for what.
    if (alone) co_await check_start(hub, fitted);
    if (locks_for_life) {
      stand_by();
      co_await lead_for_life(hub, {options.ns, value_of(environment, "POD_NAME")});
      fitted = co_await fit_to_cluster(hub, options, environment);  // The wait may have been long.
    }
    co_return make_family(fitted);
  }
};

class Configuration {
 public:
  explicit Configuration(Settings& root) {
    auto& settings = root.section("modelmesh");
    const auto same = [](const std::string& text) { return text; };
    settings.adopt("metrics-bind-address", same).flag("metrics-addr");
    settings.add("enable-leader-election", elect_, "The same as --leader-elect");
    settings.adopt("leader-elect-lease-duration", same).flag("leader-elect-lease-duration-sec");
    settings.adopt("leader-elect-renew-deadline", same).flag("leader-elect-lease-renew-deadline-sec");
    settings.adopt("leader-elect-retry-period", same).flag("leader-elect-retry-period-sec");
    settings.add("leader-elect-type", election_, "lease, or life for a ConfigMap that the leader's pod owns");
    defaults_ =
        &settings.add("config-defaults", defaults_file_, "The defaults under the ConfigMap's configuration");
    settings
        .add("original-version", version_,
             "Which of the original's versions new Deployments and model ids follow")
        .one_of({"v0.12.0", "main"});
  }

  Family make(Program& program) const {
    auto& run = program.options();
    const auto environment = process_environment();
    auto options = options_from(
        environment, text_if_present(ConfigSearch().service_account_dir / "namespace").value_or(""));
    options.namespaces = run.watch_namespaces;
    std::erase(options.namespaces, "");
    options.variant = version_ == "main" ? Variant::main : Variant::v0_12;
    if (environment.contains("DEV_MODE_LOGGING") && run.log_level == "info")
      log::configure(log::Level::debug, run.log_format == "json" ? log::Format::json : log::Format::text);
    run.leader_elect = run.leader_elect || elect_;
    if (run.leader_elect && election_ != "lease" && election_ != "life")
      throw Error("--leader-elect-type must be lease or life");
    const bool for_life = run.leader_elect && election_ == "life";
    // The lock holds back no other family, so those still need their Leases.
    if (for_life && program.runs_one_family()) run.leader_elect = false;
    run.validate();
    if (program.runs_one_family() && run.leader_election_namespace.empty())
      run.leader_election_namespace = options.ns;

    if (!program.describing())
      options.defaults = defaults_->given() ? read_file(defaults_file_) : text_if_present(defaults_file_);
    auto family = make_family(options);
    family.options().prepare =
        Start{options, environment, program.runs_one_family(), for_life && !run.dry_run};
    // For a replica that waits for the lock for life, and so has yet to be given its fitted family.
    family.options().preflight = [options, environment](Client& hub) -> Task<> {
      co_await preflight(hub, co_await fit_to_cluster(hub, options, environment));
    };
    if (for_life) family.options().extra_rights.push_back({"", {"pods"}, {"get", "delete"}});
    return family;
  }

 private:
  bool elect_ = false;
  std::string election_ = "lease";
  std::string defaults_file_ = "/etc/model-serving/config/default/config-defaults.yaml";
  std::string version_ = "v0.12.0";
  const Setting* defaults_ = nullptr;
};

}  // namespace

void add_to(Program& program) {
  add_validator(program.webhooks());
  program.add([&program, configuration = std::make_shared<Configuration>(program.settings())] {
    return configuration->make(program);
  });
}

}  // namespace troupe::modelmesh
