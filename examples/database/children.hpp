// What a Database should have. No cluster is involved.
#pragma once

#include "kind.hpp"

namespace database {

inline constexpr int port = 6379;

inline Json child(const Kind& kind, const std::string& name, Json spec) {
  return {{"apiVersion", kind.api_version},
          {"kind", kind.name},
          {"metadata", {{"name", name}}},
          {"spec", std::move(spec)}};
}

inline Json pod_labels(const Database& db) { return {{"example.com/database", db.metadata.name}}; }

inline std::vector<Json> services_and_budget(const Database& db) {
  const auto& name = db.metadata.name;
  const Json service{{"selector", pod_labels(db)}, {"ports", {{{"name", "redis"}, {"port", port}}}}};
  Json headless = service;
  headless["clusterIP"] = "None";
  return {child(kinds::service, name, service), child(kinds::service, name + "-pods", headless),
          child(kinds::pod_disruption_budget, name,
                {{"maxUnavailable", 1}, {"selector", {{"matchLabels", pod_labels(db)}}}})};
}

inline Json stateful_set(const Database& db, const Quantity& storage) {
  auto spec = parse_yaml(R"(
    replicas: 1
    template:
      spec:
        containers:
        - name: server
          args: [--dir, /data, --requirepass, $(PASSWORD)]
          env: [{name: PASSWORD, valueFrom: {secretKeyRef: {key: password}}}]
          volumeMounts: [{name: data, mountPath: /data}]
          readinessProbe: {tcpSocket: {port: 6379}}
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce]}
  )");
  spec["serviceName"] = db.metadata.name + "-pods";
  spec["selector"]["matchLabels"] = spec["template"]["metadata"]["labels"] = pod_labels(db);
  auto& server = spec["template"]["spec"]["containers"][0];
  server["image"] = db.spec.image;
  server["env"][0]["valueFrom"]["secretKeyRef"]["name"] = db.metadata.name;
  spec["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"] = to_tree(storage);
  return child(kinds::stateful_set, db.metadata.name, spec);
}

}  // namespace database
