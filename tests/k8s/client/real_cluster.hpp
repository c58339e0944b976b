#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/real_client.hpp"
#include "tests/support/run_task.hpp"

namespace troupe::test {

/// A client of the shared control plane, with a namespace of its own.
struct RealCluster {
  ControlPlane& cluster = ControlPlane::shared();
  std::string ns = cluster.new_namespace();
  LiveExecutor executor;
  std::shared_ptr<Client> client = real_client(executor, cluster);

  Write request(Verb verb, const Kind& kind, const std::string& name, Json body,
                std::string manager = "us") const {
    if (verb == Verb::create || verb == Verb::update || verb == Verb::apply) {
      body["apiVersion"] = kind.api_version;
      body["kind"] = kind.name;
      if (!name.empty()) body["metadata"]["name"] = name;
    }
    return {.verb = verb,
            .kind = kind,
            .key = {ns, name},
            .body = to_text(body),
            .field_manager = std::move(manager)};
  }
  Object write(Write write) { return run(executor, client->write(std::move(write))); }
  Error failure(Write write) { return failure_of(executor, client->write(std::move(write))); }
  Object get(const Kind& kind, const std::string& name) {
    return run(executor, client->get(kind, {ns, name})).value_or(Object());
  }
};

inline const Kind flock{"farm.example/v1", "Flock"};

inline constexpr auto flock_definition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: flocks.farm.example}
spec:
  group: farm.example
  scope: Namespaced
  names: {kind: Flock, plural: flocks}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            properties:
              size: {type: integer, default: 3}
              paused: {type: boolean}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              pen: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              route: {type: array, items: {type: string}}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              birds:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name, breed]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    breed: {type: string, default: grey}
                    age: {type: integer}
)";

}  // namespace troupe::test
