// Runs the scripts in tests/guards.
#include "tests/runtime/cli/programs.hpp"

namespace troupe::test {
namespace {

void passes(const std::string& script) {
  const Process process({"python3", "-B", source_folder() / "tests/guards" / script},
                        {.environment = {{"TROUPE", troupe_program}}});
  const auto status = process.wait(10min);
  INFO(process.output() << process.errors());
  CHECK(status == 0);
}

TEST_CASE("Files as people save them work as clean ones do, or the cause is named") { passes("files.py"); }

TEST_CASE("Past each limit a process refuses, within a cap on memory and time") { passes("limits.py"); }

TEST_CASE("No family tells a credential, or sends it to another host") { passes("secrecy.py"); }

}  // namespace
}  // namespace troupe::test
