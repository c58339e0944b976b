#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>

#include "tests/actors/modelmesh/stand_in/mesh.hpp"

namespace troupe::test {
namespace {

class UnaryCall final : public grpc::ServerGenericBidiReactor {
 public:
  UnaryCall(StandInMesh& mesh, std::string method) : mesh_(mesh), method_(std::move(method)) {
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    grpc::Slice whole;
    const auto reply = mesh_.answer(
        method_, request_.DumpToSingleSlice(&whole).ok() ? std::string(whole.begin(), whole.end()) : "");
    if (reply.code != modelmesh::RpcCode::ok)
      return Finish({static_cast<grpc::StatusCode>(reply.code), reply.body});
    const grpc::Slice body(reply.body);
    reply_ = grpc::ByteBuffer(&body, 1);
    StartWriteAndFinish(&reply_, {}, grpc::Status::OK);
  }
  void OnDone() override { delete this; }

 private:
  StandInMesh& mesh_;
  std::string method_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer reply_;
};

std::shared_ptr<grpc::ServerCredentials> credentials_for(const std::optional<modelmesh::RpcTls>& tls) {
  if (!tls) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->roots;
  options.pem_key_cert_pairs.push_back({tls->key, tls->certificate});
  return grpc::SslServerCredentials(options);
}

}  // namespace

struct MeshServer::Service final : grpc::CallbackGenericService {
  grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext* context) override {
    const std::scoped_lock lock(mutex);
    authority = context->host();
    const auto peer = context->auth_context();
    saw_certificate = peer && !peer->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty();
    return new UnaryCall(*mesh, context->method());
  }

  std::shared_ptr<StandInMesh> mesh;
  std::mutex mutex;
  std::string authority;
  bool saw_certificate = false;
  int port = 0;
  std::unique_ptr<grpc::Server> server;
};

MeshServer::MeshServer(std::shared_ptr<StandInMesh> mesh, const std::optional<modelmesh::RpcTls>& tls)
    : service_(std::make_unique<Service>()) {
  service_->mesh = std::move(mesh);
  service_->server = grpc::ServerBuilder()
                         .AddListeningPort("127.0.0.1:0", credentials_for(tls), &service_->port)
                         .RegisterCallbackGenericService(service_.get())
                         .BuildAndStart();
  if (!service_->server) throw Error("the stand-in mesh cannot listen");
}

MeshServer::~MeshServer() { service_->server->Shutdown(std::chrono::system_clock::now()); }

std::string MeshServer::address() const { return "127.0.0.1:" + std::to_string(service_->port); }

std::string MeshServer::authority() const {
  const std::scoped_lock lock(service_->mutex);
  return service_->authority;
}

bool MeshServer::saw_client_certificate() const {
  const std::scoped_lock lock(service_->mutex);
  return service_->saw_certificate;
}

}  // namespace troupe::test
