// The part of the mesh's gRPC API that the controller uses, as plain structs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::modelmesh {

inline constexpr auto set_vmodel_method = "/mmesh.ModelMesh/setVModel";
inline constexpr auto vmodel_status_method = "/mmesh.ModelMesh/getVModelStatus";
inline constexpr auto delete_vmodel_method = "/mmesh.ModelMesh/deleteVModel";

/// A vmodel is a stable name for whichever model is current.
struct VModelName {
  std::string id;
  std::string owner;
};

struct Registration {
  VModelName vmodel;
  std::string model_id;
  bool load_now = false;
  std::string type;
  std::string path;
  std::string key;
};

// The values of both are those on the wire.
enum class LoadStatus : std::uint8_t { not_found, not_loaded, loading, loaded, loading_failed, unknown };
enum class VModelPhase : std::uint8_t { not_found, defined, transitioning, transition_failed, unknown = 5 };

struct ModelCopy {
  std::string location;
  LoadStatus status = LoadStatus::not_found;
  std::uint64_t epoch_ms = 0;
};

struct ModelReport {
  LoadStatus status = LoadStatus::not_found;
  std::vector<std::string> errors;
  std::vector<ModelCopy> copies;  ///< Newest first.
};

struct VModelReport {
  VModelPhase phase = VModelPhase::not_found;
  std::string active_id;
  std::string target_id;
  std::optional<ModelReport> active;
  std::optional<ModelReport> target;  ///< Only while the ids differ.
};

std::string to_wire(const Registration& registration);
/// The request of both the status and the deletion.
std::string to_wire(const VModelName& vmodel);
/// Throws Error.
VModelReport read_vmodel_report(const std::string& bytes);

}  // namespace troupe::modelmesh
