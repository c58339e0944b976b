#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/log.hpp>
#include <troupe/config/settings.hpp>

#include "tests/support/temp_dir.hpp"

namespace troupe {
namespace {

using Catch::Contains;
using Catch::EndsWith;
using Words = std::vector<std::string>;

struct Program {
  test::TempDir folder;
  Settings root;
  Settings& nexus = root.section("nexus");
  std::string level = "info";
  std::string space = "nexus";
  bool elect = false;
  int workers = 2;
  std::int64_t bytes = 0;
  double rate = 0.5;
  Duration delay = 30ms;
  Words aliases{"old"};
  Setting& workers_setting = nexus.add("workers", workers, "Passes at once").at_least(1);

  Program() {
    root.environment_prefix("TROUPE_");
    root.add("log-level", level, "How much").one_of({"debug", "info", "off"});
    root.add("leader-elect", elect, "Hold a Lease");
    root.add("v", bytes, "Ignored").hidden();
    nexus.environment_prefix("NEXUS__");
    nexus.own_file([this](const StringMap&) { return folder.path() / "own.yaml"; });
    nexus.add("controller-namespace", space, "Where").flag("namespace").variable("POD_NAMESPACE");
    nexus.add("rate", rate, "How fast");
    nexus.add("base-delay", delay, "First retry").at_least(1ms);
    nexus.add("aliases", aliases, "Names").check([](const std::string& alias) {
      if (alias == "root") throw Error("root is reserved");
    });
  }

  std::optional<std::string> parse(Words arguments, StringMap environment = {}) {
    return root.parse({"troupe", "Runs things", "troupe 1.2", std::move(arguments), std::move(environment)});
  }
  std::string config(std::string_view text) const {
    return "--config=" + folder.write("config.yaml", text).string();
  }
  std::string refusal(Words arguments, StringMap environment = {}) {
    try {
      parse(std::move(arguments), std::move(environment));
    } catch (const Error& error) {
      CHECK(error.kind() == ErrorKind::usage);
      return error.what();
    }
    return "accepted";
  }
};

TEST_CASE_METHOD(Program, "Defaults stand when nothing is given") {
  CHECK_FALSE(parse({}));
  CHECK(workers == 2);
  CHECK(aliases == Words{"old"});
  CHECK_FALSE(workers_setting.given());
}

TEST_CASE_METHOD(Program, "A flag beats a variable, which beats --config, which beats a section's file") {
  const int sources = GENERATE(1, 2, 3, 4);
  folder.write("own.yaml", "workers: 1");
  Words arguments;
  StringMap environment;
  if (sources >= 2) arguments.push_back(config("nexus: {workers: 2}"));
  if (sources >= 3) environment["NEXUS__WORKERS"] = "3";
  if (sources >= 4) arguments.emplace_back("--workers=4");
  parse(arguments, environment);
  CHECK(workers == sources);
  CHECK(workers_setting.given());
}

TEST_CASE_METHOD(Program, "Go's spellings of flags work, and the last one wins") {
  parse({"-workers", "7", "--leader-elect", "-base-delay=1m30s", "--rate", "-2.5", "--v", "9000000000",
         "--controller-namespace=a", "-namespace", "--b=[c,d]"});
  CHECK(workers == 7);
  CHECK(elect);
  CHECK(delay == 90s);
  CHECK(rate == -2.5);
  CHECK(bytes == 9'000'000'000);
  CHECK(space == "--b=[c,d]");
}

TEST_CASE_METHOD(Program, "A bool flag can be turned off") {
  elect = true;
  parse({"--leader-elect=false"}, {{"TROUPE_LEADER_ELECT", "true"}});
  CHECK_FALSE(elect);
}

TEST_CASE_METHOD(Program, "An empty flag or variable is a value, while empty text in a file is none") {
  std::string expected;
  SECTION("flag") { parse({"--namespace=", "--workers=3"}); }
  SECTION("variable") { parse({}, {{"NEXUS__CONTROLLER_NAMESPACE", ""}, {"POD_NAMESPACE", "lower"}}); }
  SECTION("further variable") { parse({}, {{"POD_NAMESPACE", ""}}); }
  SECTION("file") {
    parse({config("nexus: {controller-namespace: '', workers: ''}")});
    expected = "nexus";
  }
  CHECK(space == expected);
}

TEST_CASE_METHOD(Program, "A list takes commas, repeats or a YAML list, and replaces lower ranks") {
  SECTION("flags") { parse({"--aliases=a, b", "--nexus.aliases", "c"}, {{"NEXUS__ALIASES", "x"}}); }
  SECTION("variable") { parse({}, {{"NEXUS__ALIASES", "a,b,c"}}); }
  SECTION("file") { parse({config("nexus: {aliases: [a, b, c]}")}); }
  CHECK(aliases == Words{"a", "b", "c"});
}

TEST_CASE_METHOD(Program, "A file with a BOM, CRLF and comments reads like a clean one") {
  const auto path =
      folder.write("c.yaml", "\xEF\xBB\xBF# hi\r\nleader-elect: yes\r\nnexus:\r\n  workers: 5 # x\r\n");
  parse({}, {{"TROUPE_CONFIG", path}});
  CHECK(elect);
  CHECK(workers == 5);
}

TEST_CASE_METHOD(Program, "A wrong flag is refused in one line that names it") {
  const auto [arguments, message] = GENERATE(table<Words, std::string>({
      {{"--token=secret"}, "--token: unknown flag; see --help"},
      {{"--workers"}, "--workers: needs a value"},
      {{"--workers=2x"}, R"(--workers: "2x" is not a whole number)"},
      {{"--workers=3000000000"}, R"(--workers: "3000000000" is out of range)"},
      {{"--workers=0"}, "--workers: must be at least 1, not 0"},
      {{"--rate=nan"}, R"(--rate: "nan" is not a number)"},
      {{"--base-delay=0"}, "--base-delay: must be at least 1ms, not 0s"},
      {{"--log-level=a\nb"}, R"(--log-level: "a b" is not one of debug, info, off)"},
      {{"--leader-elect=maybe"}, R"(--leader-elect: "maybe" is neither true nor false)"},
      {{"--leader-elect", "false"}, "false: unexpected argument; write --FLAG=false"},
      {{"--aliases=a,root"}, "--aliases: root is reserved"},
  }));
  CHECK(refusal(arguments) == message);
}

TEST_CASE_METHOD(Program, "A wrong variable is refused by its name") {
  CHECK_THAT(refusal({}, {{"NEXUS__BASE_DELAY", "5"}}),
             Contains(R"(NEXUS__BASE_DELAY: "5" is not a duration)"));
}

TEST_CASE_METHOD(Program, "A wrong file is refused with its name and the key") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"wrokers: 1", "wrokers: unknown key"},
      {"nexus: {wrokers: 1}", "nexus.wrokers: unknown key"},
      {"nexus: {workers: 1.5}", R"(nexus.workers: "1.5" is not a whole number)"},
      {"nexus: {workers: [1]}", "nexus.workers: must be one plain value"},
      {"nexus: {aliases: [{a: b}]}", "nexus.aliases: must be a list of plain values"},
      {"nexus: 3", "nexus: must be a map of settings"},
      {"log-level: off", "log-level: YAML reads this as a boolean; put it in quotes"},
      {"config: other.yaml", "config: one file cannot name another"},
      {"- a", "must be a map of settings"},
  }));
  CHECK_THAT(refusal({config(text)}), EndsWith("/config.yaml: " + message));
}

TEST_CASE_METHOD(Program, "A --config file that is missing, broken or huge is refused") {
  CHECK_THAT(refusal({config("a: [")}), Contains("config.yaml: ") && Contains("line"));
  CHECK_THAT(refusal({config(std::string(2 << 20, '#'))}), Contains("larger than"));
  CHECK_THAT(refusal({"--config", folder.path() / "absent.yaml"}), Contains("absent.yaml: No such file"));
}

TEST_CASE_METHOD(Program, "An unknown key in a section's own file only warns") {
  std::string logged;
  const auto capture = log::redirect([&](std::string_view line) { logged += line; });
  folder.write("own.yaml", "colour: red\nworkers: 9");
  parse({});
  CHECK(workers == 9);
  CHECK_THAT(logged, Contains("own.yaml") && Contains("key=colour"));
}

TEST_CASE_METHOD(Program, "A flag of both the root and a section sets both, and each checks it") {
  std::string own_level;
  nexus.add("log-level", own_level, "How much").one_of({"debug", "trace"});
  SECTION("shared") {
    parse({"--log-level=debug"});
    CHECK(level + own_level == "debugdebug");
  }
  SECTION("qualified") {
    parse({"--nexus.log-level=trace"});
    CHECK(level + own_level == "infotrace");
  }
  SECTION("refused by one") { CHECK_THAT(refusal({"--log-level=off"}), Contains("debug, trace")); }
}

TEST_CASE_METHOD(Program, "A section sets a setting that it adopts, in its own words") {
  nexus.adopt("log-level", [](const std::string& text) { return text == "DISABLED" ? "off" : "info"; });
  level = "untouched";
  std::string expected = "off";
  SECTION("variable") { parse({}, {{"NEXUS__LOG_LEVEL", "DISABLED"}, {"TROUPE_LOG_LEVEL", "debug"}}); }
  SECTION("flag in the section's words") { parse({"--log-level=DISABLED"}); }
  SECTION("flag in the root's words") { parse({"--log-level=off"}, {{"NEXUS__LOG_LEVEL", "x"}}); }
  SECTION("the root's variable over the section's file") {
    folder.write("own.yaml", "log-level: x");
    parse({}, {{"TROUPE_LOG_LEVEL", "off"}});
  }
  SECTION("an unknown word") {
    folder.write("own.yaml", "log-level: LOUD");
    parse({});
    expected = "info";
  }
  CHECK(level == expected);
}

TEST_CASE_METHOD(Program, "A flag of two sections must name its section") {
  int other_workers = 1;
  root.section("efa").add("workers", other_workers, "Passes at once");
  CHECK(refusal({"--workers=3"}) == "--workers: ambiguous; write --nexus.workers or --efa.workers");
  CHECK_THAT(*parse({"-h"}), Contains("--efa.workers") && Contains("--nexus.workers"));
  parse({"--efa.workers=3"});
  CHECK(other_workers == 3);
  CHECK(workers == 2);
}

TEST_CASE_METHOD(Program, "Help shows sections, defaults and variables, even beside a wrong value") {
  nexus.adopt("log-level", [](const std::string& text) { return text; });
  const auto help = parse({"--workers=x", "--help"}).value();
  CHECK_THAT(help, Contains("Runs things") && Contains("Options of nexus:") && Contains("--config FILE"));
  CHECK_THAT(help, Contains("First retry (default 30ms) [$NEXUS__BASE_DELAY]"));
  CHECK_THAT(help, Contains("--log-level debug|info|off") && Contains("--namespace") && !Contains("Ignored"));
  CHECK(parse({"-version"}) == "troupe 1.2\n");
}

}  // namespace
}  // namespace troupe
