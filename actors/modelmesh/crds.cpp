// The CRDs check what the controller reads, and keep the rest as it comes: a pod's parts are checked when its
// Deployment is written.
#include <troupe/actors/modelmesh/modelmesh.hpp>
#include <troupe/actors/modelmesh/models/inference_service.hpp>
#include <troupe/actors/modelmesh/runtimes/runtime.hpp>

namespace troupe::modelmesh {
namespace declared {

const PrinterColumn age{.name = "Age", .type = "date", .json_path = ".metadata.creationTimestamp"};

void set_runtime_columns(CrdOptions& c) {
  c.columns = {{.name = "Disabled", .type = "boolean", .json_path = ".spec.disabled"},
               {.name = "ModelType", .json_path = ".spec.supportedModelFormats[*].name"},
               {.name = "Containers", .json_path = ".spec.containers[*].name"},
               age};
}

struct ServingRuntime {
  static inline const Kind kind = runtime_kind;
  Metadata metadata;
  RuntimeSpec spec;

  static void crd(CrdOptions& c) { set_runtime_columns(c); }
};
TROUPE_FIELDS(ServingRuntime, metadata, spec)

struct ClusterServingRuntime {
  static inline const Kind kind = cluster_runtime_kind;
  Metadata metadata;
  RuntimeSpec spec;

  static void crd(CrdOptions& c) {
    c.scope = CrdOptions::Scope::cluster;
    set_runtime_columns(c);
  }
};
TROUPE_FIELDS(ClusterServingRuntime, metadata, spec)

struct InferenceServiceSpec {
  Json predictor;

  static void schema(Schema<InferenceServiceSpec>& s) {
    s.preserve_unknown_fields();
    s.field(&InferenceServiceSpec::predictor).required();
  }
};
TROUPE_FIELDS(InferenceServiceSpec, predictor)

struct InferenceServiceStatus {
  std::string url;

  static void schema(Schema<InferenceServiceStatus>& s) { s.preserve_unknown_fields(); }
};
TROUPE_FIELDS(InferenceServiceStatus, url)

struct InferenceService {
  static inline const Kind kind = inference_service_kind;
  Metadata metadata;
  InferenceServiceSpec spec;
  InferenceServiceStatus status;

  static void crd(CrdOptions& c) {
    c.short_names = {"isvc"};
    c.columns = {{.name = "URL", .json_path = ".status.url"},
                 {.name = "Ready", .json_path = ".status.conditions[?(@.type=='Ready')].status"},
                 age};
  }
};
TROUPE_FIELDS(InferenceService, metadata, spec, status)

}  // namespace declared

void Predictor::crd(CrdOptions& c) {
  c.columns = {{.name = "Type", .json_path = ".spec.modelType.name"},
               {.name = "Available", .type = "boolean", .json_path = ".status.available"},
               {.name = "ActiveModel", .json_path = ".status.activeModelState"},
               {.name = "TargetModel", .json_path = ".status.targetModelState"},
               {.name = "Transition", .json_path = ".status.transitionStatus"},
               declared::age};
}

std::vector<Json> crds() {
  auto predictor = crd_for<Predictor>();
  auto& parts = predictor["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
  // The struct requires more, but only so that empty values are written.
  parts["spec"]["required"] = Json::array({"modelType"});
  parts["status"].erase("required");
  auto& fresh = parts["status"]["default"] = to_tree(PredictorStatus());
  fresh.erase("httpEndpoint");
  fresh.erase("grpcEndpoint");
  return {predictor, crd_for<declared::InferenceService>(), crd_for<declared::ServingRuntime>(),
          crd_for<declared::ClusterServingRuntime>()};
}

}  // namespace troupe::modelmesh
