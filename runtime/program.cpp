#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/http/server.hpp>
#include <troupe/runtime/file_limit.hpp>
#include <troupe/runtime/manager.hpp>
#include <troupe/runtime/probes.hpp>
#include <troupe/runtime/program.hpp>
#include <troupe/runtime/signals.hpp>
#include <troupe/runtime/watchdog.hpp>

namespace troupe {
namespace {

// After the grace, for handing back the Lease and for threads to end.
constexpr Duration shutdown_overrun = 10s;

void configure_logs(const RunOptions& options) {
  using enum log::Level;
  const std::map<std::string, log::Level> levels{
      {"debug", debug}, {"info", info}, {"warn", warn}, {"error", error}, {"off", off}};
  log::configure(levels.at(options.log_level),
                 options.log_format == "json" ? log::Format::json : log::Format::text);
}

/// As client-go makes them, so that `kubectl get lease` names the pod.
std::string new_identity(Executor& executor) {
  std::array<char, 256> hostname{};
  gethostname(hostname.data(), hostname.size() - 1);
  const auto hex = fmt::format("{:016x}{:016x}", executor.random(), executor.random());
  return fmt::format("{}_{}-{}-4{}-a{}-{}", hostname.data(), hex.substr(0, 8), hex.substr(8, 4),
                     hex.substr(13, 3), hex.substr(17, 3), hex.substr(20));
}

ManagerOptions manager_options(const RunOptions& options, const StringMap& environment) {
  ManagerOptions result{
      .hub = load_cluster_config(
          {.kubeconfig = options.kubeconfig, .context = options.context, .environment = environment}),
      .namespaces = options.watch_namespaces,
      .shutdown_grace = options.shutdown_grace};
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
        std::move(handler));
    log::info("listening", {{"for", what}, {"port", std::to_string(server->port())}});
    return server;
  } catch (const Error& error) {
    throw error.during(fmt::format("--{}-bind-address", what));
  }
}

[[noreturn]] void exit_at_once(std::string_view why) {
  log::error(why);
  std::_Exit(1);
}

int serve(std::vector<Family> families, const RunOptions& options, const StringMap& environment) {
  const bool alone = families.size() == 1;
  StopSignals signals;
  auto settings = manager_options(options, environment);
  settings.on_finished = [&signals] { signals.interrupt(); };

  // Listeners have a thread of their own, so that they can report a stuck scheduler.
  LiveExecutor side_thread;
  Handle last_resort;
  LiveExecutor scheduler(options.threads);
  const auto host = std::make_shared<Host>(scheduler, std::make_shared<LiveNetwork>(scheduler, environment));
  host->identity = new_identity(scheduler);
  host->dry_run = options.dry_run;
  host->streaming_lists = options.streaming_lists;

  // Before any family starts, so that a port that is taken stops the program with nothing done.
  std::optional<Manager> manager;
  const auto probes = std::make_shared<Probes>();
  probes->add_liveness("scheduler", scheduler_check(scheduler, options.stall_limit));
  probes->add_readiness("families", [] { return "starting"; });
  const auto probe_server = listen(side_thread, "health-probe", options.health_probe_bind_address, probes);
  const auto metrics_server =
      listen(side_thread, "metrics", options.metrics_bind_address, metrics_endpoint(host->metrics));
  manager.emplace(host, std::move(families), std::move(settings));
  probes->add_readiness("families", [&manager] { return manager->not_ready(); });

  const bool signalled = signals.wait();
  last_resort = side_thread.after(options.shutdown_grace + shutdown_overrun,
                                  [] { exit_at_once("the shutdown is stuck"); });
  if (signalled) {
    log::info("stopping");
    manager->stop();
    if (signals.wait()) exit_at_once("stopped at once by a second signal");
  }
  for (const auto& [name, phase, problem] : manager->families()) {
    if (phase == FamilyStatus::Phase::failed)
      throw Error(alone ? problem : fmt::format("{}: {}", name, problem));
  }
  return 0;
}

}  // namespace

std::string_view version() { return TROUPE_VERSION; }

int report_failure(std::string_view program) {
  const auto error = current_error();
  fmt::print(stderr, "{}: {}\n", program, error.what());
  return error.kind() == ErrorKind::usage ? 2 : 1;
}

Program::Program(std::string name, std::string description, std::string version)
    : invocation_{
          .program = std::move(name), .description = std::move(description), .version = std::move(version)} {
  if (invocation_.version.empty()) invocation_.version = fmt::format("troupe {}", troupe::version());
  options_.declare(settings_);
}

int Program::run(std::vector<std::string> arguments) {
  try {
    invocation_.arguments = std::move(arguments);
    invocation_.environment = process_environment();
    if (const auto text = settings_.parse(invocation_)) {
      fmt::print("{}", *text);
      return 0;
    }
    options_.validate();
    configure_logs(options_);
    report_fatal_signals();
    raise_open_file_limit();
    std::vector<Family> families;
    families.reserve(makers_.size());
    for (const auto& make : makers_) families.push_back(make());
    if (families.empty()) throw Error("there is no family to run");
    return serve(std::move(families), options_, invocation_.environment);
  } catch (...) {
    return report_failure(invocation_.program);
  }
}

int run(int argc, char** argv, Family family) {
  Program program(family.name());
  program.add([&family] { return std::move(family); });
  return program.run(argc, argv);
}

}  // namespace troupe
