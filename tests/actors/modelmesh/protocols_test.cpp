// What needs real sockets: TLS, passwords, and an etcd that restarts.
#include <future>

#include <troupe/actors/modelmesh/rpc/trust.hpp>

#include "tests/actors/modelmesh/etcd_server.hpp"
#include "tests/actors/modelmesh/serving.hpp"
#include "tests/support/certificates.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/scenario/real.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::modelmesh;
using Catch::Contains;

TEST_CASE("Changes in etcd are heard through TLS, a password, a restart and a compaction", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  Serving serving(scenario);
  const auto certificate = self_signed_certificate({"127.0.0.1"});
  EtcdServer etcd(certificate);
  etcd.require_password("hunter2");
  const auto connect_with = [&](const char* password) {
    const Json connection{{"endpoints", etcd.url()},
                          {"userid", "root"},
                          {"password", password},
                          {"certificate_file", "crt"},
                          {"client_certificate_file", "crt"},
                          {"client_key", certificate.key_pem}};
    serving.cluster.apply(secret_of({.name = default_etcd_secret}, {{etcd_secret_key, to_text(connection)},
                                                                    {"crt", certificate.certificate_pem}}));
  };
  connect_with("hunter1");
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(serving.loaded("m"));
  EVENTUALLY(scenario.logs().contains("authentication failed"));

  connect_with("hunter2");
  const std::string prefix = "/mm/modelmesh-serving/";
  etcd.ask({"put", prefix + "vmodels/stray", R"({"o":"isvc"})"});
  EVENTUALLY(serving.mesh->count("deleteVModel stray isvc") == 1);
  const auto key = prefix + "registry/" + serving.mesh->vmodel("m")->active_id;
  serving.mesh->report({LoadStatus::not_loaded});
  etcd.ask({"put", key, "1"});
  EVENTUALLY(serving.status("m").active_model_state == ModelState::Standby);

  etcd.start(true);
  serving.mesh->report({LoadStatus::loaded});
  etcd.ask({"put", key, "2"});
  const auto deleted = Json::parse(etcd.ask({"del", prefix + "vmodels/stray", "--write-out=json"}));
  etcd.ask({"compact", deleted["header"]["revision"].dump()});
  etcd.start();
  EVENTUALLY(serving.loaded("m"));
  EVENTUALLY(serving.mesh->count("deleteVModel stray isvc") == 2);
  CHECK_THAT(scenario.logs(), !Contains("hunter"));
}

TEST_CASE("What is logged of an etcd that fails names the namespace, and nothing out of the Secret") {
  struct Refusing final : RpcNetwork, RpcChannel, std::enable_shared_from_this<Refusing> {
    std::shared_ptr<RpcChannel> open(const RpcTarget& /*target*/) override { return shared_from_this(); }
    Handle call(RpcRequest /*request*/, OnReply on_reply) override {
      on_reply({RpcCode::unavailable,
                "no route to hidden-host.test:2379 as hidden-name for hidden-user under hidden-prefix"});
      return {};
    }
    Handle stream(RpcRequest /*request*/, std::function<bool(const std::string&)> /*on_message*/,
                  OnReply /*on_end*/) override {
      return {};
    }
  };
  play_simulated([](Scenario& scenario) {
    Serving serving(scenario);
    serving.options.network = std::make_shared<Refusing>();
    const Json connection{{"endpoints", "http://hidden-host.test:2379"},
                          {"userid", "hidden-user"},
                          {"root_prefix", "hidden-prefix"},
                          {"override_authority", "hidden-name"}};
    serving.cluster.apply(secret_of({.name = default_etcd_secret}, {{etcd_secret_key, to_text(connection)}}));
    serving.start();
    EVENTUALLY(scenario.logs().contains("no route to"));
    CHECK_THAT(scenario.logs(), Contains("namespace=" + serving.ns) && !Contains("hidden"));
  });
}

TEST_CASE("A mesh cannot fill the controller's memory with its answer") {
  const auto mesh = std::make_shared<StandInMesh>();
  const MeshServer server(mesh);
  const auto channel = grpc_network()->open({{server.address()}});
  const auto code_with_error_of = [&](std::size_t bytes) {
    mesh->report({LoadStatus::loaded, {std::string(bytes, 'x')}});
    std::promise<RpcCode> code;
    const auto call = channel->call({set_vmodel_method, to_wire(Registration{{"m", "ksp"}, "m__ksp-1"})},
                                    [&](const RpcReply& reply) { code.set_value(reply.code); });
    return code.get_future().get();
  };
  CHECK(code_with_error_of(1 << 20) == RpcCode::ok);
  CHECK(code_with_error_of(5 << 20) != RpcCode::ok);
}

TEST_CASE("With TLS the mesh and the controller prove themselves to each other", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealScenario scenario;
  Serving serving(scenario);
  const auto host = mesh_service + "." + serving.ns;
  const auto authority = self_signed_certificate({"authority"});
  const auto of_mesh = issue(authority, {"mesh", "DNS:" + host});
  const auto of_controller = issue(authority, {"controller", "DNS:controller"});
  serving.serve_mesh(RpcTls{
      .roots = authority.certificate_pem, .certificate = of_mesh.certificate_pem, .key = of_mesh.key_pem});
  const auto trust = [&](const Certificate& trusted) {
    serving.cluster.apply(secret_of({.name = "tls"}, {{"tls.crt", of_controller.certificate_pem},
                                                      {"tls.key", of_controller.key_pem},
                                                      {"ca.crt", trusted.certificate_pem}}));
  };
  trust(self_signed_certificate({"stranger"}));
  serving.configure("tls: {secretName: tls, clientAuth: require}");
  serving.start_serving();
  serving.add_predictor("m");
  EVENTUALLY(scenario.logs().contains("setVModel: gRPC status 14"));
  CHECK(serving.mesh->size() == 0);

  trust(authority);
  EVENTUALLY(serving.loaded("m"));
  CHECK(serving.server->saw_client_certificate());
  CHECK(serving.server->authority() == host);
  CHECK(serving.status("m").http_endpoint == "https://" + host + ":8008");
  for (const auto* container : {"mm", "rest-proxy"}) {
    auto variables = serving.environment("mlserver", container);
    CHECK(variables["MM_TLS_KEY_CERT_PATH"] == "/opt/kserve/mmesh/tls/tls.crt");
    CHECK(variables["MM_TLS_PRIVATE_KEY_PATH"] == "/opt/kserve/mmesh/tls/tls.key");
    CHECK(variables["MM_TLS_CLIENT_AUTH"] == "require");
    CHECK(variables["MM_TLS_TRUST_CERT_PATH"] ==
          "/opt/kserve/mmesh/tls/tls.crt,/opt/kserve/mmesh/tls/ca.crt");
  }
}

TEST_CASE("A mesh whose certificate names another is not called") {
  const auto certificate = self_signed_certificate({"mesh.a"});
  const RpcTls tls{certificate.certificate_pem, false, certificate.certificate_pem, certificate.key_pem};
  const MeshServer server(std::make_shared<StandInMesh>(), tls);
  const auto code_as = [&](const std::string& authority) {
    std::promise<RpcCode> code;
    const auto channel = grpc_network()->open({{server.address()}, authority, tls});
    const auto call =
        channel->call({vmodel_status_method}, [&](const RpcReply& reply) { code.set_value(reply.code); });
    return code.get_future().get();
  };
  CHECK(code_as("mesh.a") == RpcCode::ok);
  CHECK(code_as("mesh.b") == RpcCode::unavailable);
}

TEST_CASE("Only the alternative names of a mesh's certificate count, as in Go") {
  const auto authority = self_signed_certificate({"authority"});
  const Trust trust({.roots = authority.certificate_pem}, "mesh.team.svc");
  const auto trusts = [&](const Subject& subject) {
    return !trust.objection_to(issue(authority, subject).certificate_pem);
  };
  CHECK(trusts({"other", "DNS:mesh.team.svc"}));
  CHECK(trusts({"other", "DNS:*.team.svc"}));
  CHECK_FALSE(trusts({"mesh.team.svc"}));
  CHECK_FALSE(trusts({"other", "DNS:me*.team.svc"}));
}

TEST_CASE("Calls go to each of a mesh's pods in turn") {
  const std::array meshes{std::make_shared<StandInMesh>(), std::make_shared<StandInMesh>()};
  const MeshServer first(meshes[0]);
  const MeshServer second(meshes[1]);
  const auto channel = grpc_network()->open({{first.address(), second.address()}});
  const auto both_are_called = [&] {
    std::promise<void> answered;
    const auto call = channel->call({vmodel_status_method, to_wire(VModelName{"m", "ksp"})},
                                    [&](const RpcReply&) { answered.set_value(); });
    answered.get_future().wait();
    return std::ranges::all_of(meshes,
                               [](const auto& mesh) { return mesh->count("getVModelStatus m ksp") > 2; });
  };
  CHECK(eventually(both_are_called));
}
