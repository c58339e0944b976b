// Experiments under a remote Experiments API.
#include <ranges>

#include "tests/actors/optimize/lab.hpp"
#include "tests/support/scenario/crd_mistakes.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

const std::string record = "/v1/experiments/exp";

/// `next` holds the statuses of the answers to requests for a trial; the last one repeats.
StandIn::Answer api(std::vector<int> next) {
  return [next, asked = std::size_t{0},
          stored = HttpResponse{.status = 404}](const HttpRequest& request) mutable -> HttpResponse {
    if (request.target == "/oauth/token") return json_reply("{access_token: t0ken, expires_in: 3600}");
    if (find_header(request.headers, "Authorization") != "Bearer t0ken") return {.status = 401};
    if (request.method == "GET") return stored;
    if (request.method == "PUT") {
      stored = {200,
                {{"Link", "<exp>; rel=self, <exp/trials/>; rel=\"https://stormforge.io/rel/trials\""},
                 {"Link", "<exp/nextTrial>; rel=\"https://carbonrelay.com/rel/nextTrial\""}},
                request.body};
      return stored;
    }
    if (!request.target.ends_with("nextTrial")) return {.status = request.method == "POST" ? 201 : 204};
    auto reply =
        json_reply("assignments: [{parameterName: x, value: 4}]", next[std::min(asked++, next.size() - 1)]);
    reply.headers = {{"Location", "trials/7"}, {"Retry-After", "1"}};
    return reply;
  };
}

optimize::Options at(const StandIn& server) {
  return optimize::options_from({{"STORMFORGE_SERVER_IDENTIFIER", server.url()},
                                 {"STORMFORGE_SERVER_ISSUER", server.url()},
                                 {"STORMFORGE_AUTHORIZATION_CLIENT_ID", "id"},
                                 {"STORMFORGE_AUTHORIZATION_CLIENT_SECRET", "hunter&2\n"}});
}

}  // namespace

CLUSTER_SCENARIO(
    "A remote API is told of the experiment and its baseline, asked for trials, and given their results") {
  const StandIn server(scenario, api({200, 503, 410}));
  Lab lab(scenario, at(server));
  lab.add_experiment(
      "spec: {parameters: [{name: x, min: 1, max: 10, baseline: 2}, {name: fixed, min: 3, max: 3}]}");
  lab.end_job("exp-007");
  WITHIN(10s, lab.experiment().status.phase == "Completed");
  CHECK(lab.experiment().spec.replicas == 0);
  CHECK(lab.trial("exp-007").status.assignments == "fixed=3, x=4");

  const auto next = "POST " + record + "/nextTrial";
  REQUIRE(server.lines() == Lines{"POST /oauth/token", "HEAD /v1/experiments/", "GET " + record,
                                  "PUT " + record, "POST " + record + "/trials/", next,
                                  "POST " + record + "/trials/7", next, next});
  const auto calls = server.calls();
  const auto sent = [&](int call, const char* member) {
    return as_text(Object::parse(calls[call].request.body)[member]);
  };
  CHECK_THAT(calls[0].request.body, Contains("client_secret=hunter%262&"));
  CHECK(sent(3, "parameters") == yaml_as_text("[{name: x, type: int, bounds: {min: 1, max: 10}}]"));
  CHECK(sent(4, "assignments") == yaml_as_text("[{parameterName: x, value: 2}]"));
  CHECK(Json::parse(sent(6, "values"))[0]["value"] == 8);
  CHECK(calls[8].at - calls[7].at >= 5s);
  CHECK_THAT(scenario.logs(), !Contains("hunter") && !Contains("t0ken"));
}

CLUSTER_SCENARIO("A deleted experiment abandons its trial, and its remote record goes only on request") {
  const std::string sync = GENERATE("enabled", "delete");
  const StandIn server(scenario, api({200}));
  Lab lab(scenario, at(server));
  lab.add_experiment("metadata: {annotations: {stormforge.io/server-sync: " + sync + "}}");
  EVENTUALLY(lab.job("exp-007"));
  lab.cluster.remove<Experiment>("exp");
  EVENTUALLY((!lab.cluster.get<Experiment>("exp") && !lab.cluster.get<Trial>("exp-007")));
  CHECK_THAT(server.lines(), Catch::VectorContains("DELETE " + record + "/trials/7"));
  CHECK((server.lines().back() == "DELETE " + record) == (sync == "delete"));
}

SIMULATED_SCENARIO("A remote record outlasts the deletion of the Experiment CRD, or of the namespace") {
  const StandIn server(scenario, api({200}));
  Lab lab(scenario, at(server));
  lab.add_experiment("metadata: {annotations: {stormforge.io/server-sync: delete}}");
  EVENTUALLY(lab.job("exp-007"));
  if (GENERATE(true, false)) {
    delete_and_reapply(scenario, crd_of(Experiment::kind, optimize::crds()));
  } else {
    lab.cluster.remove(kinds::namespace_, {.name = scenario.ns()});
    EVENTUALLY(!lab.cluster.get(kinds::namespace_, {.name = scenario.ns()}));
  }
  CHECK_THAT(server.lines(), !Catch::VectorContains("DELETE " + record));
}

SIMULATED_SCENARIO("A result that a gateway answers with 404 is reported again") {
  StandIn server(scenario, api({200, 503}));
  Lab lab(scenario, at(server));
  lab.add_experiment();
  EVENTUALLY(lab.job("exp-007"));
  server.answer_with([](const HttpRequest&) { return HttpResponse{404, {}, "404 page not found\n"}; });
  lab.end_job("exp-007");
  const auto is_held = [&] {
    return optimize::holds(lab.trial("exp-007").metadata, optimize::finalizers::server);
  };
  scenario.let_pass(1min);
  CHECK(is_held());
  server.answer_with([working = api({503})](const HttpRequest& request) {
    return request.target.ends_with("/7") ? json_reply("{error: no such trial}", 404) : working(request);
  });
  WITHIN(2min, !is_held());
}

SIMULATED_SCENARIO("A remote API that is down is tried again, but its refusal is final") {
  StandIn server(scenario, always("{error: down}", 500));
  Lab lab(scenario, at(server));
  lab.add_experiment();
  EVENTUALLY(lab.warnings().contains("SyncFailed"));
  CHECK(!optimize::is_finished(lab.experiment()));
  server.answer_with([working = api({200})](const HttpRequest& request) {
    return request.method == "PUT" ? json_reply("{error: no such plan}", 422) : working(request);
  });
  WITHIN(2min, lab.experiment().status.phase == "Failed");
  CHECK(lab.experiment().status.conditions.at(0).reason == "ServerCreateFailed");
  CHECK_THAT(lab.experiment().status.conditions.at(0).message, Contains("no such plan"));
}

SIMULATED_SCENARIO("The API's token is sent to no other server that an annotation names") {
  const StandIn server(scenario, api({503}));
  const StandIn stranger(scenario, always("{}"));
  Lab lab(scenario, at(server));
  lab.add_experiment("metadata: {annotations: {stormforge.io/experiment-url: '" + stranger.url() + "/x'}}");
  lab.add_trial(
      "metadata: {finalizers: [serverFinalizer.stormforge.io], annotations: {stormforge.io/report-trial-url: "
      "'" +
      stranger.url() + "/7'}}");
  lab.end_job();
  EVENTUALLY(lab.warnings().contains("NotReported"));
  CHECK(stranger.lines() == Lines{});
  scenario.stop();
}

SIMULATED_SCENARIO("A namesake in another namespace cannot take, advance or delete a remote record") {
  const bool keeps_labels = GENERATE(true, false);
  const bool forges_annotations = GENERATE(true, false);
  const StandIn server(scenario, [&, working = api({200})](const HttpRequest& request) {
    auto reply = working(request);
    if (request.method == "GET" && !keeps_labels) reply.body = "{}";
    return reply;
  });
  scenario.watch_all_namespaces();
  Lab lab(scenario, at(server));
  lab.add_namespace("other");
  lab.add_experiment();
  EVENTUALLY(lab.job("exp-007"));
  scenario.let_pass(2s);
  auto forged = lab.experiment().metadata;
  // The label still guards the record of an Experiment that is gone.
  if (keeps_labels) lab.cluster.remove<Experiment>("exp");
  scenario.settle();
  const auto before = server.lines().size();

  auto namesake = experiment_manifest("metadata: {namespace: other, labels: {troupe-namespace: scenario}}");
  if (forges_annotations) {
    namesake["metadata"]["annotations"] = forged.annotations;
    namesake["metadata"]["finalizers"] = Lines{optimize::finalizers::server};
  }
  namesake["metadata"]["annotations"][optimize::annotations::server_sync] = "delete";
  lab.cluster.create(namesake);
  scenario.let_pass(1min);
  CHECK(lab.cluster.list(Trial::kind, "other").empty());
  if (!forges_annotations)
    CHECK_THAT(lab.experiment("other").status.conditions.at(0).message, Contains("another namespace's"));
  lab.cluster.remove(Experiment::kind, {"other", "exp"});
  EVENTUALLY(!lab.cluster.get(Experiment::kind, {"other", "exp"}));
  for (const auto& line : server.lines() | std::views::drop(before)) CHECK(line == "GET " + record);
  scenario.stop();
}

SIMULATED_SCENARIO("An annotation leads to no other record of the configured API") {
  const std::string path = GENERATE("theirs", "exp/../theirs", "exp/%2e%2e/theirs", "exp-theirs");
  const StandIn server(scenario, api({200}));
  const auto theirs = server.url() + "/v1/experiments/" + path;
  Lab lab(scenario, at(server));
  lab.add_experiment(fmt::format(R"(
metadata:
  finalizers: [serverFinalizer.stormforge.io]
  annotations:
    stormforge.io/server-sync: delete
    stormforge.io/experiment-url: "{0}"
    stormforge.io/next-trial-url: "{0}/nextTrial")",
                                 theirs));
  EVENTUALLY(lab.warnings().contains("is not called"));
  lab.add_trial(
      fmt::format("metadata: {{finalizers: [serverFinalizer.stormforge.io], annotations: "
                  "{{stormforge.io/report-trial-url: '{}'}}}}",
                  theirs));
  EVENTUALLY(lab.job());
  lab.cluster.remove<Experiment>("exp");
  EVENTUALLY(!lab.cluster.get<Experiment>("exp"));
  for (const auto& line : server.lines()) CHECK_THAT(line, !Contains("theirs"));
}

SIMULATED_SCENARIO("Whoever hosts a trial cannot turn its report URL on the experiment's record") {
  const std::string path = GENERATE("", "/", "/trials/", "/./trials", "//trials", "/nextTrial");
  INFO(path);
  const StandIn server(scenario, api({200, 503}));
  scenario.watch_all_namespaces();
  Lab lab(scenario, at(server));
  lab.add_namespace("host");
  lab.set_accepted("host", "scenario", true);
  lab.add_experiment("spec: {trialTemplate: {metadata: {namespace: host}}}");
  const Key trial{"host", "exp-007"};
  EVENTUALLY(lab.cluster.get(kinds::job, trial));
  const Json edited{{optimize::annotations::report_trial_url, server.url() + record + path}};
  lab.cluster.patch(Trial::kind, trial, Json{{"metadata", {{"annotations", edited}}}});
  lab.cluster.remove(Trial::kind, trial);
  EVENTUALLY(!lab.cluster.get(Trial::kind, trial));
  for (const auto& line : server.lines()) CHECK_THAT(line, !Catch::StartsWith("DELETE"));
  scenario.stop();
}

SIMULATED_SCENARIO("An experiment goes on after a restart at an API that gives its links only to a PUT") {
  const int status_of_get = GENERATE(404, 405);
  const bool was_running = GENERATE(true, false);
  int handed_out = 0;
  const StandIn server(scenario, [&](const HttpRequest& request) -> HttpResponse {
    if (request.target == "/oauth/token") return json_reply("{access_token: t0ken}");
    if (request.method == "GET") return {.status = status_of_get};
    if (request.method == "PUT") {
      return {200,
              {{"Link", "</runs/5>; rel=\"https://stormforge.io/rel/trials\""},
               {"Link", "</next/5>; rel=\"https://stormforge.io/rel/next-trial\""}},
              request.body};
    }
    if (request.target != "/next/5") return {.status = request.method == "POST" ? 201 : 204};
    auto reply = json_reply("assignments: [{parameterName: x, value: 4}]", ++handed_out == 1 ? 200 : 410);
    reply.headers = {{"Location", "/runs/5/7"}};
    return reply;
  });
  Lab lab(scenario, at(server));
  lab.add_experiment(was_running ? "{}" : "spec: {replicas: 0}");
  scenario.let_pass(10s);
  scenario.restart();
  lab.edit(Experiment::kind, "exp", "spec: {replicas: 1}");
  lab.end_job("exp-007");
  WITHIN(10s, lab.experiment().status.phase == "Completed");
  CHECK_THAT(server.lines(), Catch::VectorContains(std::string("POST /runs/5/7")));
  scenario.stop();
}
