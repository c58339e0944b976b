#include "tests/runtime/cli/programs.hpp"

#include <iostream>

#include <fmt/format.h>

#include <troupe/k8s/auth/live_network.hpp>

#include "tests/support/http.hpp"

namespace troupe::test {
namespace {

HttpResponse get(int port, const std::string& path) {
  LiveExecutor executor;
  const auto server = LiveNetwork(executor, {}).connect({.server = fmt::format("http://127.0.0.1:{}", port)});
  return fetch(*server, {.target = path});
}

}  // namespace

const std::string troupe_program = TROUPE_PROGRAM;
const std::string widget_program = WIDGET_PROGRAM;
const std::string puppet_program = PUPPET_PROGRAM;
const std::string demo_script = SCRIPTS_FOLDER "/demo.py";

std::filesystem::path source_folder() { return std::filesystem::path(SCRIPTS_FOLDER).parent_path(); }

void script_passes(const std::string& path) {
  const Process process({"python3", "-B", source_folder() / "tests" / path},
                        {.environment = {{"TROUPE", troupe_program}}});
  const auto status = process.wait(10min);
  INFO(process.output() << process.errors());
  CHECK(status == 0);
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words on(const std::filesystem::path& kubeconfig) {
  return {"--kubeconfig", kubeconfig, "--metrics-bind-address=127.0.0.1:0",
          "--health-probe-bind-address=127.0.0.1:0", "--admin-bind-address=127.0.0.1:0"};
}

std::string succeed(const Finished& finished) {
  INFO(finished.output << finished.errors);
  REQUIRE(finished.status == 0);
  return finished.output;
}

std::string kubeconfig_as(const ControlPlane& cluster, const std::string& ns, const std::string& account) {
  const auto token = succeed(cluster.kubectl({"create", "token", account, "--namespace", ns}));
  auto kubeconfig = read_file(cluster.kubeconfig());
  return kubeconfig.replace(kubeconfig.find(cluster.token()), cluster.token().size(), trim(token));
}

ManagerProcess::ManagerProcess(const Words& command, const ProcessOptions& options)
    : Process(command, options) {}

ManagerProcess::~ManagerProcess() {
  if (std::uncaught_exceptions() > exceptions_) std::cerr << "The manager's log:\n" << output() << errors();
}

bool ManagerProcess::logs(std::string_view text) const {
  return eventually([&] { return output().contains(text) || !running(); }) && output().contains(text);
}

int ManagerProcess::port(const std::string& listener) const {
  const auto marker = "listening for=" + listener + " port=";
  if (!logs(marker)) throw Error("nothing listens for " + listener);
  const auto log = output();
  return std::stoi(log.substr(log.find(marker) + marker.size()));
}

HttpResponse ManagerProcess::probe(const std::string& path) const { return get(port("health-probe"), path); }

std::string ManagerProcess::metrics() const { return get(port("metrics"), "/metrics").body; }

double ManagerProcess::metric(const std::string& series) const {
  const auto text = metrics();
  for (const auto line : split(text, '\n')) {
    if (line.starts_with(series)) return std::stod(std::string(line.substr(line.rfind(' '))));
  }
  return -1;
}

Sandbox::Sandbox(int clusters, const Words& launcher)
    : process_(launcher + Words{troupe_program, "sandbox", "--clusters", std::to_string(clusters), "--dir",
                                folder_.path() / "new folder"}) {
  if (!eventually([&] { return exists(kubeconfig(clusters)) || !process_.running(); }) || !process_.running())
    throw Error("the sandbox did not start: " + process_.errors());
}

std::filesystem::path Sandbox::kubeconfig(int number) const {
  return folder_.path() / "new folder" / fmt::format("cluster-{}.kubeconfig", number);
}

}  // namespace troupe::test
