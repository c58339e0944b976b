#include <array>
#include <thread>

#include <catch2/catch.hpp>
#include <sys/resource.h>
#include <unistd.h>

#include <troupe/base/error.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/log_activity.hpp>
#include <troupe/runtime/signals.hpp>

#include "tests/support/process.hpp"

namespace troupe {
namespace {

using Catch::Contains;

int recurse(int depth) {
  std::array<volatile char, 1024> frame{};
  return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

void misbehave(const std::string& how) {
  const std::string object = "widget default/w-1";
  const log::Activity activity(object);
  if (how == "overflow") recurse(0);
  if (how == "throw") throw Error("nobody caught this");
  std::raise(std::stoi(how));
}

// Hidden: the tests below run it in a process of its own.
TEST_CASE("misbehaving child", "[.]") {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  report_fatal_signals();
  std::thread(misbehave, process_environment().at("MISBEHAVE")).join();
  CHECK(test::run({"sh", "-c", "kill -PIPE $$"}).status == 128 + SIGPIPE);
}

test::Finished run_child(const std::string& how) {
  return test::run({"/proc/self/exe", "misbehaving child"}, "", {.environment = {{"MISBEHAVE", how}}});
}

TEST_CASE("A fatal signal names the object, prints a backtrace and still ends the process") {
  const int number = GENERATE(SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL);
  const auto child = run_child(std::to_string(number));
  CHECK(child.status == 128 + number);
  CHECK_THAT(child.errors, Contains("while working on widget default/w-1\nbacktrace:\n") && Contains("[0x"));
}

TEST_CASE("A stack overflow on another thread is reported") {
  const auto child = run_child("overflow");
  CHECK(child.status == 128 + SIGSEGV);
  CHECK_THAT(child.errors, Contains("SIGSEGV while working on widget default/w-1"));
}

TEST_CASE("An uncaught exception is reported with its text and the object") {
  const auto child = run_child("throw");
  CHECK(child.status == 128 + SIGABRT);
  CHECK_THAT(child.errors, Contains("nobody caught this") && Contains("widget default/w-1"));
}

TEST_CASE("A broken pipe ends a child process, but not this one") {
  CHECK(run_child(std::to_string(SIGPIPE)).status == 0);
}

TEST_CASE("Each stop signal or interruption ends one wait") {
  StopSignals signals;
  CHECK_THROWS_AS(StopSignals(), Error);
  std::raise(SIGTERM);
  CHECK(signals.wait());
  const std::jthread interrupter([&] { signals.interrupt(); });
  CHECK_FALSE(signals.wait());
  const std::jthread sender([] { kill(getpid(), SIGINT); });
  CHECK(signals.wait());
}

TEST_CASE("Child processes can still be stopped while stop signals are caught") {
  const StopSignals signals;
  CHECK(test::run({"sh", "-c", "kill -TERM $$"}).status == 128 + SIGTERM);
}

}  // namespace
}  // namespace troupe
