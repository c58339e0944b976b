// A scenario with Optimize running in it.
#pragma once

#include <mutex>

#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/optimize.hpp>
#include <troupe/actors/optimize/server/history.hpp>
#include <troupe/base/yaml.hpp>

#include "tests/actors/optimize/kubelet.hpp"
#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

using optimize::Experiment;
using optimize::Trial;

/// One parameter, x, from 1 to 10, and one metric that is twice x. `overrides` is merged over that.
Json experiment_manifest(std::string_view overrides = "{}");
/// A trial of that experiment with x=3.
Json trial_manifest(std::string_view overrides = "{}");

/// Both sides are compared as values, and printed as text.
std::string as_text(JsonView value);
std::string yaml_as_text(std::string_view yaml);
/// NAME=value for each variable of a container.
Lines env_of(JsonView container);
JsonView container_of(const Object& workload, int index = 0);
/// Why an Experiment or a Trial is blocked; empty if it is not.
std::string blockage_in(const Object& object);

class Lab {
 public:
  /// Trials follow one another without the usual pause.
  static optimize::Options quick() { return {.trial_creation_interval = 10ms}; }

  explicit Lab(Scenario& scenario, const optimize::Options& options = quick());
  void start(const optimize::Options& options);

  /// With `server-sync: disabled`, for hand-made trials.
  void add_manual_experiment(std::string_view overrides = "{}");
  void add_experiment(std::string_view overrides = "{}") { cluster.create(experiment_manifest(overrides)); }
  void add_trial(std::string_view overrides = "{}") { cluster.create(trial_manifest(overrides)); }
  void add_deployment(const std::string& name, const std::string& ns = "");
  void add_namespace(const std::string& name, StringMap labels = {});
  /// Gives `host` the label that accepts `guest`, or takes it away.
  void set_accepted(const std::string& host, const std::string& guest, bool accepted);
  void edit(const Kind& kind, const std::string& name, std::string_view yaml) {
    cluster.patch(kind, {.name = name}, parse_yaml(yaml));
  }

  // One that is absent is empty.
  Experiment experiment(const std::string& ns = "");
  Trial trial(const std::string& name = "t", const std::string& ns = "");
  Object job(const std::string& name = "t") { return cluster.get(kinds::job, {.name = name}); }
  optimize::TrialHistory history();
  std::string phase(const std::string& name = "t") { return trial(name).status.phase.value_or(""); }
  /// "REASON: message"; empty unless it has failed.
  std::string failure(const std::string& name = "t");
  /// "REASON: note" of each Event, in one text.
  std::string warnings();

  /// Waits for the Job, whose containers then run for that long from its creation.
  void end_job(const std::string& name = "t", int exit_code = 0, std::chrono::seconds runtime = 0s);
  /// Ends Jobs as they come, in the scenario's namespace or in these, until the condition holds.
  void run_until(const std::function<bool()>& condition, Lines namespaces = {});

  Scenario& scenario;
  testing::TestCluster& cluster;
  Kubelet kubelet;
  /// The Jobs that run_until() has ended.
  std::vector<Object> ended;
};

/// An outside service on loopback, or in the simulation, that answers from a function.
class StandIn {
 public:
  struct Call {
    HttpRequest request;
    MicroTime at;
  };
  using Answer = std::function<HttpResponse(const HttpRequest&)>;

  StandIn(Scenario& scenario, Answer answer);
  const std::string& url() const { return url_; }
  void answer_with(Answer answer);
  std::vector<Call> calls() const;
  /// "METHOD /path", without the query.
  Lines lines() const;

 private:
  struct State {
    std::mutex mutex;
    Answer answer;
    std::vector<Call> calls;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::string url_;
};

HttpResponse json_reply(std::string_view yaml, int status = 200);
StandIn::Answer always(std::string_view yaml, int status = 200);

}  // namespace troupe::test
