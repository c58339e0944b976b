#include <thread>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/log_activity.hpp>

#include "tests/support/process.hpp"

namespace troupe {
namespace {

using Catch::EndsWith;

struct CapturedLog {
  std::vector<std::string> lines;
  Handle capture = log::redirect([this](std::string_view line) { lines.emplace_back(line); });
  Handle restore{[] { log::configure(log::Level::info, log::Format::text); }};
};

TEST_CASE_METHOD(CapturedLog, "Users' text cannot forge a line or a field of a text log") {
  log::warn("two\nlines", {{"name", "w-1"}, {"note", "a b=\"c\"\x1b"}, {"none", ""}});
  REQUIRE(lines.size() == 1);
  CHECK_THAT(lines[0], EndsWith(R"(Z WARN  "two\nlines" name=w-1 note="a b=\"c\"\u001b" none="")"));
}

TEST_CASE_METHOD(CapturedLog, "A JSON log line is one object, whatever the bytes") {
  log::configure(log::Level::debug, log::Format::json);
  log::debug("say \"{}\"\n", {{"name", "a\xff"}});
  const auto line = Json::parse(lines.at(0));
  CHECK(line["level"] == "debug");
  CHECK(line["msg"] == "say \"{}\"\n");
  CHECK(line["name"] == "a\uFFFD");
  CHECK_NOTHROW(parse_time(line["ts"].get<std::string>()));
}

TEST_CASE_METHOD(CapturedLog, "Lines below the level are dropped") {
  log::configure(log::Level::warn, log::Format::text);
  log::info("dropped");
  log::error("kept");
  log::configure(log::Level::off, log::Format::text);
  log::error("dropped");
  REQUIRE(lines.size() == 1);
  CHECK_THAT(lines[0], EndsWith("ERROR kept"));
}

// Hidden: the next test runs it in a process of its own.
TEST_CASE("logging child", "[.]") {
  log::info("last words");
  std::_Exit(3);
}

TEST_CASE("A line is on standard output at once") {
  const auto child = test::run({"/proc/self/exe", "logging child"});
  CHECK(child.status == 3);
  CHECK_THAT(child.output, Catch::Contains("INFO  last words\n"));
}

TEST_CASE("Activities nest, and belong to their thread") {
  const std::string outer = "outer";
  const std::string inner = "inner";
  const log::Activity first(outer);
  {
    const log::Activity second(inner);
    CHECK(log::Activity::current() == inner);
  }
  CHECK(log::Activity::current() == outer);
  const char* elsewhere = "unset";
  std::thread([&] { elsewhere = log::Activity::current(); }).join();
  CHECK(elsewhere == nullptr);
}

}  // namespace
}  // namespace troupe
