#pragma once

#include <catch2/catch.hpp>

#include <troupe/k8s/http/client.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/http.hpp"
#include "tests/support/wire.hpp"

namespace troupe::test {

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;

struct Live {
  LiveExecutor executor{3};

  std::shared_ptr<HttpClient> client_of(const std::string& url, HttpClientOptions options = {}) {
    options.server = parse_server_url(url);
    return std::make_shared<HttpClient>(executor, std::move(options));
  }
  std::shared_ptr<HttpClient> client_of(const WireServer& server, HttpClientOptions options = {}) {
    return client_of("http://" + server.address(), std::move(options));
  }
};

/// Answers one request with these bytes, and closes.
inline WireServer::Script replying(std::string bytes) {
  return [bytes = std::move(bytes)](Wire& wire, int /*number*/) {
    wire.read_message();
    wire.write(bytes);
  };
}

/// Answers each request with its own text.
inline void echo(Wire& wire, int /*number*/) {
  for (std::string request; !(request = wire.read_message()).empty();) wire.write(ok_reply(request));
}

inline void stay_silent(Wire& wire, int /*number*/) { wire.read_to_end(); }

}  // namespace troupe::test
