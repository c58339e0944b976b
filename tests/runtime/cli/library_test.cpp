// Troupe as a stranger meets it: installed, outside the checkout.
#include "tests/runtime/cli/api.hpp"

namespace troupe::test {
namespace {

namespace fs = std::filesystem;

std::string output_of(const Words& command, const fs::path& directory = {}) {
  return succeed(run(command, "", {.directory = directory}));
}

// A sanitized library does not link into a project that is built without the sanitizer.
TEST_CASE("A new project builds on the installed library, passes its test, and reconciles with its own roles",
          "[real][unsanitized]") {
  NEEDS_CONTROL_PLANE();
  const TempDir folder;
  const auto prefix = folder.path() / "a prefix";
  // Its kind has the name of one of Troupe's types.
  const auto project = folder.path() / "config-map";
  output_of({"cmake", "--install", fs::path(troupe_program).parent_path(), "--prefix", prefix});
  output_of({prefix / "bin/troupe", "new", "config-map"}, folder.path());
  output_of({"cmake", "-B", "build", "-GNinja", "-DCMAKE_PREFIX_PATH=" + prefix.string(),
             "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-19"},
            project);
  output_of({"cmake", "--build", "build"}, project);
  CHECK(output_of({project / "build/config-map_test"}) == "passed\n");

  const auto& cluster = ControlPlane::shared();
  Api api(cluster.kubeconfig(), cluster.new_namespace());
  const Words program{project / "build/config-map"};
  const Words scope{"--watch-namespaces", api.ns(), "--leader-election-namespace", api.ns(),
                    "--leader-elect"};
  cluster.install_crds(output_of(program + Words{"crds"}));
  api.apply(output_of(program + Words{"rbac", "--service-account", api.ns() + "/app"} + scope));
  api.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}");
  const auto kubeconfig = kubeconfig_as(cluster, api.ns(), "app");
  const ManagerProcess manager(program + scope + on(folder.write("app.kubeconfig", kubeconfig)));
  api.apply(read_file(project / "sample.yaml"));
  REQUIRE(eventually([&] { return api.get({"example.com/v1", "ConfigMap"}, "sample")["status"]; }));
  CHECK(api.get({"v1", "ConfigMap"}, "sample")["data"]["text"].string() == "Hello, world");
  CHECK_THAT(manager.output(), !Contains("forbidden"));
}

TEST_CASE("A new project overwrites nothing, and needs a name that can be a kind") {
  const TempDir folder;
  folder.write("taken/main.cpp", "mine");
  const auto make = [&](const std::string& name) {
    return run({troupe_program, "new", name}, "", {.directory = folder.path()});
  };
  CHECK_THAT(make("taken").errors, Contains("it exists"));
  CHECK(read_file(folder.path() / "taken/main.cpp") == "mine");
  for (const auto* name : {"../out", "My App", "9lives", "test", ""}) CHECK(make(name).status == 2);
}

TEST_CASE("The tutorial's code is that of the starter project") {
  const auto code = read_file(source_folder() / "examples/starter/starter.hpp") +
                    read_file(source_folder() / "examples/starter/starter_test.cpp");
  const auto tutorial = read_file(source_folder() / "docs/tutorial.md");
  const std::string fence = "```cpp\n";
  REQUIRE(tutorial.contains(fence));
  for (auto at = tutorial.find(fence); at != std::string::npos; at = tutorial.find(fence, at)) {
    at += fence.size();
    CHECK_THAT(code, Contains(tutorial.substr(at, tutorial.find("```", at) - at)));
  }
}

TEST_CASE("Bash completes commands, families and their flags") {
  const auto complete = [](const Words& typed) {
    const auto* script =
        R"(source <("$0" completion bash); COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _troupe; echo "${COMPREPLY[*]}")";
    return output_of(Words{"bash", "-c", script, troupe_program} + typed);
  };
  CHECK(complete({"sa"}) == "sandbox\n");
  CHECK(complete({"run", "efa,ne"}) == "efa,nexus\n");
  CHECK(complete({"run", "nexus", "--prune-l"}) == "--prune-limit\n");
  CHECK(complete({"completion", "z"}) == "zsh\n");
}

}  // namespace
}  // namespace troupe::test
