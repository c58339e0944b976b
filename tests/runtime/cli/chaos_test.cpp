#include "tests/runtime/cli/programs.hpp"

namespace troupe::test {
namespace {

Finished run_script(const std::string& name, const Words& arguments = {}) {
  return run(Words{"python3", source_folder() / "tests/chaos" / name} + arguments);
}

TEST_CASE("Each check of the chaos run finds the fault that it is for") {
  const auto result = run_script("checks_test.py");
  CAPTURE(result.errors);
  CHECK(result.status == 0);
}

TEST_CASE("Two replicas of all five families hold through a short chaos run", "[real]") {
  NEEDS_CONTROL_PLANE();
  const auto mesh = std::filesystem::path(troupe_program).parent_path() / "bench/stand_in_mesh";
  const auto result =
      run_script("chaos.py", {"--short", "--seed=1", "--troupe", troupe_program, "--mesh", mesh});
  CAPTURE(result.errors, result.output);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, Contains("All checks passed"));
}

}  // namespace
}  // namespace troupe::test
