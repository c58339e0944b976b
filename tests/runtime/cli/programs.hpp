// The built programs, run as a user runs them.
#pragma once

#include <csignal>

#include <catch2/catch.hpp>

#include <troupe/k8s/http/transport.hpp>

#include "tests/support/control_plane.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

using Catch::Contains;
using Words = std::vector<std::string>;

extern const std::string troupe_program;
extern const std::string widget_program;
/// See puppet/main.cpp.
extern const std::string puppet_program;
extern const std::string demo_script;
std::filesystem::path source_folder();

Words operator+(Words first, const Words& second);
/// Flags for that kubeconfig, with the listeners on free loopback ports.
Words on(const std::filesystem::path& kubeconfig);

/// Its output. Ends the test unless its status is 0.
std::string succeed(const Finished& finished);
/// Fails the test unless the Python script, at that path in tests/, passes on the built program.
void script_passes(const std::string& path);
/// The text of a kubeconfig for that ServiceAccount.
std::string kubeconfig_as(const ControlPlane& cluster, const std::string& ns, const std::string& account);

/// A program that runs families. If the test fails while this exists, its log is shown.
class ManagerProcess : public Process {
 public:
  explicit ManagerProcess(const Words& command, const ProcessOptions& options = {});

  /// Waits for the text; false if it does not come.
  [[nodiscard]] bool logs(std::string_view text) const;
  int port(const std::string& listener) const;
  HttpResponse probe(const std::string& path) const;
  std::string metrics() const;
  /// The first series that starts so; -1 if there is none.
  double metric(const std::string& series) const;

  ~ManagerProcess();

 private:
  int exceptions_ = std::uncaught_exceptions();
};

/// A `troupe sandbox` that is serving.
class Sandbox {
 public:
  explicit Sandbox(int clusters = 1, const Words& launcher = {});

  std::filesystem::path kubeconfig(int number = 1) const;
  const Process& process() const { return process_; }

 private:
  TempDir folder_;
  Process process_;
};

}  // namespace troupe::test
