#include <troupe/actors/modelmesh/models/source.hpp>

#include "tests/actors/modelmesh/serving.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

namespace {

const std::string sklearn_model =
    "{model: {modelFormat: {name: sklearn}, storageUri: 's3://models/m.joblib'}}";
const std::string no_home = "There are no running instances that meet the label requirements of type ";

FailureReason reason_of(const PredictorStatus& status) {
  return status.last_failure_info.value_or(Failure()).reason;
}
Lines readiness(const Object& isvc) { return names_in(isvc["status"]["conditions"], "status"); }

/// Models that are declared in memory.
class Shelf final : public PredictorSource {
 public:
  std::string id() const override { return "shelf"; }

  Handle watch(WakeKey wake) const override {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, model] : models_) wake(key, "it is on the shelf");
    watchers_.push_back(std::move(wake));
    return {};
  }
  std::optional<Model> get(Context& /*ctx*/, const Key& key) const override { return find(key); }
  void for_each(Context& /*ctx*/, const std::string& ns,
                const std::function<void(const Model&)>& visit) const override {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, model] : models_) {
      if (key.ns == ns) visit(model);
    }
  }
  Task<> set_status(Context& ctx, const Model& /*model*/, const PredictorStatus& status) const override {
    const std::scoped_lock lock(mutex_);
    if (models_.contains(ctx.key())) models_[ctx.key()].status = status;
    co_return;
  }

  std::optional<Model> find(const Key& key) const {
    const std::scoped_lock lock(mutex_);
    return models_.contains(key) ? std::optional(models_.at(key)) : std::nullopt;
  }
  void set(const Key& key, const std::optional<Model>& model) {
    const std::scoped_lock lock(mutex_);
    models_.erase(key);
    if (model) models_[key] = *model;
    for (const auto& wake : watchers_) wake(key, "the shelf changed");
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Key, Model> models_;
  mutable std::vector<WakeKey> watchers_;
};

}  // namespace

CLUSTER_SCENARIO("The mesh is given the original's model ids and keys, byte for byte") {
  Serving serving(scenario);
  serving.start_serving();
  serving.add_predictor(
      "a",
      "{modelType: {name: sklearn}, path: sklearn/mnist-svm.joblib, storage: {s3: {secretKey: localMinIO}}}");
  serving.cluster.create(inference_service(
      "b",
      "{model: {modelFormat: {name: sklearn}, storage: {key: localMinIO, path: sklearn/mnist-svm.joblib}}}"));
  auto with_annotation = inference_service("c",
                                           "{model: {modelFormat: {name: sklearn}, storageUri: "
                                           "'s3://modelmesh-example-models/sklearn/mnist-svm.joblib'}}");
  with_annotation["metadata"]["annotations"]["serving.kserve.io/secretKey"] = "localMinIO";
  serving.cluster.create(with_annotation);
  serving.cluster.create(inference_service(
      "d", "{model: {modelFormat: {name: onnx}, storageUri: 'https://h.example/a%20b/m.onnx?x=1&y=2'}}"));
  serving.add_predictor("e",
                        R"({serviceAccountName: sa, modelType: {name: onnx, version: ""}, schemaPath: s.json,
    storage: {path: "\u00e9/<a>&\"\n\u2028", parameters: {b: "1", B: "2"}, key: k},
    gpu: required, runtime: {name: r}, protocolVersion: v2})");
  EVENTUALLY(serving.mesh->size() == 5);

  const auto sent = [&](const char* name) { return serving.mesh->vmodel(name)->registration; };
  Lines ids;
  for (const auto* name : {"a", "b", "c", "d", "e"}) {
    ids.push_back(sent(name).model_id);
    CHECK(serving.mesh->vmodel(name)->auto_delete);
    CHECK(serving.mesh->vmodel(name)->first_load_now);
  }
  CHECK(ids == Lines{"a__ksp-7702c1b55a", "b__isvc-6b2eb0b8bf", "c__isvc-3642375d03", "d__isvc-641551c8cd",
                     "e__ksp-1cfc8a9ba3"});
  CHECK(sent("a").type == "mt:sklearn");
  CHECK(sent("a").path == "sklearn/mnist-svm.joblib");
  CHECK(sent("a").key == R"({"storage_key":"localMinIO","model_type":{"name":"sklearn"}})");
  CHECK(sent("d").path == "a b/m.onnx");
  CHECK(
      sent("d").key ==
      R"({"storage_params":{"type":"http","url":"https://h.example?x=1\u0026y=2"},"model_type":{"name":"onnx"}})");
  CHECK(sent("e").type == "rt:r");
  CHECK_THAT(sent("e").key, Catch::EndsWith(R"("version":""},"schema_path":"s.json"})"));
}

CLUSTER_SCENARIO("A first model starts its runtime, waits for a pod, and is polled until it has loaded") {
  Serving serving(scenario);
  serving.cluster.create(mlserver());
  serving.start();
  EVENTUALLY(serving.replicas("mlserver") == 0);
  serving.add_predictor("m");
  EVENTUALLY(serving.replicas("mlserver") == 2);
  EVENTUALLY(serving.status("m").waiting());
  CHECK(serving.status("m").active_model_state == ModelState::Pending);
  CHECK(!serving.status("m").available);

  serving.mesh->report({LoadStatus::loading});
  serving.set_pod_ready(true);
  EVENTUALLY(serving.status("m").active_model_state == ModelState::Loading);
  serving.mesh->report({LoadStatus::loaded, {}, {{"pod", LoadStatus::loaded}}});
  EVENTUALLY(serving.loaded("m"));
  CHECK(serving.status("m").total_copies == 1);
  CHECK(serving.status("m").transition_status == Transition::UpToDate);
}

CLUSTER_SCENARIO("An InferenceService is ready, with its URLs, only while a pod is") {
  Serving serving(scenario);
  serving.start_serving();
  serving.cluster.create(inference_service("m", sklearn_model));
  EVENTUALLY(readiness(serving.isvc("m")) == Lines{"True", "True"});
  const auto ready = serving.isvc("m");
  const auto host = "modelmesh-serving." + serving.ns;
  CHECK(names_in(ready["status"]["conditions"], "type") == Lines{"PredictorReady", "Ready"});
  CHECK(ready["status"]["url"].string() == "grpc://" + host + ":8033");
  CHECK(ready["status"]["components"]["predictor"]["grpcUrl"].string() == "grpc://" + host + ":8033");
  CHECK(ready["status"]["components"]["predictor"]["restUrl"].string() == "http://" + host + ":8008");

  serving.set_pod_ready(false);
  EVENTUALLY(readiness(serving.isvc("m")) == Lines{"False", "False"});
  CHECK(!serving.isvc("m")["status"]["url"]);
  scenario.settle();
}

CLUSTER_SCENARIO("A model whose next version fails to load serves on, and says where that failed") {
  Serving serving(scenario);
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));

  serving.mesh->hold_transitions(VModelPhase::transitioning, {LoadStatus::loading});
  serving.edit(predictor_kind, {.name = "m"}, "spec: {storage: {path: next}}");
  EVENTUALLY(serving.status("m").transition_status == Transition::InProgress);
  CHECK(serving.status("m").available);
  CHECK(serving.status("m").target_model_state == ModelState::Loading);

  serving.mesh->hold_transitions(VModelPhase::transition_failed,
                                 {LoadStatus::loading_failed,
                                  {"no such file"},
                                  {{"pod-2", LoadStatus::loading_failed, 1'700'000'000'500}}});
  serving.put_in_etcd("vmodels/m");
  EVENTUALLY(serving.status("m").transition_status == Transition::BlockedByFailedLoad);
  const auto status = serving.status("m");
  CHECK(status.available);
  CHECK(status.failed_copies == 1);
  CHECK(status.last_failure_info == Failure{FailureReason::ModelLoadFailed, "no such file",
                                            serving.mesh->vmodel("m")->registration.model_id, "pod-2",
                                            Time(1'700'000'000s)});
}

CLUSTER_SCENARIO("A model with nowhere to load says why") {
  Serving serving(scenario);
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));
  const auto expect = [&](const std::string& error, ModelState state, FailureReason reason) {
    serving.mesh->report({LoadStatus::loading_failed, {no_home + error}, {{"", LoadStatus::loading_failed}}});
    serving.put_in_etcd("vmodels/m");
    EVENTUALLY(reason_of(serving.status("m")) == reason);
    CHECK(serving.status("m").active_model_state == state);
    CHECK(serving.status("m").total_copies == 0);
    CHECK(!serving.status("m").available);
  };
  expect("rt:x: [_no_runtime]", ModelState::FailedToLoad, FailureReason::RuntimeNotRecognized);
  expect("mt:x: [_no_runtime]", ModelState::FailedToLoad, FailureReason::NoSupportingRuntime);
  expect("mt:x: [mt:x]", ModelState::Loading, FailureReason::RuntimeUnhealthy);
}

SIMULATED_SCENARIO("The time of a lasting failure moves at most every 20 seconds") {
  Serving serving(scenario);
  serving.mesh->report({LoadStatus::loading_failed, {no_home + "mt:x: [mt:x]"}});
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.status("m").active_model_state == ModelState::Loading);
  scenario.settle();
  scenario.take_writes();
  scenario.let_pass(100s);
  CHECK(scenario.take_writes().size() == 4);
  scenario.stop();
}

CLUSTER_SCENARIO("An invalid model is told why, and the mesh is not told of it") {
  Serving serving(scenario);
  serving.start_serving();
  const std::vector<std::pair<std::string, std::string>> predictors{
      {"path: a, storage: {path: b}", "Only one of spec.path and"},
      {"schemaPath: a, storage: {schemaPath: b}", "Only one of spec.schemaPath and"},
      {"storage: {persistentVolumeClaim: {claimName: c}}", "is not supported"},
      {"storage: {s3: {secretKey: k}, key: k}", "spec.storage.s3 cannot"}};
  const Lines services{"{}",
                       "{model: {modelFormat: {name: x}}}",
                       "{sklearn: {storageUri: 's3://b/p', storage: {path: p}}}",
                       "{sklearn: {storageUri: 'ftp://b/p'}}",
                       "{sklearn: {storageUri: 's3://b/%zz'}}",
                       "{model: {modelFormat: {name: x}, storageUri: 's3://b/p'}, onnx: {}}"};
  int number = 0;
  for (const auto& [spec, cause] : predictors) {
    const auto name = fmt::format("p{}", ++number);
    serving.add_predictor(name, "{modelType: {name: sklearn}, " + spec + "}");
    EVENTUALLY(serving.status(name).transition_status == Transition::InvalidSpec);
    CHECK(!serving.status(name).available);
    CHECK_THAT(serving.status(name).last_failure_info->message, Contains(cause));
  }
  for (const auto& predictor : services) {
    const auto name = fmt::format("s{}", ++number);
    serving.cluster.create(inference_service(name, predictor));
    EVENTUALLY(serving.isvc(name)["status"]["modelStatus"]["transitionStatus"].is("InvalidSpec"));
    CHECK(readiness(serving.isvc(name)) == Lines{"False", "False"});
    CHECK(
        serving.isvc(name)["status"]["modelStatus"]["lastFailureInfo"]["reason"].is("InvalidPredictorSpec"));
  }
  CHECK(serving.mesh->size() == 0);
}

CLUSTER_SCENARIO("A model that is edited into an invalid one serves on") {
  Serving serving(scenario);
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));
  const auto id = serving.mesh->vmodel("m")->registration.model_id;
  serving.edit(predictor_kind, {.name = "m"}, "spec: {path: twice}");
  EVENTUALLY(serving.status("m").transition_status == Transition::InvalidSpec);
  CHECK(serving.status("m").available);
  CHECK(serving.mesh->vmodel("m")->registration.model_id == id);
}

CLUSTER_SCENARIO("An InferenceService cannot take or delete the model of a Predictor of its name") {
  Serving serving(scenario);
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));
  serving.cluster.create(inference_service("m", sklearn_model));
  EVENTUALLY(serving.isvc("m")["status"]["modelStatus"]["lastFailureInfo"]["message"].is(
      "Predictor already exists with the same name from a different source"));
  serving.cluster.remove(inference_service_kind, {.name = "m"});
  EVENTUALLY(serving.mesh->count("deleteVModel m isvc") > 0);
  CHECK(serving.mesh->vmodel("m"));
  CHECK(serving.loaded("m"));
}

CLUSTER_SCENARIO("An InferenceService is the mesh's only while it is annotated so") {
  Serving serving(scenario);
  serving.start_serving();
  auto foreign = inference_service("foreign", sklearn_model);
  foreign["metadata"].erase("annotations");
  serving.cluster.create(foreign);
  serving.cluster.create(inference_service("m", sklearn_model));
  EVENTUALLY(readiness(serving.isvc("m")) == Lines{"True", "True"});
  serving.edit(inference_service_kind, {.name = "m"}, "metadata: {annotations: null}");
  EVENTUALLY(serving.mesh->size() == 0);
  CHECK(!serving.isvc("foreign")["status"]);
}

CLUSTER_SCENARIO("A model that the mesh unloads goes on standby, and is not loaded again") {
  Serving serving(scenario);
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));
  serving.mesh->report({LoadStatus::not_loaded});
  serving.put_in_etcd("registry/" + serving.mesh->vmodel("m")->active_id);
  EVENTUALLY(serving.status("m").active_model_state == ModelState::Standby);
  const auto calls = serving.mesh->count("setVModel m ksp");
  scenario.restart();
  EVENTUALLY(serving.mesh->count("setVModel m ksp") > calls);
  CHECK(!serving.mesh->vmodel("m")->registration.load_now);
  CHECK(serving.status("m").available);
}

CLUSTER_SCENARIO("A Predictor that went while the controller was down is deleted from the mesh") {
  Serving serving(scenario);
  serving.start_serving();
  for (const auto* name : {"gone", "kept"}) {
    serving.add_predictor(name);
    serving.put_in_etcd(std::string("vmodels/") + name, R"({"o":"ksp"})");
  }
  serving.put_in_etcd("vmodels/garbled", "{");
  EVENTUALLY(serving.mesh->size() == 2);
  scenario.stop();
  serving.cluster.remove(predictor_kind, {.name = "gone"});
  serving.start();
  EVENTUALLY(!serving.mesh->vmodel("gone"));
  CHECK(serving.mesh->vmodel("kept"));
}

CLUSTER_SCENARIO("A model that went while no pod was ready is deleted once one is") {
  Serving serving(scenario);
  serving.start_serving();
  serving.cluster.create(inference_service("m", sklearn_model));
  EVENTUALLY(readiness(serving.isvc("m")) == Lines{"True", "True"});
  serving.set_pod_ready(false);
  EVENTUALLY(readiness(serving.isvc("m")) == Lines{"False", "False"});
  serving.cluster.remove(inference_service_kind, {.name = "m"});
  scenario.settle();
  serving.set_pod_ready(true);
  EVENTUALLY(serving.mesh->size() == 0);
}

CLUSTER_SCENARIO("A further source, with events of its own, has its models served like the others") {
  Serving serving(scenario);
  const auto shelf = std::make_shared<Shelf>();
  serving.options.more_sources = {shelf};
  serving.start_serving();
  const Key key{serving.ns, "m"};
  shelf->set(key, Model{.spec = {.model_type = {"sklearn"}}});
  EVENTUALLY(shelf->find(key)->status.available);
  CHECK_THAT(serving.mesh->vmodel("m")->active_id, Catch::StartsWith("m__shelf-"));
  EVENTUALLY(serving.replicas("mlserver") == 2);
  shelf->set(key, std::nullopt);
  EVENTUALLY(serving.mesh->size() == 0);
}

SIMULATED_SCENARIO("A mesh that hangs delays no model of another namespace") {
  Serving serving(scenario);
  const auto stuck = serving.add_namespace("stuck");
  serving.enable(stuck);
  serving.start_serving();
  serving.set_pod_ready(true, SimulatedRpc::hung_ip, stuck);
  for (int i = 0; i < 200; ++i)
    serving.cluster.create(
        object_of(predictor_kind, {stuck, fmt::format("m{}", i)}, "spec: " + sklearn_spec));
  scenario.let_pass(1s);
  serving.add_predictor("m");
  WITHIN(500ms, serving.loaded("m"));
  scenario.stop();
}
