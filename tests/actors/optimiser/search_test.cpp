#include <set>

#include <catch2/catch.hpp>

#include <troupe/actors/optimize/search/search.hpp>
#include <troupe/base/error.hpp>

using namespace troupe;
using namespace troupe::optimize::search;
using Catch::Contains;
using State = Observation::State;

namespace {

int at(const Point& point, const char* name) { return std::get<std::int32_t>(point.at(name)); }

/// A trial for which `measure` gives nothing has failed.
std::vector<Observation> search(const Problem& problem, std::size_t budget,
                                const std::function<Measurements(const Point&)>& measure,
                                std::uint64_t seed = 1) {
  std::vector<Observation> history;
  while (history.size() < budget) {
    const auto point = suggest(problem, history, seed);
    if (!point) break;
    auto& trial = history.emplace_back(*point, State::completed, measure(*point));
    if (!is_acceptable(problem, trial)) trial.state = State::failed;
  }
  return history;
}

const Problem plane{.parameters = {{"x", 0, 1000}, {"y", 0, 1000}}, .metrics = {{"cost", true}}};

Measurements bowl(const Point& point) {
  return {{"cost", std::hypot(at(point, "x") - 700, at(point, "y") - 200)}};
}

}  // namespace

TEST_CASE("The search closes in on an optimum, and one seed gives one course") {
  const auto history = search(plane, 25, bowl);
  CHECK(history[best_trials(plane, history).at(0)].values.at("cost") < 20);
  CHECK(suggest(plane, history, 1) == suggest(plane, history, 1));
  CHECK(suggest(plane, {}, 1) != suggest(plane, {}, 2));
}

TEST_CASE("Every feasible point is tried once, and then the search ends") {
  const Problem problem{
      .parameters = {{"a", 1, 4}, {"b", 1, 4}, {"fixed", 2, 2}, {.name = "gc", .values = {"G1", "Z"}}},
      .constraints = {Constraint::order("", "a", "b"),
                      {.terms = {{"a", 500}, {"b", 1000}, {"fixed", 1000}}, .bound = 6500}},
      .metrics = {{"m"}}};
  const auto history =
      search(problem, 100, [](const Point& point) { return Measurements{{"m", at(point, "a")}}; });
  std::set<Point> points;
  for (const auto& trial : history) {
    CHECK_NOTHROW(check_point(problem, trial.point));
    points.insert(trial.point);
  }
  CHECK(history.size() == 14);
  CHECK(points.size() == 14);
}

TEST_CASE("A thin region in a vast space is found, and never left") {
  constexpr auto most = std::numeric_limits<std::int32_t>::max();
  const Problem problem{
      .parameters = {{"x", -most, most}, {"y", -most, most}},
      .constraints = {{.terms = {{"x", 1000}, {"y", 1000}}, .bound = 7000},
                      {.terms = {{"x", 1000}, {"y", 1000}}, .bound = 7000, .is_upper_bound = false}},
      .metrics = {{"cost", true}}};
  const auto history =
      search(problem, 12, [](const Point& point) { return Measurements{{"cost", at(point, "x")}}; });
  REQUIRE(history.size() == 12);
  for (const auto& trial : history) CHECK(std::int64_t{at(trial.point, "x")} + at(trial.point, "y") == 7);
}

TEST_CASE("Constraints that nothing satisfies are refused") {
  auto problem = plane;
  problem.constraints = {{.terms = {{"x", 2000}}, .bound = 5000},
                         {.terms = {{"x", 2000}}, .bound = 5000, .is_upper_bound = false}};
  CHECK_THROWS_AS(check_problem(problem), Error);
  problem.constraints = {Constraint::order("", "x", "z")};
  CHECK_THROWS_WITH(check_problem(problem), Contains("z"));
}

TEST_CASE("The search learns where trials fail and where a metric's bound lies") {
  auto problem = plane;
  problem.metrics.push_back({.name = "latency", .optimize = false, .max = 500});
  const auto history = search(problem, 35, [](const Point& point) {
    if (at(point, "y") > 600) return Measurements();
    return Measurements{{"cost", bowl(point).at("cost")}, {"latency", at(point, "x")}};
  });
  const auto best = history[best_trials(problem, history).at(0)];
  CHECK(best.values.at("cost") < 215);
  CHECK(std::count_if(history.begin() + 15, history.end(),
                      [](const auto& trial) { return trial.values.empty(); }) <= 4);
}

TEST_CASE("With two objectives the trials spread along the trade-off") {
  auto problem = plane;
  problem.metrics = {{"cost", true}, {"speed", false}};
  const auto history = search(problem, 25, [](const Point& point) {
    return Measurements{{"cost", at(point, "x")},
                        {"speed", std::sqrt(at(point, "x")) - at(point, "y") / 100.0}};
  });
  const auto front = best_trials(problem, history);
  CHECK(std::ranges::count_if(front, [&](auto position) { return at(history[position].point, "y") < 30; }) >=
        12);
}

TEST_CASE("Trials that run side by side get points apart from each other") {
  auto history = search(plane, 8, bowl);
  const auto first = history.emplace_back(suggest(plane, history, 1).value()).point;
  const auto second = suggest(plane, history, 1).value();
  CHECK(std::hypot(at(first, "x") - at(second, "x"), at(first, "y") - at(second, "y")) > 10);
}

TEST_CASE("Measurements that are all alike, or vast, still give a new point") {
  const double scale = GENERATE(0.0, 1e305);
  CHECK(search(plane, 10, [&](const Point& point) {
          return Measurements{{"cost", scale * (at(point, "x") - 500)}};
        }).size() == 10);
}
