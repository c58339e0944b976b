#include <fmt/format.h>

#include <troupe/actors/kuscia/kuscia.hpp>
#include <troupe/actors/kuscia/node_file.hpp>
#include <troupe/actors/kuscia/settings.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

// What client-go takes for 0.
constexpr double fallback_qps = 5;
constexpr int fallback_burst = 10;
constexpr int max_port = 65535;

void check_lease(const std::string& name) {
  if (!is_dns_subdomain(name)) throw Error("not the name of a Lease");
}

void check_namespace(const std::string& name) {
  if (!is_dns_label(name)) throw Error("not the name of a namespace");
}

}  // namespace

Configuration::Configuration(Settings& root) : root_(root), own_(root.section("kuscia")) {
  options_.lease_name = options_.name;
  own_.add("master", master_, "The API server's URL, in place of the kubeconfig's");
  own_.add("threads", options_.workers, "Passes at once, for each controller").at_least(1);
  own_.add("qps", qps_, "Requests a second to the cluster; 0 means 5");
  own_.add("burst", burst_, "Requests that may come at once; 0 means 10");
  own_.add("health-check-port", health_check_port_, "Where on 127.0.0.1 to serve /healthz and /metrics");
  own_.add("lease-name", options_.lease_name, "The Lease to campaign for").check(check_lease);
  own_.add("lease-namespace", options_.lease_namespace, "Where that Lease is, also beside other families")
      .check(check_namespace);
  own_.add("kuscia-config", node_file_,
           "The node's kuscia.yaml; else etc/conf/kuscia.yaml under --root-dir, if it exists");
  own_.add("domain-id", options_.domain_id, "This control plane's own domain").check(check_domain);
  own_.add("run-mode", options_.run_mode, "master or autonomy; a lite node runs no controllers")
      .check(check_mode);
  own_.add("root-dir", options_.root_dir, "Where Kuscia is installed");
  own_.add("enable-workload-approve", approve_,
           "Hold partners' jobs until someone here accepts them; kuscia.yaml has its own default");
  own_.add("job-retention", job_retention_,
           "Delete jobs that ended this long ago; with neither this nor kuscia.yaml, none")
      .at_least(1s);
  own_.add("collect-domain-data", options_.collect_domain_data,
           "Delete old DomainData that SecretFlow made, in use or not");
  own_.add("domain-data-retention", data_retention_, "How old that is").at_least(1s);
  own_.add("orphan-grace", options_.orphan_grace,
           "How long to keep what was made for an object that is missing, if nobody saw it being deleted")
      .at_least(0s);
}

void Configuration::validate() const {
  const auto require = [](bool valid, std::string_view name, auto value) {
    if (!valid) throw Error(ErrorKind::usage, fmt::format("invalid config {}: {}", name, value));
  };
  require(qps_ >= 0, "qps", qps_);
  require(burst_ >= 0, "burst", burst_);
  require(health_check_port_ >= 0 && health_check_port_ <= max_port, "health-check-port", health_check_port_);
}

void Configuration::take_node_settings(Options& options) const {
  const auto path = node_file_.empty() ? std::filesystem::path(options.root_dir) / "etc/conf/kuscia.yaml"
                                       : std::filesystem::path(node_file_);
  std::error_code trouble;
  const bool is_there = !node_file_.empty() || std::filesystem::exists(path, trouble);
  const auto file = is_there ? read_node_file(path) : NodeFile();
  const auto lack = trouble ? fmt::format("cannot be reached ({})", trouble.message()) : "does not exist";
  options.why_unknown = fmt::format("{} {}", path.string(), is_there ? "does not say so clearly" : lack);

  if (!own_.given("run-mode") && !file.mode.empty()) options.run_mode = file.mode;
  if (!own_.given("domain-id")) options.domain_id = file.domain_id;
  if (!own_.given("collect-domain-data")) options.collect_domain_data = file.collect_domain_data;
  options.enable_workload_approve =
      own_.given("enable-workload-approve") ? approve_ : file.enable_workload_approve;
  options.job_retention = own_.given("job-retention") ? job_retention_ : file.job_retention;
  options.domain_data_retention =
      own_.given("domain-data-retention") ? data_retention_ : file.domain_data_retention;
}

void Configuration::carry_over(RunOptions& run, bool alone) const {
  // A setting that all families share outranks its twin here, which outranks the original's default.
  const auto carry = [&](std::string_view twin, std::string_view shared, auto& target, const auto& value) {
    if (!root_.given(shared) && (alone || (!twin.empty() && own_.given(twin)))) target = value;
  };
  const auto address = fmt::format("127.0.0.1:{}", health_check_port_);
  carry("master", "server", run.server, master_);
  carry("qps", "kube-api-qps", run.kube_api_qps, qps_ == 0 ? fallback_qps : qps_);
  carry("burst", "kube-api-burst", run.kube_api_burst, burst_ == 0 ? fallback_burst : burst_);
  carry("health-check-port", "health-probe-bind-address", run.health_probe_bind_address, address);
  carry("health-check-port", "metrics-bind-address", run.metrics_bind_address, address);
  carry("", "leader-elect", run.leader_elect, true);
  carry("", "leader-elect-renew-deadline", run.renew_deadline, lease_renew_deadline);
  carry("", "leader-elect-retry-period", run.retry_period, lease_retry_period);
}

Options Configuration::resolve(RunOptions& run, bool alone) const {
  validate();
  if (std::ranges::any_of(run.watch_namespaces, [](const auto& name) { return !name.empty(); }))
    throw Error(ErrorKind::usage,
                "Kuscia works in the namespace of every domain, so it cannot take --watch-namespaces");
  auto options = options_;
  take_node_settings(options);
  options.run_mode = to_lower(options.run_mode);
  // Beside other families, the shared setting is meant for them.
  if (alone && !own_.given("lease-namespace") && !run.leader_election_namespace.empty())
    options.lease_namespace = run.leader_election_namespace;
  carry_over(run, alone);
  run.validate();
  return options;
}

void add_with(Program& program, Registrations controllers) {
  program.add([&program, controllers = std::move(controllers),
               configuration = std::make_shared<Configuration>(program.settings())] {
    return make_family(configuration->resolve(program.options(), program.runs_one_family()), controllers);
  });
}

void add_to(Program& program) { add_with(program, all_controllers()); }

}  // namespace troupe::kuscia
