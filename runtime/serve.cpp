#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/runtime/admin/endpoint.hpp>
#include <troupe/runtime/hub_config.hpp>
#include <troupe/runtime/listeners.hpp>
#include <troupe/runtime/probes.hpp>
#include <troupe/runtime/rehearsal.hpp>
#include <troupe/runtime/serve.hpp>
#include <troupe/runtime/signals.hpp>
#include <troupe/runtime/watchdog.hpp>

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

[[noreturn]] void exit_at_once(std::string_view why) {
  log::error(why);
  std::_Exit(1);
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
  const auto observed = std::make_shared<Observed>(host);
  const Listeners listeners(
      side_thread, options, {settings.hub, environment, host->metrics},
      {probes, admin_endpoint(side_thread, observed, options.admin_bind_address), webhooks});
  host->own_ports = listeners.ports();
  manager.emplace(host, std::move(families), std::move(settings));
  const Handle observing = observed->observe(*manager);
  probes->add_readiness("families", [&manager] { return manager->not_ready(); });
  probes->add_liveness("families", [&manager] { return manager->failure(); });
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
