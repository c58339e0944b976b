#pragma once

#include <optional>

#include <troupe/base/json_view.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// From a Status object, such as that of a watch's ERROR event.
Error error_from_status(JsonView status);

/// From a reply that is not 2xx: a Status, or any text from a proxy. A 404 that is not about an object named
/// in the request's `target` is ErrorKind::unserved, which only discovery can confirm. `holds_secret` keeps
/// out the server's message wherever it may quote what was sent.
Error error_from_response(const HttpResponse& response, std::string_view target, bool holds_secret);

/// The `Retry-After` header, if it is a whole number of seconds; at most a minute.
std::optional<Duration> retry_after(const HttpResponse& response);

/// The text of each warning in a `Warning` header.
std::vector<std::string> parse_warnings(std::string_view header);

}  // namespace troupe
