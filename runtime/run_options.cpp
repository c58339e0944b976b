#include <cctype>
#include <cstdint>

#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe {
namespace {

void check_namespace(const std::string& name) {
  if (!name.empty() && !is_dns_label(name)) throw Error("not the name of a namespace");
}

void check_target(const std::string& target) {
  const auto parts = split(target, '/');
  if (target.empty() || !std::isupper(static_cast<unsigned char>(target.front())) || parts.size() > 2 ||
      parts.back().empty()) {
    throw Error("expected KIND[.GROUP][/NAME], such as Node or StorageClass.storage.k8s.io/fast");
  }
}

void check_service(const std::string& service) {
  const auto parts = split(service, '/');
  if (!service.empty() && (parts.size() != 2 || !is_dns_label(parts[0]) || !is_dns_label(parts[1])))
    throw Error("expected NAMESPACE/NAME");
}

void check_address(const std::string& address) {
  if (address == "0") return;
  const auto colon = address.rfind(':');
  if (colon == std::string::npos ||
      !parse_number<std::uint16_t>(std::string_view(address).substr(colon + 1))) {
    throw Error("expected HOST:PORT or :PORT, or 0 for no listener");
  }
}

}  // namespace

void RunOptions::declare(Settings& settings) {
  settings.environment_prefix("TROUPE_");
  settings.add("kubeconfig", kubeconfig,
               "The cluster to work on; else KUBECONFIG, the pod's own cluster, or ~/.kube/config");
  settings.add("context", context, "The kubeconfig's context, if not its current one");
  settings.add("server", server, "The API server's URL, in place of the kubeconfig's");
  settings.add("kube-api-qps", kube_api_qps, "Requests a second to the cluster; 0 for no limit").at_least(0);
  settings.add("kube-api-burst", kube_api_burst, "Requests that may come at once under that limit")
      .at_least(1);
  settings.add("watch-namespaces", watch_namespaces, "Watch only these namespaces").check(check_namespace);
  settings.add(
      "dry-run", dry_run,
      "Print each write as a diff and have the server check it, but change nothing and take no Lease");
  settings.add("once", once,
               "End a dry run when all has been looked at; the status is 3 if anything would change");
  settings.add("streaming-lists", streaming_lists,
               "Fill caches through watches where the server can, to spare its memory");
  settings
      .add("allow-targets", allow_targets,
           "Cluster-scoped objects that any author may name as a target, as KIND[.GROUP][/NAME]")
      .check(check_target);
  settings.add("wait-for-crds", wait_for_crds,
               "Let a lone family wait for a missing CRD, as several do, rather than exit");

  settings.add("leader-elect", leader_elect, "Run each family only while this replica holds its Lease");
  settings
      .add("leader-election-namespace", leader_election_namespace,
           "Where the Leases are; else the pod's or the context's namespace")
      .check(check_namespace);
  settings.add("leader-elect-lease-duration", lease_duration, "How long others wait for a silent leader")
      .at_least(1s);
  settings
      .add("leader-elect-renew-deadline", renew_deadline, "How long a leader writes without having renewed")
      .at_least(1ms);
  settings.add("leader-elect-retry-period", retry_period, "How often the Lease is renewed or tried")
      .at_least(1ms);

  settings.add("log-level", log_level, "The least to log").one_of({"debug", "info", "warn", "error", "off"});
  settings.add("log-format", log_format, "How log lines look").one_of({"text", "json"});
  settings.add("metrics-bind-address", metrics_bind_address, "Where to serve /metrics; 0 for nowhere")
      .check(check_address);
  settings.add("metrics-secure", metrics_secure,
               "Serve metrics over TLS, and only to those whom the cluster allows to get /metrics");
  settings.add("metrics-cert-dir", metrics_cert_dir,
               "The folder with their tls.crt and tls.key; else the certificate is self-signed");
  settings
      .add("health-probe-bind-address", health_probe_bind_address,
           "Where to serve /healthz and /readyz; 0 for nowhere")
      .check(check_address);
  settings
      .add("webhook-bind-address", webhook_bind_address,
           "Where to serve admission webhooks, if there are any; 0 for nowhere")
      .check(check_address);
  settings.add("webhook-cert-dir", webhook_cert_dir,
               "The folder with their tls.crt and tls.key; else TMPDIR/k8s-webhook-server/serving-certs");
  settings
      .add("webhook-service", webhook_service,
           "NAMESPACE/NAME of the webhooks' Service; the manager then makes and renews their certificate")
      .check(check_service);
  settings.add("webhook-configurations", webhook_configurations,
               "The validating or mutating webhook configurations that are given that certificate's CA");
  settings
      .add("admin-bind-address", admin_bind_address,
           "Where to serve the status page, `troupe status` and `troupe why`; 0 for nowhere")
      .check(check_address);

  settings.add("threads", threads, "Scheduler threads").at_least(1);
  settings.add("stall-limit", stall_limit, "Fail /healthz once the scheduler has been stuck this long")
      .at_least(1ms);
  settings.add("shutdown-grace", shutdown_grace, "How long running passes get to end after SIGTERM")
      .at_least(0s);
}

void RunOptions::validate() const {
  if (once && !dry_run) throw Error(ErrorKind::usage, "--once needs --dry-run");
  if (!webhook_configurations.empty() && webhook_service.empty())
    throw Error(ErrorKind::usage, "--webhook-configurations needs --webhook-service");
  if (!webhook_service.empty() && !webhook_cert_dir.empty())
    throw Error(ErrorKind::usage,
                "--webhook-service and --webhook-cert-dir each give the certificate: choose one");
  if (!metrics_cert_dir.empty() && !metrics_secure)
    throw Error(ErrorKind::usage, "--metrics-cert-dir needs --metrics-secure");
  if (metrics_secure && metrics_bind_address == health_probe_bind_address && metrics_bind_address != "0" &&
      !metrics_bind_address.ends_with(":0"))
    throw Error(ErrorKind::usage, "with --metrics-secure, probes and metrics need an address each");
  if (!leader_elect) return;
  if (renew_deadline >= lease_duration) {
    throw Error(ErrorKind::usage,
                "--leader-elect-renew-deadline must be shorter than --leader-elect-lease-duration");
  }
  if (renew_deadline <= retry_period * 1.2) {
    throw Error(ErrorKind::usage,
                "--leader-elect-renew-deadline must be over 1.2 times --leader-elect-retry-period");
  }
}

}  // namespace troupe
