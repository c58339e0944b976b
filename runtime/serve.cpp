#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/http/url.hpp>
#include <troupe/runtime/admin/endpoint.hpp>
#include <troupe/runtime/confined_calls.hpp>
#include <troupe/runtime/hub_config.hpp>
#include <troupe/runtime/probes.hpp>
#include <troupe/runtime/rehearsal.hpp>
#include <troupe/runtime/serve.hpp>
#include <troupe/runtime/signals.hpp>
#include <troupe/runtime/watchdog.hpp>
#include <troupe/runtime/webhooks/server.hpp>

namespace troupe {
namespace {

// Saves a sixth of the CPU under load, and adds at most this much to the wait for each event.
constexpr Duration busy_interval = 4ms;

// After the grace, for handing back the Lease and for threads to end.
constexpr Duration shutdown_overrun = 10s;

/// As client-go makes them, so that `kubectl get lease` names the pod.
std::string new_identity(Executor& executor) {
  std::array<char, 256> hostname{};
  gethostname(hostname.data(), hostname.size() - 1);
  const auto hex = fmt::format("{:016x}{:016x}", executor.random(), executor.random());
  return fmt::format("{}_{}-{}-4{}-a{}-{}", hostname.data(), hex.substr(0, 8), hex.substr(8, 4),
                     hex.substr(13, 3), hex.substr(17, 3), hex.substr(20));
}

ManagerOptions manager_options(const RunOptions& options, const StringMap& environment) {
  ManagerOptions result{.hub = hub_config(options, environment),
                        .namespaces = options.watch_namespaces,
                        .shutdown_grace = options.shutdown_grace,
                        .requests_per_second = options.kube_api_qps,
                        .request_burst = options.kube_api_burst};
  std::erase(result.namespaces, "");
  if (options.leader_elect) {
    result.election = {options.leader_election_namespace, options.lease_duration, options.renew_deadline,
                       options.retry_period};
  }
  return result;
}

std::unique_ptr<HttpServer> listen(LiveExecutor& executor, const std::string& what,
                                   const std::string& address, std::shared_ptr<Transport> handler) {
  if (address == "0") return nullptr;
  try {
    auto server = std::make_unique<HttpServer>(
        executor, HttpServerOptions{.address = address, .max_body_bytes = 4096, .max_connections = 256},
        refusing_confined_calls(std::move(handler)));
    log::info("listening", {{"for", what}, {"port", std::to_string(server->port())}});
    return server;
  } catch (const Error& error) {
    throw error.during(fmt::format("--{}-bind-address", what));
  }
}

class ProbesAndMetrics final : public Transport {
 public:
  ProbesAndMetrics(std::shared_ptr<Transport> probes, std::shared_ptr<Transport> metrics)
      : probes_(std::move(probes)), metrics_(std::move(metrics)) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    auto& handler = request.target.starts_with("/metrics") ? *metrics_ : *probes_;
    return handler.send(std::move(request), std::move(on_response));
  }

 private:
  std::shared_ptr<Transport> probes_;
  std::shared_ptr<Transport> metrics_;
};

/// Given one address, they share a listener.
std::array<std::unique_ptr<HttpServer>, 2> serve_probes_and_metrics(
    LiveExecutor& executor, const RunOptions& options, const std::shared_ptr<Transport>& probes,
    const std::shared_ptr<Transport>& metrics) {
  const auto& address = options.health_probe_bind_address;
  if (address == options.metrics_bind_address && !address.ends_with(":0"))
    return {listen(executor, "health-probe", address, std::make_shared<ProbesAndMetrics>(probes, metrics))};
  return {listen(executor, "health-probe", address, probes),
          listen(executor, "metrics", options.metrics_bind_address, metrics)};
}

[[noreturn]] void exit_at_once(std::string_view why) {
  log::error(why);
  std::_Exit(1);
}

std::unique_ptr<HttpServer> listen_for_admin(LiveExecutor& executor, const std::string& address,
                                             std::shared_ptr<Transport> handler) {
  try {
    return listen(executor, "admin", address, std::move(handler));
  } catch (const Error& error) {
    if (address != RunOptions().admin_bind_address) throw;
    log::warn("there is no admin listener", {{"error", error.what()}});
    return nullptr;
  }
}

std::unique_ptr<WebhookServer> serve_webhooks(const Webhooks& webhooks, const RunOptions& options,
                                              const ClusterConfig& hub, const StringMap& environment,
                                              const Metrics& metrics) {
  // A dry run must not answer for the operator that it runs beside.
  if (webhooks.handlers().empty() || options.webhook_bind_address == "0" || options.dry_run) return nullptr;
  WebhookServerOptions server{.address = options.webhook_bind_address,
                              .certificate_folder = options.webhook_cert_dir,
                              .cluster = hub,
                              .environment = environment};
  if (server.certificate_folder.empty()) {
    const auto temporary = environment.find("TMPDIR");
    const bool is_set = temporary != environment.end() && !temporary->second.empty();
    server.certificate_folder = (is_set ? temporary->second : "/tmp") + "/k8s-webhook-server/serving-certs";
  }
  try {
    return std::make_unique<WebhookServer>(webhooks, server, metrics);
  } catch (const Error& error) {
    throw error.during(fmt::format("webhooks on {} with the certificate in {}", server.address,
                                   server.certificate_folder.string()));
  }
}

void throw_if_failed(const std::vector<FamilyStatus>& families) {
  for (const auto& family : families) {
    if (family.phase == FamilyStatus::Phase::failed)
      throw Error(families.size() == 1 ? family.problem : fmt::format("{}: {}", family.name, family.problem));
  }
}

}  // namespace

int serve(std::vector<Family> families, const Webhooks& webhooks, const RunOptions& options,
          const StringMap& environment) {
  StopSignals signals;
  auto settings = manager_options(options, environment);
  settings.keep_trying = !options.once && (options.wait_for_crds || families.size() > 1);
  settings.on_finished = [&signals] { signals.interrupt(); };
  Rehearsal rehearsal([](std::string_view text) {
    fmt::print("{}", text);
    std::fflush(stdout);
  });

  // Listeners have a thread of their own, so that they can report a stuck scheduler.
  LiveExecutor side_thread;
  Handle last_resort;
  LiveExecutor scheduler(options.threads, busy_interval);
  const auto host = std::make_shared<Host>(scheduler, std::make_shared<LiveNetwork>(scheduler, environment));
  host->identity = new_identity(scheduler);
  host->dry_run = options.dry_run;
  host->streaming_lists = options.streaming_lists;
  host->allowed_targets = options.allow_targets;
  if (options.dry_run) host->on_dry_run = [&rehearsal](const RehearsedWrite& write) { rehearsal.add(write); };

  // Before any family starts, so that a port that is taken stops the program with nothing done.
  std::optional<Manager> manager;
  const auto probes = std::make_shared<Probes>();
  probes->add_liveness("scheduler", scheduler_check(scheduler, options.stall_limit));
  probes->add_readiness("families", [] { return "starting"; });
  const auto listeners =
      serve_probes_and_metrics(side_thread, options, probes, metrics_endpoint(host->metrics));
  const auto webhook_server = serve_webhooks(webhooks, options, settings.hub, environment, host->metrics);
  const auto observed = std::make_shared<Observed>(host);
  const auto admin_server =
      listen_for_admin(side_thread, options.admin_bind_address,
                       admin_endpoint(side_thread, observed, options.admin_bind_address));
  for (const auto* server : {listeners[0].get(), listeners[1].get(), admin_server.get()}) {
    if (server != nullptr) host->own_ports.push_back(server->port());
  }
  if (const auto address = parse_host_port(options.webhook_bind_address); address && webhook_server)
    host->own_ports.push_back(address->port);
  manager.emplace(host, std::move(families), std::move(settings));
  const Handle observing = observed->observe(*manager);
  probes->add_readiness("families", [&manager] { return manager->not_ready(); });
  if (options.leader_elect)
    probes->add_liveness("leaderElection", [&] { return manager->stuck_as_leader(scheduler.now()); });

  std::optional<int> status;
  if (options.once) status = rehearsal.run_to_the_end(side_thread, observed, signals);
  const bool signalled = options.once || signals.wait();
  last_resort = side_thread.after(options.shutdown_grace + shutdown_overrun,
                                  [] { exit_at_once("the shutdown is stuck"); });
  if (signalled && !manager->finished()) {
    log::info("stopping");
    manager->stop();
    while (!manager->finished()) {
      if (signals.wait()) exit_at_once("stopped at once by a second signal");
    }
  }
  throw_if_failed(manager->families());
  if (options.once && !status) throw Error("stopped before all had been looked at");
  return status.value_or(0);
}

}  // namespace troupe
