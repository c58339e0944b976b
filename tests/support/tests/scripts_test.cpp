#include <catch2/catch.hpp>

#include "tests/support/control_plane.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {
namespace {

using Catch::Contains;
using Catch::EndsWith;

const std::filesystem::path source = TROUPE_SOURCE_DIR;

// Hidden: the runner's tests run these in a process of their own.
TEST_CASE("sample passes", "[.][sample]") { SUCCEED(); }
TEST_CASE("sample skips", "[.][sample]") {
  NEEDS_UPSTREAM_DATA();
  FAIL("not skipped");
}
TEST_CASE("sample fails", "[.]") { FAIL("the reason"); }

/// Runs the runner on a shell script that stands for a test program with one slow test.
Finished run_tests(const std::string& body, const std::string& limit = "300") {
  const TempDir folder;
  const auto program =
      folder.write("a_test", "#!/bin/sh\n[ \"$2\" = '[slow]' ] && echo slow one && exit 1\n" + body);
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  const StringMap environment{{"SELF", std::filesystem::read_symlink("/proc/self/exe")},
                              {"TROUPE_UPSTREAM_DATA", ""}};
  return run({"python3", source / "scripts/run_tests.py", "--limit", limit, program}, "", {environment});
}

TEST_CASE("The runner counts tests that end early, and slow ones, as skipped") {
  const auto done = run_tests(R"("$SELF" '[sample]')");
  CHECK(done.status == 0);
  CHECK_THAT(done.output, Contains("SKIPPED: sample skips") && EndsWith("\n1 passed, 0 failed, 2 skipped\n"));
}

TEST_CASE("The runner shows a failure and fails") {
  const auto done = run_tests(R"("$SELF" 'sample passes,sample skips,sample fails')");
  CHECK(done.status == 1);
  CHECK_THAT(done.output, Contains("the reason") && EndsWith("\n1 passed, 1 failed, 2 skipped\n"));
}

TEST_CASE("The runner counts a crash, a silent exit and a hang as failures") {
  CHECK_THAT(run_tests(R"("$SELF" 'sample passes'; kill -KILL $$)").output,
             Contains("signal 9") && Contains("1 passed, 1 failed"));
  CHECK_THAT(run_tests("exit 0").output, Contains("0 passed, 1 failed"));
  CHECK_THAT(run_tests("exec sleep 600", "0.2").output, Contains("killed after") && Contains(" 1 failed"));
}

TEST_CASE("A sanitizer's report fails a program whose tests all pass") {
  const TempDir folder;
  // As a child process does whose status no test looks at.
  const auto program = folder.write("asan/tests/a_test", R"(#!/bin/sh
[ "$1" = --list-test-names-only ] && exit 0
echo 'SUMMARY: a leak' >"$(echo "$ASAN_OPTIONS" | cut -d "'" -f 2).1"
echo 'All tests passed (1 assertion in 1 test case)')");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  const auto done = run({"python3", source / "scripts/run_tests.py", program});
  CHECK(done.status == 1);
  CHECK_THAT(done.output, Contains("SUMMARY: a leak") && EndsWith("\n1 passed, 1 failed, 0 skipped\n"));
}

/// An empty project with our scripts and settings, and a cache of its own.
struct Checkout {
  TempDir folder;

  Checkout() {
    for (const auto* name : {"scripts", ".clang-tidy", ".clang-format"}) {
      std::filesystem::copy(source / name, folder.path() / name);
    }
    folder.write("build/debug/compile_commands.json", "[]");
  }

  Finished lint(const std::string& file) const {
    return run({"python3", "scripts/lint.py", file}, "",
               {.environment = {{"XDG_CACHE_HOME", folder.path() / ".cache"}}, .directory = folder.path()});
  }
};

TEST_CASE_METHOD(Checkout, "Lint remembers a pass only until a header of the file changes") {
  folder.write("base/a.cpp", "#include \"base/a.hpp\"\n");
  folder.write("base/a.hpp", "int well_named();\n");
  CHECK_THAT(lint("base").output, Contains("Running clang-tidy") && Contains("found nothing"));
  CHECK_THAT(lint("base").output, !Contains("Running clang-tidy") && Contains("found nothing"));
  folder.write("base/a.hpp", "int BadlyNamed();\n");
  CHECK_THAT(lint("base/a.cpp").output, Contains("base/a.hpp:1:5: error: invalid case style"));
  CHECK(lint("base/a.cpp").status == 1);
}

TEST_CASE_METHOD(Checkout,
                 "Lint finds a fault in any file of a folder, and none where two only share a name") {
  for (const std::string name : {"a", "b", "c"})
    folder.write("base/" + name + ".cpp", "static int own = 1;\n");
  CHECK_THAT(lint("base").output, Contains("found nothing"));
  folder.write("base/a.cpp", "int fine();\n");
  folder.write("base/b.cpp", "int BadlyNamed();\n");
  CHECK_THAT(lint("base").output, Contains("base/b.cpp:1:5: error: invalid case style"));
}

TEST_CASE_METHOD(Checkout, "Lint finds bad format and includes that break the layering") {
  const auto [file, text, finding] = GENERATE(table<std::string, std::string, std::string>({
      {"base/a.cpp", "int  a;", "clang-format"},
      {"k8s/a.cpp", "#include <troupe/k8s/sim/x.hpp>", "k8s/a.cpp:1: k8s/sim/ is a higher layer"},
      {"runtime/a.cpp", "#include <caf/x.hpp>", "only actors/core/ may include"},
      {"actors/efa/a.cpp", "#include <troupe/actors/nexus/x.hpp>", "no family includes another"},
  }));
  folder.write(file, text + '\n');
  const auto done = lint(file);
  CHECK(done.status == 1);
  CHECK_THAT(done.output, Contains(finding));
}

}  // namespace
}  // namespace troupe::test
