// The two sides of the conformance suite, behind one interface.
#pragma once

#include <functional>
#include <map>
#include <string>

#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>
#include <troupe/k8s/http/transport.hpp>

#include "tests/support/control_plane.hpp"

namespace troupe::sim {

struct Peer {
  /// A watch is read to its end, into the body.
  std::function<HttpResponse(HttpRequest)> exchange;
  /// Whether the condition comes to hold.
  std::function<bool(const std::function<bool()>&)> eventually;
};

Peer simulated_peer(bool collect_garbage);
Peer real_peer(const test::ControlPlane& cluster);

/// Plays the lines of a case, as cases/README.md describes them, in a namespace of its own.
class Player {
 public:
  Player(Peer& peer, const std::string& ns);

  /// The answer, without what may differ between two correct servers.
  Json play(std::string_view line);

 private:
  std::string expand(std::string text) const;
  HttpRequest request_for(std::string_view verb, std::string_view path, std::string_view body) const;
  void remember(const Json& answer);
  void mask(Json& value);
  std::string alias(const std::string& kind, const std::string& value);

  Peer& peer_;
  std::map<std::string, std::string, std::greater<>> variables_;
  std::map<std::string, std::map<std::string, std::size_t>> aliases_;
  int line_number_ = 0;
};

}  // namespace troupe::sim
