#include "tests/support/control_plane.hpp"

#include <atomic>
#include <iostream>
#include <map>
#include <mutex>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/json.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {
namespace {

constexpr const char* script_path = TROUPE_SOURCE_DIR "/scripts/control_plane.py";

std::string shell_word(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "' ";
}

/// The one run of the script that holds all the clusters of this program.
class Script {
 public:
  ~Script() {
    process_.close_input();
    process_.wait();
  }

  Json ask(const std::vector<std::string>& words) {
    const std::scoped_lock lock(mutex_);
    for (const auto& word : words) process_.write(shell_word(word));
    process_.write("\n");
    std::string line;
    const auto answered = [&] {
      line = process_.output(consumed_);
      return line.ends_with('\n');
    };
    if (!eventually([&] { return answered() || !process_.running(); }, 10min) || !answered()) {
      throw Error("the control plane did not answer " + words.front() + ": " + process_.errors());
    }
    consumed_ += line.size();
    auto reply = Json::parse(line);
    if (reply.contains("error")) throw Error(words.front() + ": " + reply["error"].get<std::string>());
    return std::move(reply["result"]);
  }

 private:
  std::mutex mutex_;
  Process process_{{"python3", script_path, "--clusters=0"}};
  std::size_t consumed_ = 0;
};

Script& script() {
  static Script instance;
  return instance;
}

/// scripts/run_tests.py counts these lines.
bool skip(std::string_view reason) {
  std::cout << "\nSKIPPED: " << Catch::getResultCapture().getCurrentTestName() << ": " << trim(reason)
            << '\n';
  return false;
}

}  // namespace

bool control_plane_or_skip() {
  static const auto check = run({"python3", script_path, "--check"});
  if (check.status == 0) return true;
  if (process_environment()["CI"] == "true") FAIL(check.errors);
  return skip(check.errors);
}

std::string control_plane_program(const std::string& name) {
  const auto* code = "import sys, toolbox; print(toolbox.control_plane_program(sys.argv[1]), end='')";
  return run({"python3", "-c", code, name}, "", {.directory = TROUPE_SOURCE_DIR "/scripts"}).output;
}

std::filesystem::path upstream_data() { return process_environment()["TROUPE_UPSTREAM_DATA"]; }
bool upstream_data_or_skip() { return !upstream_data().empty() || skip("TROUPE_UPSTREAM_DATA is not set"); }

ControlPlane& ControlPlane::shared(int index) {
  // Made first, so that it is destroyed after the clusters.
  script();
  static std::mutex mutex;
  static std::map<int, ControlPlane> clusters;
  const std::scoped_lock lock(mutex);
  return clusters[index];
}

ControlPlane::ControlPlane(const std::vector<std::string>& api_server_flags) {
  auto words = api_server_flags;
  words.insert(words.begin(), "create");
  const auto cluster = script().ask(words);
  number_ = cluster.at("number").dump();
  cluster.at("server").get_to(server_);
  cluster.at("token").get_to(token_);
  cluster.at("kubectl_command").get_to(kubectl_command_);
  kubeconfig_ = cluster.at("kubeconfig").get<std::string>();
  certificate_kubeconfig_ = cluster.at("certificate_kubeconfig").get<std::string>();
  ca_file_ = cluster.at("ca_file").get<std::string>();
}

ControlPlane::~ControlPlane() {
  try {
    script().ask({"remove", number_});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
}

Finished ControlPlane::kubectl(const std::vector<std::string>& arguments, std::string_view input) const {
  auto command = kubectl_command_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run(command, input);
}

std::string ControlPlane::new_namespace() const {
  static std::atomic<int> count = 0;
  auto name = "test-" + std::to_string(++count);
  const auto created = kubectl({"create", "namespace", name});
  if (created.status != 0) throw Error("cannot create a namespace: " + created.errors);
  return name;
}

void ControlPlane::install_crds(std::string_view yaml) const {
  const TempDir folder;
  script().ask({"install-crds", number_, folder.write("crds.yaml", yaml)});
}

void ControlPlane::start_controllers() const { script().ask({"controllers", number_}); }
void ControlPlane::freeze() const { script().ask({"freeze", number_}); }
void ControlPlane::thaw() const { script().ask({"thaw", number_}); }
void ControlPlane::stop() const { script().ask({"stop", number_}); }
void ControlPlane::start() const { script().ask({"start", number_}); }
std::int64_t ControlPlane::audit_mark() const { return script().ask({"audit-mark", number_}); }

std::vector<AuditEntry> ControlPlane::audit_since(std::int64_t mark) const {
  std::vector<AuditEntry> entries;
  for (const auto& entry : script().ask({"audit", number_, std::to_string(mark)})) {
    entries.push_back({.user = entry.at("user"),
                       .user_agent = entry.at("user_agent"),
                       .verb = entry.at("verb"),
                       .resource = entry.at("resource"),
                       .subresource = entry.at("subresource"),
                       .namespace_name = entry.at("namespace"),
                       .name = entry.at("name"),
                       .uri = entry.at("uri"),
                       .code = entry.at("code")});
  }
  return entries;
}

}  // namespace troupe::test
