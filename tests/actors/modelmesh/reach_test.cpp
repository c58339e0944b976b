// Whoever may edit one namespace gets nothing beyond it, and what is revoked is taken away.
#include <troupe/k8s/objects/manifest.hpp>

#include "tests/actors/modelmesh/serving.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

namespace {

Lines secrets_in(const Serving& serving, const std::string& ns) {
  Lines names;
  for (const auto& secret : serving.cluster.list(kinds::secret, ns)) names.emplace_back(secret.name());
  return names;
}

/// Makes another name the configured one, for a Secret with the same content.
void rename_etcd_secret(const Serving& serving, const std::string& name) {
  auto secret = object_of(kinds::secret, {.name = name});
  secret["data"] = serving.cluster.get(kinds::secret, {.name = default_etcd_secret}).tree()["data"];
  serving.cluster.create(secret);
  serving.configure("etcdSecretName: " + name);
}

/// With a mesh, and a copy of the etcd Secret.
std::string start_with_team(Serving& serving) {
  auto& scenario = serving.scenario;
  auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.cluster.create(mlserver(cluster_runtime_kind));
  serving.start();
  EVENTUALLY(serving.parts(team).size() == 4);
  return team;
}

void add_predictor(const Serving& serving, const Key& key, const std::string& path) {
  serving.cluster.create(
      object_of(predictor_kind, key, "spec: {modelType: {name: sklearn}, storage: {path: " + path + "}}"));
}

}  // namespace

CLUSTER_SCENARIO("No copy of the etcd Secret outlasts its name or the namespace's label") {
  Serving serving(scenario);
  const auto team = start_with_team(serving);
  // The original's installation puts this label on all that it makes.
  auto unrelated = secret_of({team, "webhook"}, {{"tls.key", "x"}});
  unrelated["metadata"]["labels"] = standard_labels();
  serving.cluster.create(unrelated);
  rename_etcd_secret(serving, "renamed");
  EVENTUALLY(secrets_in(serving, team) == Lines{"renamed", "webhook"});

  // Such a Service is what a controller in namespace scope has, and any editor can make one.
  const auto owner = serving.cluster.create(idle_deployment({team, controller_name}));
  auto service = object_of(kinds::service, {team, "own"}, "spec: {ports: [{port: 80}]}");
  service["metadata"]["labels"] = service_labels("own");
  service["metadata"]["ownerReferences"] = Json::array({to_tree(controller_reference(owner))});
  scenario.stop();
  serving.cluster.create(service);
  serving.enable(team, false);
  serving.start();
  EVENTUALLY(secrets_in(serving, team) == Lines{"webhook"});
}

SIMULATED_SCENARIO("A copy of the etcd Secret stays under its old name while a Deployment mounts it") {
  Serving serving(scenario);
  serving.options.watch_secrets = false;
  const auto team = start_with_team(serving);
  scenario.deny({.kind = kinds::deployment, .verb = "update"});
  rename_etcd_secret(serving, "renamed");
  scenario.let_pass(3min);
  CHECK(secrets_in(serving, team) == Lines{default_etcd_secret, "renamed"});
  serving.enable(team, false);
  EVENTUALLY(secrets_in(serving, team).empty());
  scenario.allow_all();
}

SIMULATED_SCENARIO("A namespace that lost its label and its Service unseen loses the etcd Secret too") {
  Serving serving(scenario);
  const auto team = start_with_team(serving);
  scenario.stop();
  serving.cluster.remove(kinds::service, {team, mesh_service});
  serving.edit(kinds::namespace_, {.name = team}, "metadata: {labels: {modelmesh-enabled: null}}");
  serving.start();
  EVENTUALLY(serving.parts(team).empty());
}

SIMULATED_SCENARIO("A copy of the etcd Secret that the original made is taken over without a write") {
  Serving serving(scenario);
  const auto team = start_with_team(serving);
  scenario.stop();
  const auto left = serving.edit(kinds::secret, {team, default_etcd_secret}, "metadata: {annotations: null}");
  serving.start();
  scenario.settle();
  CHECK(serving.cluster.get(kinds::secret, left.key()).resource_version() == left.resource_version());
}

SIMULATED_SCENARIO("A runtime and a model get nothing in a namespace that is not enabled") {
  Serving serving(scenario);
  const Lines spaces{serving.add_namespace("unlabelled"), serving.add_namespace("disabled")};
  serving.enable(spaces.back(), false);
  serving.configure("modelMeshEndpoint: mesh.test:8033");
  for (const auto& space : spaces) {
    serving.cluster.create(mlserver(runtime_kind, "metadata: {namespace: " + space + "}"));
    add_predictor(serving, {space, "m"}, "p");
  }
  serving.start();
  scenario.settle();
  for (const auto& space : spaces) CHECK(serving.parts(space).empty());
  CHECK(serving.mesh->size() == 0);
}

CLUSTER_SCENARIO("In a mesh that namespaces share, none can replace or delete a model of another") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.configure("modelMeshEndpoint: " + (serving.server ? serving.server->address() : "mesh.test:8033"));
  serving.start();
  const auto path_in_mesh = [&] {
    return serving.mesh->vmodel("m").value_or(StandInMesh::VModel()).registration.path;
  };
  const auto status_in = [&](const std::string& ns) {
    return decode<Predictor>(serving.cluster.get(predictor_kind, {ns, "m"})).status;
  };
  const auto is_refused = [&] {
    const auto status = status_in(serving.ns);
    return status.last_failure_info && status.last_failure_info->message.contains("another namespace");
  };
  add_predictor(serving, {team, "m"}, "first");
  EVENTUALLY(status_in(team).available);

  add_predictor(serving, {serving.ns, "m"}, "second");
  EVENTUALLY(is_refused());
  CHECK(!status_in(serving.ns).available);
  serving.cluster.remove(predictor_kind, {.name = "m"});
  scenario.settle();
  CHECK(path_in_mesh() == "first");

  add_predictor(serving, {serving.ns, "m"}, "second");
  EVENTUALLY(is_refused());
  serving.cluster.remove(predictor_kind, {team, "m"});
  EVENTUALLY((serving.loaded("m") && path_in_mesh() == "second"));
  serving.cluster.remove(predictor_kind, {.name = "m"});
  EVENTUALLY(serving.mesh->size() == 0);
}

SIMULATED_SCENARIO("Only the pods that the controller's own Service selects are called, on the mesh's port") {
  Serving serving(scenario);
  // Without a selector, its Endpoints keep addresses that pods of other namespaces may have by now.
  serving.cluster.create(object_of(kinds::service, {.name = mesh_service}, "spec: {ports: [{port: 8033}]}"));
  serving.add_predictor("m");
  serving.start_serving();
  scenario.let_pass(1min);
  CHECK(serving.mesh->size() == 0);
  CHECK_THAT(scenario.logs(), Contains("cannot reach the mesh"));

  serving.edit(kinds::endpoints, {.name = mesh_service},
               "subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{name: '8033', port: 10250}]}]");
  serving.cluster.remove(kinds::service, {.name = mesh_service});
  scenario.let_pass(2min);
  CHECK(serving.mesh->size() == 0);

  serving.set_pod_ready(true);
  EVENTUALLY(serving.loaded("m"));
}

SIMULATED_SCENARIO("A key in etcd deletes no model that exists, and none of another namespace's mesh") {
  Serving serving(scenario);
  const auto team = serving.add_namespace("team");
  serving.enable(team);
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));
  serving.put_in_etcd("vmodels/m");
  for (const auto& name : Lines{"m", serving.ns + "/m", "../m"})
    serving.simulated->put(fmt::format("{}/mm_ns/{}/mm/{}/vmodels/{}", serving.ns, team, mesh_service, name),
                           "{}");
  scenario.settle();
  CHECK(serving.mesh->count("deleteVModel m ksp") == 0);
  CHECK(serving.loaded("m"));
}

TEST_CASE("ModelMesh's caches hold the content of no Secret, and of no ConfigMap but by its name") {
  int caches = 0;
  for (const bool cluster_scope : {true, false}) {
    const auto family = make_family({.cluster_scope = cluster_scope});
    for (const auto& controller : family.controllers()) {
      for (const auto& access : controller.spec().access) {
        CAPTURE(controller.spec().name);
        if (!access.cached()) continue;
        if (access.kind == kinds::config_map) CHECK(!access.view.name.empty());
        if (access.kind != kinds::secret) continue;
        ++caches;
        CHECK(access.view.projection == Lines{"metadata.labels", "metadata.resourceVersion"});
      }
    }
  }
  CHECK(caches > 0);
}
