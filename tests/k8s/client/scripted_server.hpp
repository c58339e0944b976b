// An API server that the test plays by hand, in virtual time.
#pragma once

#include <deque>

#include <fmt/core.h>

#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/sim/virtual_executor.hpp>

#include "tests/support/run_task.hpp"

namespace troupe::test {

inline const Kind config_map{"v1", "ConfigMap"};
inline const Kind secret{"v1", "Secret"};

inline Error refused() { return {ErrorKind::unreachable, "connection refused"}; }
inline Error reset() { return {ErrorKind::interrupted, "connection reset"}; }

inline std::string status_json(int code, std::string_view reason,
                               std::string_view details = R"({"name":"a"})") {
  return fmt::format(R"({{"kind":"Status","code":{},"reason":"{}","message":"it is {}","details":{}}})", code,
                     reason, reason, details);
}

inline std::string object_json(std::string_view name, int version) {
  return fmt::format(
      R"({{"metadata":{{"name":"{0}","namespace":"ns","uid":"u-{0}","resourceVersion":"{1}"}}}})", name,
      version);
}

inline std::string list_json(int version, std::string_view items = "", std::string_view token = "") {
  return fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})", version,
                     token, items);
}

/// One request, and the test's means to answer it.
class Exchange {
 public:
  Exchange(HttpRequest sent, Instant time, Transport::OnResponse on_response)
      : request(std::move(sent)), at(time), on_response_(std::move(on_response)) {}

  HttpRequest request;
  Instant at;
  bool dropped = false;  ///< The client no longer waits for the answer, or no longer reads the stream.

  std::string path() const { return request.target.substr(0, request.target.find('?')); }
  /// Still escaped; empty if absent.
  std::string parameter(std::string_view name) const {
    for (const auto pair :
         split(std::string_view(request.target).substr(request.target.find('?') + 1), '&')) {
      if (pair.starts_with(std::string(name) + '=')) return std::string(pair.substr(name.size() + 1));
    }
    return "";
  }
  JsonView body() const { return JsonView(request.body); }

  void answer(Result<HttpResponse> response) { std::exchange(on_response_, nullptr)(std::move(response)); }
  void ok(std::string body = "{}") { answer(HttpResponse{.body = std::move(body)}); }
  void reject(int code, std::string_view reason, HttpHeaders headers = {}) {
    answer(HttpResponse{code, std::move(headers), status_json(code, reason)});
  }
  void fail(const Error& error) { answer(std::unexpected(error)); }

  /// Sends the headers of a stream, which the calls below feed.
  Exchange& open() {
    dropped = false;
    streaming_ = true;
    answer(HttpResponse{.stream = std::make_shared<Stream>(*this)});
    return *this;
  }
  void feed(Result<std::string> chunk) {
    chunks_.push_back(std::move(chunk));
    deliver();
  }
  void event(std::string_view type, std::string_view object) {
    feed(fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object));
  }
  void end() { feed(""); }

  Handle handle() {
    return Handle([this] { dropped = dropped || !streaming_; });
  }

 private:
  class Stream final : public BodyStream {
   public:
    explicit Stream(Exchange& exchange) : exchange_(exchange) {}
    ~Stream() override { exchange_.dropped = true; }
    void read(OnData on_data) override {
      exchange_.on_data_ = std::move(on_data);
      exchange_.deliver();
    }

   private:
    Exchange& exchange_;
  };

  void deliver() {
    if (!on_data_ || chunks_.empty()) return;
    std::exchange(on_data_, nullptr)(std::move(chunks_.front()));
    chunks_.pop_front();
  }

  Transport::OnResponse on_response_;
  BodyStream::OnData on_data_;
  std::deque<Result<std::string>> chunks_;
  bool streaming_ = false;
};

class ScriptedServer final : public Transport {
 public:
  explicit ScriptedServer(sim::VirtualExecutor& executor) : executor_(executor) {}

  /// Answers `/api` and `/apis` by itself, with a few kinds, and leaves them out of `exchanges`.
  bool serves_discovery = true;
  /// If set, is given each request as it comes.
  std::function<void(Exchange&)> on_request;
  std::deque<Exchange> exchanges;
  int pool_closings = 0;

  /// Lets time pass until there is a request that this has not yet returned.
  Exchange& next() {
    if (!sends_within(1h)) throw Error("the client sent no request");
    return exchanges[taken_++];
  }
  bool sends_within(Duration limit) {
    return executor_.run_until([&] { return taken_ < exchanges.size(); }, limit);
  }

  Handle send(HttpRequest request, OnResponse on_response) override {
    if (serves_discovery && (request.target == "/api" || request.target == "/apis")) {
      on_response(HttpResponse{.body = discovery});
      return {};
    }
    auto& exchange = exchanges.emplace_back(std::move(request), executor_.now(), std::move(on_response));
    if (on_request) on_request(exchange);
    return exchange.handle();
  }
  void close_idle_connections() override { ++pool_closings; }

 private:
  static constexpr auto discovery = R"({"kind":"APIGroupDiscoveryList","items":[
    {"metadata":{},"versions":[{"version":"v1","resources":[
      {"resource":"configmaps","responseKind":{"kind":"ConfigMap"},"scope":"Namespaced"},
      {"resource":"secrets","responseKind":{"kind":"Secret"},"scope":"Namespaced"},
      {"resource":"events","responseKind":{"kind":"Event"},"scope":"Namespaced"}]}]},
    {"metadata":{"name":"events.k8s.io"},"versions":[{"version":"v1","resources":[
      {"resource":"events","responseKind":{"kind":"Event"},"scope":"Namespaced"}]}]},
    {"metadata":{"name":"coordination.k8s.io"},"versions":[{"version":"v1","resources":[
      {"resource":"leases","responseKind":{"kind":"Lease"},"scope":"Namespaced"}]}]}]})";

  sim::VirtualExecutor& executor_;
  std::size_t taken_ = 0;
};

/// A fixture: a client of a scripted server.
struct Scripted {
  explicit Scripted(ClientOptions options = {.host = "hub"})
      : client(std::make_shared<Client>(executor, transport, metrics, std::move(options))) {}
  // Replies that are still queued hold streams, which refer to the server.
  ~Scripted() { executor.run_ready(); }

  template <class T>
  Running<T, sim::VirtualExecutor> start(Task<T> task) {
    return {executor, std::move(task)};
  }

  sim::VirtualExecutor executor{1};
  std::shared_ptr<ScriptedServer> transport = std::make_shared<ScriptedServer>(executor);
  ScriptedServer& server = *transport;
  Metrics metrics;
  std::shared_ptr<Client> client;
};

}  // namespace troupe::test
