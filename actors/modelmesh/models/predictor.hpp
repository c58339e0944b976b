// The Predictor kind. Every source of models is read into its spec and status.
#pragma once

#include <troupe/actors/modelmesh/names.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::modelmesh {

using OptionalText = std::optional<std::string>;

// A model's id is a hash of its encoded spec. So in the structs down to PredictorSpec, a change to the order
// of the fields, or to which are optional, would reload every model.

struct ModelType {
  std::string name;
  OptionalText version;

  static void schema(Schema<ModelType>& s) { s.field(&ModelType::name).required(); }
};
TROUPE_FIELDS(ModelType, name, version)

struct ClaimStorage {
  std::string claim_name;
  bool read_only = false;

  static void schema(Schema<ClaimStorage>& s) {
    s.field(&ClaimStorage::claim_name).required();
    s.field(&ClaimStorage::read_only).omit_zero();
  }
};
TROUPE_FIELDS(ClaimStorage, claim_name, read_only)

struct S3Storage {
  std::string secret_key;
  OptionalText bucket;

  static void schema(Schema<S3Storage>& s) { s.field(&S3Storage::secret_key).required(); }
};
TROUPE_FIELDS(S3Storage, secret_key, bucket)

struct Storage {
  OptionalText path;
  OptionalText schema_path;
  std::optional<StringMap> parameters;
  OptionalText key;
  std::optional<ClaimStorage> persistent_volume_claim;
  std::optional<S3Storage> s3;
};
TROUPE_FIELDS(Storage, path, schema_path, parameters, key, persistent_volume_claim, s3)

struct RuntimeName {
  std::string name;

  static void schema(Schema<RuntimeName>& s) { s.field(&RuntimeName::name).required(); }
};
TROUPE_FIELDS(RuntimeName, name)

struct PredictorSpec {
  OptionalText service_account_name;
  ModelType model_type;
  std::string path;
  OptionalText schema_path;
  std::optional<Storage> storage;
  OptionalText gpu;
  std::optional<RuntimeName> runtime;
  OptionalText protocol_version;

  static void schema(Schema<PredictorSpec>& s) {
    s.field(&PredictorSpec::model_type).required();
    s.field(&PredictorSpec::path).required();
    s.field(&PredictorSpec::gpu).one_of({"required", "preferred"});
  }
};
TROUPE_FIELDS(PredictorSpec, service_account_name, model_type, path, schema_path, storage, gpu, runtime,
              protocol_version)

enum class ModelState : std::uint8_t { none, Pending, Standby, Loading, Loaded, FailedToLoad };
TROUPE_ENUM(ModelState, none, Pending, Standby, Loading, Loaded, FailedToLoad)
inline void schema(EnumSchema<ModelState>& s) { s.rename(ModelState::none, ""); }

/// Only an InferenceService can have none.
enum class Transition : std::uint8_t { none, UpToDate, InProgress, BlockedByFailedLoad, InvalidSpec };
TROUPE_ENUM(Transition, none, UpToDate, InProgress, BlockedByFailedLoad, InvalidSpec)
inline void schema(EnumSchema<Transition>& s) { s.rename(Transition::none, ""); }

enum class FailureReason : std::uint8_t {
  none,
  ModelLoadFailed,
  RuntimeUnhealthy,
  RuntimeDisabled,  ///< Only KServe writes it.
  NoSupportingRuntime,
  RuntimeNotRecognized,
  InvalidPredictorSpec
};
TROUPE_ENUM(FailureReason, none, ModelLoadFailed, RuntimeUnhealthy, RuntimeDisabled, NoSupportingRuntime,
            RuntimeNotRecognized, InvalidPredictorSpec)
inline void schema(EnumSchema<FailureReason>& s) { s.rename(FailureReason::none, ""); }

struct Failure {
  FailureReason reason = FailureReason::none;
  std::string message;
  std::string model_id;
  std::string location;
  std::optional<Time> time;

  bool operator==(const Failure&) const = default;
};
TROUPE_FIELDS(Failure, reason, message, model_id, location, time)

struct PredictorStatus {
  bool available = false;
  Transition transition_status = Transition::UpToDate;
  ModelState active_model_state = ModelState::Pending;
  ModelState target_model_state = ModelState::none;
  std::optional<Failure> last_failure_info;
  std::string http_endpoint;
  std::string grpc_endpoint;
  int total_copies = 0;
  int failed_copies = 0;

  /// For a runtime's pod.
  bool waiting() const {
    return last_failure_info && last_failure_info->reason == FailureReason::RuntimeUnhealthy;
  }

  bool operator==(const PredictorStatus&) const = default;
  static void schema(Schema<PredictorStatus>& s) {
    s.field(&PredictorStatus::active_model_state).required();
    s.field(&PredictorStatus::target_model_state).required();
    s.field(&PredictorStatus::http_endpoint).required();
    s.field(&PredictorStatus::grpc_endpoint).required();
  }
};
TROUPE_FIELDS(PredictorStatus, available, transition_status, active_model_state, target_model_state,
              last_failure_info, http_endpoint, grpc_endpoint, total_copies, failed_copies)

struct Predictor {
  static inline const Kind kind = predictor_kind;
  Metadata metadata;
  PredictorSpec spec;
  PredictorStatus status;

  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(Predictor, metadata, spec, status)

/// A model of any source.
struct Model {
  PredictorSpec spec;
  PredictorStatus status;
  /// Why the source could not make a whole spec, if it could not.
  std::string problem;
  bool terminating = false;
  /// What it was read from, if that is an object.
  Object origin;
};

}  // namespace troupe::modelmesh
