#include <catch2/catch.hpp>

#include <troupe/actors/optimize/report/report.hpp>
#include <troupe/troupe.hpp>

using namespace troupe;
using namespace troupe::optimize;
using Catch::Contains;
using State = search::Observation::State;

namespace {

Report sample() {
  const auto trial = [](int cpu, const char* gc, double cost, double speed) {
    return search::Observation{
        {{"cpu", cpu}, {"<gc>", gc}}, State::completed, {{"cost", cost}, {"speed", speed}}};
  };
  return {"shop",
          "perf",
          "Running",
          10,
          {.parameters = {{"cpu", 1, 9}, {.name = "<gc>", .values = {"G1", "=cmd()"}}},
           .metrics = {{"cost", true}, {"speed", false}}},
          {{1, trial(5, "G1", 5, 5), true},
           {2, trial(3, "=cmd()", 3, 6)},
           {3, trial(9, "G1", 9, 8)},
           {4, {{{"cpu", 1}, {"<gc>", "G1"}}, State::failed}, false, "OOMKilled", "<script>\"a\",\n\x1b[2J"},
           {5, {{{"cpu", 2}, {"<gc>", "G1"}}}}}};
}

}  // namespace

TEST_CASE("A report names the baseline and the trials that no other beats") {
  const auto json = Json::parse(report_as_json(sample()));
  CHECK(json["baseline"] == 1);
  CHECK(json["best"] == Json::array({2, 3}));
  CHECK(json["trials"][1]["assignments"]["cpu"] == 3);
  CHECK(json["trials"][4]["state"] == "pending");
}

TEST_CASE("Names and messages stay text in a page, a spreadsheet and a terminal") {
  const auto page = report_as_html(sample());
  CHECK_THAT(page, Contains("&#60;gc&#62;") && Contains("<svg") && !Contains("<gc>") && !Contains("<script"));
  const auto csv = report_as_csv(sample());
  CHECK_THAT(csv, Contains("\n2,completed,false,true,3,\"'=cmd()\",3,6,,,,\n"));
  CHECK_THAT(csv, Contains(",OOMKilled,\"<script>\"\"a\"\",\n"));
  CHECK_THAT(report_as_table(sample()), Contains("OOMKilled") && !Contains("\x1b"));
}

TEST_CASE("An experiment with no trials, or one, has a report in each format") {
  auto report = sample();
  report.trials.resize(GENERATE(0, 1));
  for (const auto format : {report_as_table, report_as_json, report_as_html})
    CHECK_THAT(format(report), Contains("shop") && !Contains("nan") && !Contains("inf"));
}
