#include "tests/actors/optimize/lab.hpp"

#include <troupe/k8s/objects/status_condition.hpp>

#include "tests/support/scenario/real.hpp"

namespace troupe::test {
namespace {

Json merged(std::string_view base, std::string_view overrides) {
  auto manifest = parse_yaml(base);
  manifest["apiVersion"] = optimize::api_version;
  manifest.merge_patch(parse_yaml(overrides));
  return manifest;
}

}  // namespace

Json experiment_manifest(std::string_view overrides) {
  return merged(R"(
kind: Experiment
metadata: {name: exp}
spec:
  parameters: [{name: x, min: 1, max: 10}]
  metrics: [{name: twice, minimize: true, query: "{{ mul .Values.x 2 }}"}]
)",
                overrides);
}

Json trial_manifest(std::string_view overrides) {
  return merged(R"(
kind: Trial
metadata: {name: t, labels: {stormforge.io/experiment: exp}}
spec:
  assignments: [{name: x, value: 3}]
)",
                overrides);
}

std::string as_text(JsonView value) { return value ? to_text(parse_json(value.text())) : "null"; }
std::string yaml_as_text(std::string_view yaml) { return to_text(parse_yaml(yaml)); }

Lines env_of(JsonView container) {
  Lines lines;
  for (const auto variable : container["env"].elements())
    lines.push_back(variable["name"].string() + "=" + variable["value"].string());
  return lines;
}

JsonView container_of(const Object& workload, int index) {
  for (const auto container : workload["spec"]["template"]["spec"]["containers"].elements()) {
    if (index-- == 0) return container;
  }
  return {};
}

std::string blockage_in(const Object& object) {
  return status_condition(object["status"], "troupe.internal/blocked", "True")["message"].string();
}

Lab::Lab(Scenario& scenario, const optimize::Options& options)
    : scenario(scenario),
      cluster(scenario.cluster()),
      kubelet(cluster, dynamic_cast<RealScenario*>(&scenario) == nullptr) {
  static const auto crds = optimize::crds();
  scenario.install(crds);
  start(options);
}

void Lab::start(const optimize::Options& options) { scenario.start({optimize::make_family(options)}); }

void Lab::add_manual_experiment(std::string_view overrides) {
  auto manifest = experiment_manifest(overrides);
  manifest["metadata"]["annotations"][optimize::annotations::server_sync] = "disabled";
  cluster.create(manifest);
}

void Lab::add_deployment(const std::string& name, const std::string& ns) {
  cluster.apply_yaml(fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}, namespace: {1}}}
spec:
  selector: {{matchLabels: {{app: {0}}}}}
  template:
    metadata: {{labels: {{app: {0}}}}}
    spec: {{containers: [{{name: main, image: app}}]}}
)",
                                 name, ns.empty() ? scenario.ns() : ns));
}

void Lab::add_namespace(const std::string& name, StringMap labels) {
  cluster.create(
      Json{{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", name}, {"labels", labels}}}});
}

void Lab::set_accepted(const std::string& host, const std::string& guest, bool accepted) {
  edit(kinds::namespace_, host,
       fmt::format("metadata: {{labels: {{accept.troupe.internal/{}: {}}}}}", guest,
                   accepted ? "'true'" : "null"));
}

Experiment Lab::experiment(const std::string& ns) {
  return decode<Experiment>(cluster.get(Experiment::kind, {ns, "exp"}));
}
Trial Lab::trial(const std::string& name, const std::string& ns) {
  return decode<Trial>(cluster.get(Trial::kind, {ns, name}));
}

optimize::TrialHistory Lab::history() {
  const auto stored = cluster.get<ConfigMap>(optimize::history_name("exp"));
  return stored ? optimize::read_history(*stored) : optimize::TrialHistory();
}

std::string Lab::failure(const std::string& name) {
  const auto stored = trial(name);
  const auto* failed = optimize::failure_of(stored);
  return failed == nullptr ? "" : failed->reason + ": " + failed->message;
}

std::string Lab::warnings() {
  std::string text;
  for (const auto& event : cluster.list({"events.k8s.io/v1", "Event"})) {
    if (event["reportingController"].is("optimize"))
      text += event["reason"].string() + ": " + event["note"].string() + "\n";
  }
  return text;
}

void Lab::end_job(const std::string& name, int exit_code, std::chrono::seconds runtime) {
  WITHIN(20s, kubelet.pod_of(job(name)));
  const auto stored = job(name);
  const auto start = decode<Time>(stored.metadata()["creationTimestamp"]);
  REQUIRE(kubelet.end(stored, exit_code, start, start + runtime));
}

void Lab::run_until(const std::function<bool()>& condition, Lines namespaces) {
  if (namespaces.empty()) namespaces = {scenario.ns()};
  const auto deadline = scenario.now() + 3min;
  while (!condition() && scenario.now() < deadline) {
    std::ranges::copy(kubelet.end_all(namespaces), std::back_inserter(ended));
    scenario.let_pass(50ms);
  }
  INFO(scenario.logs());
  REQUIRE(condition());
}

StandIn::StandIn(Scenario& scenario, Answer answer) {
  state_->answer = std::move(answer);
  url_ = scenario.serve([state = state_, &scenario](const HttpRequest& request) {
    const std::scoped_lock lock(state->mutex);
    state->calls.push_back({request, scenario.now()});
    return state->answer(request);
  });
}

void StandIn::answer_with(Answer answer) {
  const std::scoped_lock lock(state_->mutex);
  state_->answer = std::move(answer);
}

std::vector<StandIn::Call> StandIn::calls() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->calls;
}

Lines StandIn::lines() const {
  Lines lines;
  for (const auto& [request, at] : calls())
    lines.push_back(request.method + " " + request.target.substr(0, request.target.find('?')));
  return lines;
}

HttpResponse json_reply(std::string_view yaml, int status) {
  return {.status = status, .body = yaml_as_text(yaml)};
}

StandIn::Answer always(std::string_view yaml, int status) {
  return [reply = json_reply(yaml, status)](const HttpRequest&) { return reply; };
}

}  // namespace troupe::test
