// Every service here is a stand-in. Options{} names no hosted one, so no test can reach Datadog or New Relic.

#include <troupe/actors/optimize/outside.hpp>
#include <troupe/k8s/http/links.hpp>

#include "tests/actors/optimize/lab.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;
using Catch::StartsWith;

namespace {

/// Runs a trial of an experiment whose metrics are these. Each URL stands for the stand-in's.
void measure(Lab& lab, std::string metrics, const std::string& url = "") {
  for (auto at = metrics.find("URL"); at != std::string::npos; at = metrics.find("URL", at))
    metrics.replace(at, 3, url);
  lab.add_manual_experiment("spec:\n  metrics: " + metrics);
  lab.add_trial();
  lab.end_job();
}

std::string form_field(const HttpRequest& request, const char* name) {
  return query_parameter(request.method == "POST" ? "?" + request.body : request.target, name);
}

HttpResponse targets_scraped_at(MicroTime time, std::string_view health = "up") {
  return json_reply(
      fmt::format("{{status: success, data: {{activeTargets: [{{health: {}, lastScrape: '{}'}}]}}}}", health,
                  format_micro_time(time)));
}

HttpResponse result_reply(std::string_view type, std::string_view result) {
  return json_reply(fmt::format("{{status: success, data: {{resultType: {}, result: {}}}}}", type, result));
}

/// Has been scraped since any trial's end, and answers queries from the function.
StandIn::Answer prometheus_stand_in(MicroTime scraped, StandIn::Answer on_query, std::string health = "up") {
  return [=](const HttpRequest& request) {
    return request.target.starts_with("/api/v1/targets") ? targets_scraped_at(scraped, health)
                                                         : on_query(request);
  };
}

HttpResponse answer_by_query(const HttpRequest& request) {
  const auto query = form_field(request, "query");
  if (query == R"(scalar(p95{instance="t"}))") return result_reply("scalar", "[1, '1.5']");
  if (query == "one") return result_reply("vector", "[{metric: {}, value: [1, '1e21']}]");
  if (query == "many") return result_reply("vector", "[{value: [1, '1']}, {value: [1, '2']}]");
  if (query == "range") return result_reply("matrix", "[]");
  if (query == "endless") return result_reply("scalar", "[1, '+Inf']");
  return json_reply("{status: error, error: 'parse error at 1'}", 400);
}

optimize::Options with_datadog(const StandIn& service) {
  return {.datadog = {.host = service.url(), .api_key = "dd-api-secret", .application_key = "dd-app-secret"}};
}

optimize::Options with_new_relic(const StandIn& service) {
  return {.new_relic = {.url = service.url() + "/graphql", .api_key = "nr-secret", .account_id = "42"}};
}

std::string nrql_rows(std::string_view rows) {
  return fmt::format("data: {{actor: {{account: {{nrql: {{results: {}}}}}}}}}", rows);
}

}  // namespace

SIMULATED_SCENARIO(
    "Prometheus is not asked until it has scraped past the trial's end, and waiting costs no attempt") {
  StandIn service(scenario, prometheus_stand_in(scenario.now() - 1h, answer_by_query));
  Lab lab(scenario);
  measure(lab,
          R"([{name: p95, type: prometheus, url: "URL/", query: 'scalar(p95{instance="{{ .Trial.Name }}"})'},
                   {name: big, type: prometheus, url: "URL", query: one}])",
          service.url());
  EVENTUALLY(!service.calls().empty());
  scenario.settle();
  CHECK(lab.phase() == "Capturing");
  CHECK(
      encode(lab.trial().spec.values) ==
      R"([{"name":"p95","value":"","attemptsRemaining":3},{"name":"big","value":"","attemptsRemaining":3}])");
  CHECK(std::ranges::count(service.lines(), "POST /api/v1/query") == 0);

  service.answer_with(prometheus_stand_in(scenario.now() + 1h, answer_by_query));
  WITHIN(6s, lab.phase() == "Completed");
  CHECK(
      encode(lab.trial().spec.values) ==
      R"([{"name":"p95","value":"1.5","error":"0"},{"name":"big","value":"1000000000000000000000","error":"0"}])");
  CHECK(form_field(service.calls().back().request, "time") ==
        format_time(*lab.trial().status.completion_time));
}

SIMULATED_SCENARIO("A Prometheus target that is down holds a trial up for five minutes in all") {
  StandIn service(scenario, prometheus_stand_in(scenario.now() + 1h, answer_by_query, "down"));
  Lab lab(scenario);
  measure(lab,
          "[{name: a, type: prometheus, url: 'URL', query: one}, {name: b, type: prometheus, url: 'URL', "
          "query: one}]",
          service.url());
  scenario.let_pass(290s);
  CHECK(lab.phase() == "Capturing");
  WITHIN(20s, lab.phase() == "Completed");
}

SIMULATED_SCENARIO(
    "Prometheus is asked by GET if it refuses POST, and again at its last scrape if it has no number") {
  const auto scraped = scenario.now() + 1min;
  StandIn service(scenario, prometheus_stand_in(scraped, [=](const HttpRequest& request) {
                    if (request.method == "POST") return HttpResponse{.status = 405};
                    if (form_field(request, "time") != format_micro_time(scraped))
                      return result_reply("scalar", "[1, NaN]");
                    return result_reply("scalar",
                                        form_field(request, "query") == "a + b" ? "[1, '7']" : "[1, '0.25']");
                  }));
  Lab lab(scenario);
  measure(lab, "[{name: m, type: prometheus, url: 'URL', query: a + b, errorQuery: spread}]", service.url());
  EVENTUALLY(lab.phase() == "Completed");
  CHECK(encode(lab.trial().spec.values) == R"([{"name":"m","value":"7","error":"0.25"}])");
}

SIMULATED_SCENARIO(
    "A metric without one finite number fails its trial with the cause, and records no value") {
  const auto [metric, cause] = GENERATE(table<std::string, std::string>({
      {"type: prometheus, url: 'URL', query: many", "metric data not available"},
      {"type: prometheus, url: 'URL', query: range", "expected scalar query result, got matrix"},
      {"type: prometheus, url: 'URL', query: endless", "not a finite number"},
      {"type: prometheus, url: 'URL', query: '('", "Prometheus answered 400: parse error at 1"},
      {"type: prometheus, query: one", "GET optimize-scenario-prometheus.scenario:9090: connection refused"},
      {"type: jsonpath, url: 'URL/api/v1/targets', query: '{.absent}'", "did not match"},
      {"type: jsonpath, query: '{.a}'", "a URL must begin with http"},
      {"type: datadog, query: q", "needs DATADOG_API_KEY"},
      {"type: newrelic, query: q", "needs NEW_RELIC_API_KEY"},
      {"type: tarot, query: q", "unknown metric type: tarot"},
      {"query: NaN", R"("NaN", which is not a finite number)"},
      {"query: '{{ shout }}'", "shout"},
      {"query: '1', target: {kind: Service, name: absent}", R"(Service "absent" not found)"},
      {"query: '1', target: {kind: Unicorn}", "does not serve Unicorn"},
      {"query: '{{ .Target.Object.data.key }}', target: {kind: Secret, name: s}", "withheld"},
  }));
  INFO(metric);
  StandIn service(scenario, prometheus_stand_in(scenario.now() + 1h, answer_by_query));
  Lab lab(scenario);
  lab.cluster.create(Secret{.metadata = {.name = "s"}, .data = {{"key", {"hunter2"}}}});
  measure(lab, "[{name: m, " + metric + "}]", service.url());
  EVENTUALLY(lab.phase() == "Failed");
  CHECK_THAT(lab.failure(), StartsWith("MetricFailed: metric m: ") && Contains(cause) &&
                                !Contains(base64_encode("hunter2")));
  CHECK(encode(lab.trial().spec.values) == R"([{"name":"m","value":""}])");
}

CLUSTER_SCENARIO(
    "A JSON endpoint gives the number that the path finds, and an error status is no measurement") {
  StandIn service(scenario, [](const HttpRequest& request) {
    return json_reply("{total: 12.5}", request.target == "/good?a=1" ? 200 : 500);
  });
  Lab lab(scenario);
  measure(lab,
          "[{name: good, type: jsonpath, url: 'URL/good?a=1', query: '{.total}'}, {name: bad, type: "
          "jsonpath, url: 'URL/bad', query: '{.total}'}]",
          service.url());
  EVENTUALLY(lab.phase() == "Failed");
  CHECK(lab.failure() == "MetricFailed: metric bad: the metric's URL answered 500");
  CHECK(encode(lab.trial().spec.values) == R"([{"name":"good","value":"12.5"},{"name":"bad","value":""}])");
  CHECK(service.lines() == Lines{"GET /good", "GET /bad", "GET /bad", "GET /bad"});
  CHECK(find_header(service.calls().front().request.headers, "Accept") == "application/json");
}

CLUSTER_SCENARIO("A reply over the limit is refused") {
  StandIn service(scenario, [](const HttpRequest&) {
    return HttpResponse{.body = std::string(optimize::max_reply_bytes + 1, ' ')};
  });
  Lab lab(scenario);
  measure(lab, "[{name: m, type: jsonpath, url: 'URL', query: '{.a}'}]", service.url());
  EVENTUALLY(lab.phase() == "Failed");
  CHECK_THAT(lab.failure(), Contains("over the limit of 16777216 bytes"));
}

CLUSTER_SCENARIO("Datadog's points are reduced by the aggregator, without the nulls") {
  StandIn service(scenario, always("series: [{pointlist: [[1, 3], [2, null], [3, 5]]}]"));
  Lab lab(scenario, with_datadog(service));
  measure(
      lab,
      R"([{name: min, type: datadog, query: "avg:cpu{a:b}&c", url: "?aggregator=min"}, {name: avg, type: datadog, query: q},
                   {name: max, type: datadog, query: q, url: "?aggregator=max"}, {name: sum, type: datadog, query: q, url: "?aggregator=sum"},
                   {name: last, type: datadog, query: q, url: "?aggregator=last"}])");
  EVENTUALLY(lab.phase() == "Completed");
  CHECK(lab.trial().status.values == "min=3, avg=4, max=5, sum=8, last=5");
  const auto request = service.calls().front().request;
  CHECK(service.lines().front() == "GET /api/v1/query");
  CHECK(form_field(request, "query") == "avg:cpu{a:b}&c");
  CHECK(form_field(request, "to") ==
        std::to_string(lab.trial().status.completion_time->time_since_epoch().count()));
  CHECK(find_header(request.headers, "DD-API-KEY") == "dd-api-secret");
  CHECK(find_header(request.headers, "DD-APPLICATION-KEY") == "dd-app-secret");
  CHECK_THAT(request.target, !Contains("secret"));
}

CLUSTER_SCENARIO("New Relic's one numeric column is the value") {
  StandIn service(scenario, always(nrql_rows("[{facet: db, average.cpu: 0.75}]")));
  Lab lab(scenario, with_new_relic(service));
  measure(lab, R"([{name: cpu, type: newrelic, query: 'SELECT "{{ .Values.x }}"'}])");
  EVENTUALLY(lab.phase() == "Completed");
  CHECK(lab.trial().status.values == "cpu=0.75");
  const auto request = service.calls().front().request;
  CHECK(service.lines() == Lines{"POST /graphql"});
  CHECK(find_header(request.headers, "Api-Key") == "nr-secret");
  const auto variables = parse_json(request.body)["variables"];
  CHECK(variables["accountId"] == 42);
  CHECK(variables["nrqlQuery"] == fmt::format(R"(SELECT "3" SINCE {0} UNTIL {0})",
                                              lab.trial().status.start_time->time_since_epoch().count()));
}

SIMULATED_SCENARIO("A hosted service's doubtful answer is no measurement, and its keys are never shown") {
  const auto [type, status, reply, cause] = GENERATE(table<std::string, int, std::string, std::string>({
      {"datadog", 200, "series: []", "expected one series"},
      {"datadog", 200, "series: [{pointlist: [[1, null]]}]", "no points"},
      {"datadog", 200, "series: [{pointlist: [[1, 1.7e308], [2, 1.7e308]]}]", "not a finite number"},
      {"datadog", 200, "{status: error, error: bad query}", "Datadog answered 200: bad query"},
      {"datadog", 403, "errors: [dd-app-secret is wrong]", "Datadog answered 403"},
      {"newrelic", 200, nrql_rows("[]"), "expected one result, got 0"},
      {"newrelic", 200, nrql_rows("[{a: 1, b: 2}]"), "one numeric column, got 2"},
      {"newrelic", 200, nrql_rows("[{a: null}]"), "one numeric column, got 0"},
      {"newrelic", 200, "errors: [{message: nr-secret is wrong}]", "New Relic answered 200"},
  }));
  INFO(reply);
  StandIn service(scenario, always(reply, status));
  Lab lab(scenario, type == "datadog" ? with_datadog(service) : with_new_relic(service));
  measure(lab, "[{name: m, query: q, type: " + type + "}]");
  EVENTUALLY(lab.phase() == "Failed");
  CHECK_THAT(lab.failure(), StartsWith("MetricFailed: ") && Contains(cause));
  CHECK_THAT(lab.failure() + scenario.logs(), !Contains("-secret"));
}

CLUSTER_SCENARIO("A value past its bound fails a trial, unless that is the baseline") {
  Lab lab(scenario);
  lab.add_manual_experiment(R"(
spec:
  parameters: [{name: x, min: 1, max: 20, baseline: 12}]
  metrics: [{name: load, query: " {{ .Values.x }}\n", min: 1500m, max: "10"}]
)");
  for (const auto* x : {"1", "10", "11", "12"})
    lab.add_trial(
        fmt::format("{{metadata: {{name: x{0}}}, spec: {{assignments: [{{name: x, value: {0}}}]}}}}", x));
  lab.add_trial(
      "{metadata: {name: labelled, labels: {baseline: 'true'}}, spec: {assignments: [{name: x, value: "
      "11}]}}");
  lab.run_until([&] { return lab.ended.size() == 5 && lab.experiment().status.phase == "Idle"; });
  CHECK(lab.failure("x1") == "MetricBound: metric value 1.000000 for load is below the minimum of 1500m");
  CHECK(lab.failure("x11") == "MetricBound: metric value 11.000000 for load is above the maximum of 10");
  CHECK(lab.trial("x11").spec.values.at(0).value == "11");
  for (const auto* name : {"x10", "x12", "labelled"}) CHECK(lab.phase(name) == "Completed");
}

SIMULATED_SCENARIO("A kubernetes metric sees the trial, its Job, a named object or a list") {
  Lab lab(scenario);
  lab.cluster.create(
      ConfigMap{.metadata = {.name = "a", .labels = {{"set", "1"}}}, .data = {{"size", "2.50"}}});
  lab.cluster.create(ConfigMap{.metadata = {.name = "b"}});
  measure(lab, R"([{name: own, query: "{{ len .Target.Spec.Assignments }}"},
                   {name: job, query: "{{ .Target.Object.status.succeeded }}", target: {kind: Job}},
                   {name: named, query: "{{ .Target.Object.data.size }}", target: {kind: ConfigMap, name: a}},
                   {name: some, query: "{{ len .Target.Items }}", target: {kind: ConfigMapList, matchExpressions: [{key: set, operator: Exists}]}}])");
  EVENTUALLY(lab.phase() == "Completed");
  CHECK(lab.trial().status.values == "own=1, job=1, named=2.5, some=1");
}

SIMULATED_SCENARIO("A metric that is renamed in the middle of a trial fails it") {
  StandIn service(scenario, prometheus_stand_in(scenario.now() - 1h, answer_by_query));
  Lab lab(scenario);
  measure(lab, "[{name: old, type: prometheus, url: 'URL', query: one}]", service.url());
  EVENTUALLY(lab.phase() == "Capturing");
  lab.edit(Experiment::kind, "exp", "spec: {metrics: [{name: new, query: '1'}]}");
  EVENTUALLY(lab.failure() == R"(MetricFailed: the experiment no longer has the metric "old")");
}
