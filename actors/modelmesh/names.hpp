// Names that the original chose, and that running pods and stored objects therefore rely on.
#pragma once

#include <string>

#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe::modelmesh {

inline const Kind predictor_kind{"serving.kserve.io/v1alpha1", "Predictor"};
inline const Kind inference_service_kind{"serving.kserve.io/v1beta1", "InferenceService"};
inline const Kind runtime_kind{"serving.kserve.io/v1alpha1", "ServingRuntime"};
inline const Kind cluster_runtime_kind{"serving.kserve.io/v1alpha1", "ClusterServingRuntime"};
inline const Kind service_monitor_kind{"monitoring.coreos.com/v1", "ServiceMonitor"};

inline constexpr auto controller_name = "modelmesh-controller";
/// Of its Deployments: the name of its program, or of the library that writes them.
inline const std::vector<std::string> original_field_managers{"manager", "manifestival"};
inline constexpr auto user_config_name = "model-serving-config";
inline constexpr auto defaults_name = "model-serving-config-defaults";
inline constexpr auto constraints_name = "tc-config";
inline constexpr auto default_etcd_secret = "model-serving-etcd";
inline constexpr auto etcd_secret_key = "etcd_connection";

inline constexpr auto enabled_label = "modelmesh-enabled";
inline constexpr auto service_label = "modelmesh-service";
inline constexpr auto managed_by_label = "app.kubernetes.io/managed-by";

/// Ours, on the Service: the namespace of the controller that serves it, and the layers of its configuration.
inline constexpr auto served_by_annotation = "modelmesh-controller/served-by";
inline constexpr auto configured_by_annotation = "modelmesh-controller/configured-by";

/// The owner of a Predictor's model in the mesh, and of a model that names none.
inline constexpr auto predictor_source_id = "ksp";
inline constexpr auto inference_service_source_id = "isvc";

/// What the mesh requires of a model whose type no runtime has.
inline constexpr auto no_runtime_label = "_no_runtime";

inline StringMap standard_labels() {
  return {{"app.kubernetes.io/instance", controller_name},
          {managed_by_label, controller_name},
          {"app.kubernetes.io/name", controller_name}};
}

inline StringMap service_labels(const std::string& service) {
  auto labels = standard_labels();
  labels[service_label] = service;
  return labels;
}

}  // namespace troupe::modelmesh
