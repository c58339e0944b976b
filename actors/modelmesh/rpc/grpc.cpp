// The only file that includes gRPC. One thread runs every call of the process.
#include <mutex>
#include <thread>

#include <fmt/format.h>
#include <grpc/support/log.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <troupe/actors/modelmesh/rpc/trust.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/redaction.hpp>

namespace troupe::modelmesh {
namespace {

namespace tls = grpc::experimental;

// gRPC's default. A mesh's pods are the namespace's own, and may answer anything.
constexpr int max_reply_bytes = 4 << 20;

/// What to do once an operation has ended, well or not.
using Step = std::move_only_function<void(bool ok)>;

void* then(Step step) { return new Step(std::move(step)); }

void run_steps(grpc::CompletionQueue* queue) {
  void* tag = nullptr;
  for (bool ok = false; queue->Next(&tag, &ok);) (*std::unique_ptr<Step>(static_cast<Step*>(tag)))(ok);
}

// It is never shut down, as gRPC's own threads are not: a channel may be dropped on any thread, at any time.
grpc::CompletionQueue* shared_queue() {
  static auto* const queue = [] {
    gpr_set_log_function([](gpr_log_func_args* line) { log::debug("gRPC", {{"says", line->message}}); });
    auto* made = new grpc::CompletionQueue;
    std::thread(run_steps, made).detach();
    return made;
  }();
  return queue;
}

std::string bytes_of(const grpc::ByteBuffer& buffer) {
  grpc::Slice whole;
  return buffer.DumpToSingleSlice(&whole).ok() ? std::string(whole.begin(), whole.end()) : "";
}

struct Call {
  Call(const RpcRequest& request, RpcChannel::OnReply on_end) : on_end(std::move(on_end)) {
    for (const auto& [name, value] : request.metadata) context.AddMetadata(name, value);
    const grpc::Slice body(request.body);
    sent = grpc::ByteBuffer(&body, 1);
  }

  void end() {
    const std::scoped_lock lock(mutex);
    if (abandoned) return;
    on_end({static_cast<RpcCode>(status.error_code()),
            status.ok() ? bytes_of(received) : status.error_message()});
  }
  /// Whether more is wanted.
  bool pass_on() {
    const std::scoped_lock lock(mutex);
    return !abandoned && on_message(bytes_of(received));
  }
  /// No callback runs after this, since the caller's executor may be about to go.
  void abandon() {
    context.TryCancel();
    const std::scoped_lock lock(mutex);
    abandoned = true;
    on_end = nullptr;
    on_message = nullptr;
  }

  std::mutex mutex;
  bool abandoned = false;
  grpc::ClientContext context;
  grpc::ByteBuffer sent;
  grpc::ByteBuffer received;
  grpc::Status status;
  RpcChannel::OnReply on_end;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> unary;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
  std::function<bool(const std::string&)> on_message;
};

Handle canceller(const std::shared_ptr<Call>& call) {
  return Handle([weak = std::weak_ptr(call)] {
    if (const auto running = weak.lock()) running->abandon();
  });
}

void finish_stream(const std::shared_ptr<Call>& call) {
  call->stream->Finish(&call->status, then([call](bool) { call->end(); }));
}

void read_stream(const std::shared_ptr<Call>& call) {
  call->stream->Read(&call->received, then([call](bool ok) {
    if (ok && call->pass_on()) return read_stream(call);
    if (ok) call->context.TryCancel();
    finish_stream(call);
  }));
}

class Verifier final : public tls::ExternalCertificateVerifier {
 public:
  explicit Verifier(Trust trust) : trust_(std::move(trust)) {}

  bool Verify(tls::TlsCustomVerificationCheckRequest* request, std::function<void(grpc::Status)> /*later*/,
              grpc::Status* verdict) override {
    const auto chain = request->peer_cert_full_chain();
    const auto objection = trust_.objection_to({chain.data(), chain.size()});
    *verdict = objection ? grpc::Status(grpc::UNAUTHENTICATED, *objection) : grpc::Status();
    return true;
  }
  void Cancel(tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  Trust trust_;
};

std::string without_port(const std::string& address) {
  return address.starts_with('[') ? address.substr(1, address.find(']') - 1)
                                  : address.substr(0, address.rfind(':'));
}

std::shared_ptr<grpc::ChannelCredentials> credentials_for(const RpcTarget& target) {
  if (!target.tls) return grpc::InsecureChannelCredentials();
  const auto& given = *target.tls;
  Trust trust(given, without_port(target.authority.empty() ? target.addresses.front() : target.authority));
  tls::TlsChannelCredentialsOptions options;
  // The Verifier checks both the chain and the name instead.
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  options.set_certificate_verifier(tls::ExternalCertificateVerifier::Create<Verifier>(std::move(trust)));
  if (!given.certificate.empty()) {
    const std::vector<tls::IdentityKeyCertPair> identity{{given.key, given.certificate}};
    options.set_certificate_provider(std::make_shared<tls::StaticDataCertificateProvider>(identity));
    options.watch_identity_key_cert_pairs();
  }
  return tls::TlsCredentials(options);
}

std::string name_of(const RpcTarget& target) {
  const auto& first = target.addresses.front();
  if (target.addresses.size() == 1) return first.starts_with("dns:") ? first : "dns:///" + first;
  return fmt::format("{}:{}", first.starts_with('[') ? "ipv6" : "ipv4", fmt::join(target.addresses, ","));
}

grpc::ChannelArguments arguments_for(const RpcTarget& target) {
  grpc::ChannelArguments arguments;
  if (target.addresses.size() > 1) arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetMaxReceiveMessageSize(max_reply_bytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // By default a server that is back would go unnoticed for up to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 250);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 5'000);
  if (!target.authority.empty()) {
    arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, target.authority);
    if (target.tls) arguments.SetSslTargetNameOverride(target.authority);
  }
  if (target.keep_alive) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  return arguments;
}

class Channel final : public RpcChannel {
 public:
  explicit Channel(const RpcTarget& target)
      : queue_(shared_queue()),
        stub_(grpc::CreateCustomChannel(name_of(target), credentials_for(target), arguments_for(target))) {}

  Handle call(RpcRequest request, OnReply on_reply) override {
    const auto call = std::make_shared<Call>(request, std::move(on_reply));
    call->context.set_deadline(std::chrono::system_clock::now() + rpc_timeout);
    call->unary = stub_.PrepareUnaryCall(&call->context, request.method, call->sent, queue_);
    call->unary->StartCall();
    call->unary->Finish(&call->received, &call->status, then([call](bool) { call->end(); }));
    return canceller(call);
  }

  Handle stream(RpcRequest request, std::function<bool(const std::string&)> on_message,
                OnReply on_end) override {
    const auto call = std::make_shared<Call>(request, std::move(on_end));
    call->on_message = std::move(on_message);
    call->stream = stub_.PrepareCall(&call->context, request.method, queue_);
    call->stream->StartCall(then([call](bool started) {
      if (!started) return finish_stream(call);
      call->stream->Write(call->sent,
                          then([call](bool sent) { sent ? read_stream(call) : finish_stream(call); }));
    }));
    return canceller(call);
  }

 private:
  grpc::CompletionQueue* queue_;
  grpc::GenericStub stub_;
};

class Network final : public RpcNetwork {
 public:
  std::shared_ptr<RpcChannel> open(const RpcTarget& target) override {
    if (target.addresses.empty()) throw Error("there is no address to connect to");
    return std::make_shared<Channel>(target);
  }
};

}  // namespace

const std::string& RpcReply::value(std::string_view method) const {
  if (code == RpcCode::ok) return body;
  throw Error(fmt::format("{}: gRPC status {}: {}", method, std::to_underlying(code),
                          truncate_utf8(redact(body), 1024)));
}

std::shared_ptr<RpcNetwork> grpc_network() { return std::make_shared<Network>(); }

}  // namespace troupe::modelmesh
