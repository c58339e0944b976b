#pragma once

#include <optional>

#include <troupe/base/text.hpp>
#include <troupe/k8s/http/transport.hpp>
#include <troupe/k8s/sim/kinds/catalog.hpp>
#include <troupe/k8s/sim/server/store.hpp>

namespace troupe::sim {

/// The unescaped parts of a request's target.
struct Target {
  std::vector<std::string> segments;
  StringMap query;

  /// Throws Refusal for a bad escape.
  static Target parse(std::string_view text);
};

/// A request for objects. It refers to the body and headers of the HTTP request.
struct Request {
  std::string method;
  ResourcePtr resource;
  Key key;  ///< The name is empty for a collection.
  std::string subresource;
  StringMap query;
  std::string_view content_type;  ///< Without parameters.
  std::string_view accept;
  std::string_view user_agent;
  std::string_view body;

  // Set while it is served.
  bool dry_run = false;
  std::vector<std::string> warnings;

  /// Nothing if the path names no resource that is served.
  static std::optional<Request> route(const HttpRequest& http, Target target, const Catalog& catalog);

  const std::string& parameter(std::string_view name) const;
  bool flag(std::string_view name) const;
  /// Zero if it is absent. Throws Refusal unless it is an integer.
  std::int64_t number(std::string_view name) const;
  /// Zero if it is absent. Throws Refusal unless it is a version.
  Revision resource_version() const;
  std::string manager() const;
  bool is_apply() const { return method == "PATCH" && content_type == "application/apply-patch+yaml"; }
};

HttpResponse json_response(int status, std::string body);

}  // namespace troupe::sim
