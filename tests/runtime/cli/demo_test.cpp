#include "tests/runtime/cli/programs.hpp"
#include "tests/support/control_plane.hpp"

namespace troupe::test {
namespace {

const std::string frozen_shard_is_named = R"(Algorithm "forecast" is not synced to: shard-2)";

/// Hides the control plane and kubectl from the demo.
ProcessOptions bare_machine(const TempDir& folder) {
  return {
      .environment = {{"PATH", folder.path()}, {"XDG_CACHE_HOME", folder.path()}, {"TMPDIR", folder.path()}}};
}

Words demo(const std::string& program) {
  const auto python = run({"python3", "-c", "import sys; print(sys.executable, end='')"}).output;
  return {python, demo_script, "--troupe", program};
}

TEST_CASE("The demo tells its story on real clusters", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto result = run(demo(troupe_program));
  CAPTURE(result.errors);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, Contains("real kube-apiserver") && Contains("shard-1$ kubectl get") &&
                                Contains(frozen_shard_is_named) && Contains("Done."));
}

TEST_CASE("With no control plane the demo uses the sandbox, and --keep lasts until Ctrl-C") {
  const TempDir folder;
  const Process process(demo(troupe_program) + Words{"--keep"}, bare_machine(folder));
  REQUIRE(eventually([&] { return process.output().contains("tail -f") || !process.running(); }, 5min));
  CAPTURE(process.errors());
  CHECK_THAT(process.output(), Contains("No real control plane") && Contains(frozen_shard_is_named) &&
                                   Contains("hub() { kubectl --kubeconfig="));
  CHECK(process.running());
  process.signal(SIGINT);
  CHECK(process.wait() == 0);
  CHECK(is_empty(folder.path()));
}

TEST_CASE("A demo whose manager dies fails with the manager's log") {
  const TempDir folder;
  const auto broken = folder.write("broken", "#!/bin/sh\n[ $1 = run ] && echo last words && exit 3\nexec '" +
                                                 troupe_program + "' \"$@\"\n");
  permissions(broken, std::filesystem::perms::owner_all);
  const auto result = run(demo(broken) + Words{"--sandbox"});
  CHECK(result.status == 1);
  CHECK_THAT(result.errors, Contains("exited with status 3") && Contains("last words"));
}

}  // namespace
}  // namespace troupe::test
