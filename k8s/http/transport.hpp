// The seam between Troupe and the network. A connection pool, a handler behind a listener, the simulated API
// and a fault injector are all Transports.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <troupe/base/error.hpp>
#include <troupe/base/executor.hpp>

namespace troupe {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

/// The first header of that name, in any case; empty if there is none.
std::string_view find_header(const HttpHeaders& headers, std::string_view name);

struct HttpRequest {
  std::string method = "GET";
  std::string target;  ///< The escaped path and query.
  HttpHeaders headers;
  std::string body;
  bool stream = false;  ///< Answer a 2xx as soon as its headers are in, with the body in `stream`.
};

/// A body that is read as it comes. Dropping it ends the exchange, and a pending read is then never answered.
class BodyStream {
 public:
  using OnData = std::move_only_function<void(Result<std::string>)>;

  virtual ~BodyStream() = default;
  /// One read at a time. Gives the next bytes, cut anywhere; an empty string is the clean end.
  virtual void read(OnData on_data) = 0;
};

struct HttpResponse {
  int status = 200;
  HttpHeaders headers;
  std::string body;
  std::shared_ptr<BodyStream> stream;  ///< If null, `body` is the whole body, whatever was asked for.
};

/// The response's stream, or one that gives its whole body.
std::shared_ptr<BodyStream> body_stream(HttpResponse response);

/// Any thread may call it, and callbacks come on any thread, perhaps inside the call.
class Transport {
 public:
  using OnResponse = std::move_only_function<void(Result<HttpResponse>)>;

  virtual ~Transport() = default;
  /// Any HTTP status is a response; redirects are not followed. Fails with ErrorKind::unreachable if nothing
  /// was sent, else with ErrorKind::interrupted. It sets no limit on the wait for an answer: callers do, and
  /// drop the Handle, which has no effect once the response has been given.
  virtual Handle send(HttpRequest request, OnResponse on_response) = 0;
  /// Called after a request timed out: connections that look idle may be dead too.
  virtual void close_idle_connections() {}
};

}  // namespace troupe
