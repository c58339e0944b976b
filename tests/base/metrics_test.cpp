#include <optional>
#include <thread>

#include <catch2/catch.hpp>

#include <troupe/base/metrics.hpp>

namespace troupe {
namespace {

using Catch::Contains;

TEST_CASE("A series is published from zero for as long as a copy of it exists") {
  Metrics metrics;
  std::optional first = metrics.counter("passes_total", "Passes.", {{"shard", "a"}});
  CHECK_THAT(metrics.render(), Contains("# TYPE passes_total counter\npasses_total{shard=\"a\"} 0\n"));
  std::optional second = metrics.counter("passes_total", "Passes.", {{"shard", "a"}});
  first->add();
  second->add(2);
  first.reset();
  CHECK_THAT(metrics.render(), Contains("passes_total{shard=\"a\"} 3\n"));
  second.reset();
  CHECK(metrics.render().empty());
}

TEST_CASE("Gauges and histograms are rendered, with label values escaped") {
  Metrics metrics;
  const auto depth = metrics.gauge("depth", "Depth.", {{"name", "a\"\n"}});
  depth.set(5);
  depth.add(-7);
  const auto seconds = metrics.histogram("seconds", "Time.", {}, {1, 10});
  for (const double value : {1.0, 2.0, 20.0}) seconds.observe(value);
  CHECK_THAT(metrics.render(), Contains(R"(depth{name="a\"\n"} -2)") &&
                                   Contains("seconds_count 3\nseconds_sum 23\nseconds_bucket{le=\"1\"} 1\n"
                                            "seconds_bucket{le=\"10\"} 2\nseconds_bucket{le=\"+Inf\"} 3\n"));
}

TEST_CASE("A metric that would corrupt the page is refused") {
  Metrics metrics;
  const auto depth = metrics.gauge("depth", "Depth.");
  CHECK_THROWS_WITH(metrics.counter("depth", "Depth."), Contains("another type"));
  CHECK_THROWS_WITH(metrics.counter("a-b", ""), Contains("not a valid metric name"));
  CHECK_THROWS_WITH(metrics.counter("a", "", {{"b c", ""}}), Contains("not a valid label"));
  CHECK_THROWS_WITH(metrics.histogram("h", "", {}, {2, 1}), Contains("must rise"));
}

TEST_CASE("Series come and go on many threads, and may outlive their registry") {
  std::optional<Metrics> metrics(std::in_place);
  const auto total = metrics->counter("total", "");
  const auto churn = [&] {
    for (int round = 0; round < 500; ++round) {
      metrics->gauge("brief", "").add(1);
      total.add();
      metrics->render();
    }
  };
  {
    const std::jthread one(churn);
    const std::jthread other(churn);
  }
  CHECK_THAT(metrics->render(), Contains("total 1000\n") && !Contains("brief"));
  metrics.reset();
  total.add();
}

TEST_CASE("A summary gives three quantiles, a sum and a count") {
  Metrics metrics;
  const auto summary = metrics.summary("took", "", {{"phase", "a"}});
  for (int i = 0; i < 10; ++i) summary.observe(2);
  CHECK_THAT(metrics.render(), Contains("# TYPE took summary") && Contains("took_sum{phase=\"a\"} 20\n") &&
                                   Contains("took{phase=\"a\",quantile=\"0.9\"} 2\n"));
}

}  // namespace
}  // namespace troupe
