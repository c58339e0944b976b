#include "tests/runtime/cli/programs.hpp"

namespace troupe::test {
namespace {

void check_refusal(const Words& command, int status, const Words& mentions,
                   const StringMap& environment = {}) {
  const auto result = run(command, "", {.environment = environment});
  CAPTURE(command, result.errors);
  CHECK(result.status == status);
  CHECK(result.output.empty());
  CHECK(std::ranges::count(result.errors, '\n') == 1);
  for (const auto& mention : mentions) CHECK_THAT(result.errors, Contains(mention));
}

TEST_CASE("Every command has help") {
  const auto [command, mention] = GENERATE(table<Words, std::string>({
      {{troupe_program, "--help"}, "troupe sandbox --clusters N --dir DIR"},
      {{troupe_program, "--help"}, "troupe optimize report|convert"},
      {{troupe_program, "why", "--help"}, "-n,--namespace"},
      {{troupe_program, "run", "--help"}, "--leader-elect"},
      {{troupe_program, "run", "nexus", "--help"}, "--shard-config-path"},
      {{troupe_program, "crds", "--help"}, "nexus"},
      {{troupe_program, "sandbox", "--help"}, "--clusters"},
      {{widget_program, "--help"}, "--kubeconfig"},
  }));
  const auto result = run(command);
  CHECK(result.status == 0);
  CHECK(result.errors.empty());
  CHECK_THAT(result.output, Contains(mention));
}

TEST_CASE("Every program prints its version") {
  const auto result =
      run(GENERATE(Words{troupe_program}, Words{troupe_program, "run", "nexus"},
                   Words{troupe_program, "status"}, Words{troupe_program, "why"}, Words{widget_program}) +
          Words{"--version"});
  CHECK(result.status == 0);
  CHECK_THAT(result.output, Catch::Matches("troupe \\d+\\.\\d+\\.\\d+\n"));
}

TEST_CASE("A wrong command or family is bad usage") {
  check_refusal({troupe_program}, 2, {"--help"});
  check_refusal({troupe_program, "dance"}, 2, {"dance"});
  check_refusal({troupe_program, "run"}, 2, {"nexus"});
  check_refusal({troupe_program, "run", "nexsu"}, 2, {"nexsu", "nexus"});
  check_refusal({troupe_program, "crds", "nexus", "more"}, 2, {"more"});
}

TEST_CASE("A wrong flag, variable or config file gives one line that names it") {
  const TempDir folder;
  const auto widget = Words{widget_program, "--kubeconfig", folder.path() / "absent"};
  check_refusal(widget + Words{"--no-such-flag"}, 2, {"--no-such-flag"});
  check_refusal(widget + Words{"--threads=0"}, 2, {"--threads"});
  check_refusal(widget + Words{"--log-level=loud"}, 2, {"--log-level", "debug"});
  check_refusal(widget + Words{"--metrics-bind-address=nowhere"}, 2, {"--metrics-bind-address"});
  check_refusal(widget + Words{"--watch-namespaces=a,B/"}, 2, {"--watch-namespaces"});
  check_refusal(widget + Words{"--leader-elect", "--leader-elect-renew-deadline=20s"}, 2,
                {"--leader-elect-renew-deadline", "--leader-elect-lease-duration"});
  check_refusal(widget + Words{"--leader-elect", "--leader-elect-retry-period=9s"}, 2,
                {"--leader-elect-retry-period"});
  check_refusal(widget, 2, {"TROUPE_THREADS"}, {{"TROUPE_THREADS", "many"}});
  check_refusal(widget + Words{"--config", folder.path() / "none.yaml"}, 2, {"none.yaml"});
  check_refusal(widget + Words{"--config", folder.write("a.yaml", "treads: 2\n")}, 2, {"a.yaml", "treads"});
  check_refusal(widget + Words{"--config", folder.write("b.yaml", "shutdown-grace: soon\n")}, 2,
                {"b.yaml", "shutdown-grace"});
  check_refusal(widget + Words{"--config", folder.write("c.yaml", "a: [\n")}, 2, {"c.yaml", "line"});
}

TEST_CASE("A wrong kubeconfig gives one line that names the file and the key") {
  const TempDir folder;
  const std::string start = "current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\n";
  const auto with = [&](const std::string& text) {
    return Words{widget_program} + on(folder.write("my.kubeconfig", text));
  };
  check_refusal(Words{widget_program} + on(folder.path() / "absent"), 1, {"absent"});
  check_refusal(with("clusters: [\n"), 1, {"my.kubeconfig", "line"});
  check_refusal(with(start + "clusters: [{name: a, cluster: {}}]"), 1, {"my.kubeconfig", "server"});
  check_refusal(with(start) + Words{"--context=other"}, 1, {"my.kubeconfig", "other"});
  check_refusal(with(start + "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:0', "
                             "certificate-authority-data: '%'}}]"),
                1, {"my.kubeconfig", "certificate-authority-data"});
}

TEST_CASE("A flag outranks a variable, which outranks the config file") {
  // No kubeconfig exists, so the error shows which was chosen.
  const TempDir folder;
  const auto path = [&](const char* name) { return (folder.path() / name).string(); };
  const Words command{widget_program, "--config", folder.write("c.yaml", "kubeconfig: " + path("of-file"))};
  const StringMap environment{{"TROUPE_KUBECONFIG", path("of-variable")}};
  check_refusal(command, 1, {"of-file"});
  check_refusal(command, 1, {"of-variable"}, environment);
  check_refusal(command + Words{"--kubeconfig", path("of-flag")}, 1, {"of-flag"}, environment);
}

TEST_CASE("The sandbox refuses wrong options") {
  const TempDir folder;
  const Words sandbox{troupe_program, "sandbox"};
  check_refusal(sandbox, 2, {"--dir"});
  check_refusal(sandbox + Words{"--dir", folder.path(), "--clusters=0"}, 2, {"--clusters"});
  check_refusal(sandbox + Words{"--dir", folder.path(), "--clusters=1000000"}, 2, {"--clusters"});
  check_refusal(sandbox + Words{"--dir", folder.write("a-file", "")}, 1, {"--dir", "a-file"});
  folder.write("cluster-1.kubeconfig/in-the-way", "");
  check_refusal(sandbox + Words{"--dir", folder.path()}, 1, {"cannot write", "cluster-1.kubeconfig"});
}

TEST_CASE("A failure is one line, whatever name it repeats") {
  check_refusal({troupe_program, "optimize", "convert", "absent\nfile"}, 1, {"absent file"});
}

TEST_CASE("Output that cannot be written is a failure") {
  check_refusal({"sh", "-c", R"(exec "$0" --version >/dev/full)", troupe_program}, 1, {"cannot write"});
}

}  // namespace
}  // namespace troupe::test
