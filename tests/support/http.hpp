// Blocking calls on a Transport, and small handlers, for tests that run on a LiveExecutor.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <troupe/k8s/http/self_signed.hpp>
#include <troupe/k8s/http/server.hpp>

namespace troupe::test {

/// Throws if it takes a minute.
template <class T>
T await(std::future<T> future) {
  if (future.wait_for(60s) != std::future_status::ready) throw std::runtime_error("no answer in a minute");
  return future.get();
}

/// A request under way.
class Pending {
 public:
  explicit Pending(Transport& transport, HttpRequest request = {.target = "/"});
  Result<HttpResponse> result() { return await(std::move(future_)); }
  /// Throws the Error, if that is the result.
  HttpResponse response();
  /// Throws if the result is a response.
  Error error();
  void cancel() { handle_.cancel(); }

 private:
  std::future<Result<HttpResponse>> future_;
  Handle handle_;
};

HttpResponse fetch(Transport& transport, HttpRequest request = {.target = "/"});
Error failure_of(Transport& transport, HttpRequest request = {.target = "/"});
Result<std::string> read_next(BodyStream& stream);
/// Reads until the text holds `marker`, or, with none, to the end. Throws the stream's Error.
std::string read_until(BodyStream& stream, std::string_view marker = {});

/// An HttpServer on loopback that records its requests and answers from a function.
class RecordingServer {
 public:
  using Respond = std::function<HttpResponse(const HttpRequest&)>;

  RecordingServer(LiveExecutor& executor, HttpServerOptions options, Respond respond = nullptr);

  int port() const { return server_.port(); }
  std::string url() const { return scheme_ + "://127.0.0.1:" + std::to_string(port()); }
  std::vector<HttpRequest> requests() const;
  /// Of the newest request.
  std::string header(std::string_view name) const;
  HttpServer& server() { return server_; }

 private:
  struct Recorder;
  std::string scheme_;
  std::shared_ptr<Recorder> recorder_;
  HttpServer server_;
};

inline HttpServerOptions serving(const Certificate& certificate) {
  return {.certificate_pem = certificate.certificate_pem, .key_pem = certificate.key_pem};
}

/// A body that the test writes as it goes.
class Feed {
 public:
  Feed();
  std::shared_ptr<BodyStream> stream() const;
  void push(Result<std::string> piece) const;
  bool dropped() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace troupe::test
