// Runs the scripts in tests/guards.
#include "tests/runtime/cli/programs.hpp"

namespace troupe::test {
namespace {

TEST_CASE("Files as people save them work as clean ones do, or the cause is named") {
  script_passes("guards/files.py");
}

TEST_CASE("Past each limit a process refuses, within a cap on memory and time") {
  script_passes("guards/limits.py");
}

TEST_CASE("No family tells a credential, or sends it to another host") { script_passes("guards/secrecy.py"); }

}  // namespace
}  // namespace troupe::test
