#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/actors/modelmesh/names.hpp>
#include <troupe/base/go_json.hpp>

namespace troupe::modelmesh {

class PredictorSource;
class RpcNetwork;

/// The original's last release, and the head at which it was archived.
enum class Variant : std::uint8_t { v0_12, main };

inline GoEscapes escapes_of(Variant variant) {
  return variant == Variant::main ? GoEscapes::since_1_22 : GoEscapes::before_1_22;
}

/// What is fixed while the process runs. The rest is the Config, which is reloaded.
struct Options {
  /// The controller's own namespace, which holds its configuration.
  std::string ns = "model-serving";
  /// The controller's own Deployment, which owns the Service in namespace scope.
  std::string deployment = controller_name;
  bool cluster_scope = true;
  /// In cluster scope, the only namespaces to serve besides `ns`. None for all.
  std::vector<std::string> namespaces;
  std::string etcd_secret = default_etcd_secret;
  Variant variant = Variant::v0_12;

  bool inference_services = true;
  bool cluster_runtimes = true;
  bool watch_secrets = true;
  bool service_monitors = true;

  /// The text of the mounted defaults file, if there is one.
  std::optional<std::string> defaults;

  /// Besides Predictors and InferenceServices.
  std::vector<std::shared_ptr<const PredictorSource>> more_sources;
  /// Null for gRPC.
  std::shared_ptr<RpcNetwork> network;
};

}  // namespace troupe::modelmesh
