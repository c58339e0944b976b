#include <algorithm>
#include <span>

#include <troupe/base/parse_number.hpp>
#include <troupe/base/percent.hpp>
#include <troupe/k8s/sim/server/request.hpp>

namespace troupe::sim {
namespace {

std::string unescape(std::string_view text, char plus) {
  auto plain = percent_decoded(text, plus);
  if (!plain) throw bad_request("invalid URL escape");
  return std::move(*plain);
}

Refusal no_such_resource() { return {404, "NotFound", "the server could not find the requested resource"}; }

void check_subresource(const Request& request) {
  static constexpr auto unmodelled =
      std::to_array<std::string_view>({"attach", "binding", "ephemeralcontainers", "eviction", "exec", "log",
                                       "portforward", "proxy", "resize"});
  const Resource& resource = *request.resource;
  if (request.subresource.empty() || std::ranges::count(resource.subresources(), request.subresource) > 0)
    return;
  if (resource.is(Resource::custom)) throw not_found(resource.subject(request.key.name));
  if (std::ranges::count(unmodelled, request.subresource) > 0)
    throw not_modelled(resource.plural + "/" + request.subresource);
  throw no_such_resource();
}

}  // namespace

Target Target::parse(std::string_view text) {
  Target target;
  const auto path = text.substr(0, text.find('?'));
  for (const auto segment : split(path, '/')) {
    if (!segment.empty()) target.segments.push_back(unescape(segment, '+'));
  }
  for (const auto pair : split(text.substr(std::min(text.size(), path.size() + 1)), '&')) {
    const auto name = pair.substr(0, pair.find('='));
    target.query.emplace(unescape(name, ' '),
                         unescape(pair.substr(std::min(pair.size(), name.size() + 1)), ' '));
  }
  return target;
}

std::optional<Request> Request::route(const HttpRequest& http, Target target, const Catalog& catalog) {
  std::span<const std::string> rest = target.segments;
  const bool core = rest.size() > 2 && rest[0] == "api";
  if (!core && (rest.size() <= 3 || rest[0] != "apis")) return std::nullopt;
  const std::string api_version = core ? rest[1] : rest[1] + "/" + rest[2];
  rest = rest.subspan(core ? 2 : 3);

  const std::string_view content_type = find_header(http.headers, "Content-Type");
  Request request{.method = http.method,
                  .query = std::move(target.query),
                  .content_type = trim(content_type.substr(0, content_type.find(';'))),
                  .accept = find_header(http.headers, "Accept"),
                  .user_agent = find_header(http.headers, "User-Agent"),
                  .body = http.body};
  if (rest.size() > 2 && rest[0] == "namespaces" && rest[2] != "status" && rest[2] != "finalize") {
    request.key.ns = rest[1];
    rest = rest.subspan(2);
  }
  request.resource = catalog.find(api_version, rest[0]);
  if (!request.resource) {
    if (is_unmodelled(Kind::group_of(api_version), rest[0])) throw not_modelled(api_version + " " + rest[0]);
    if (rest[0] == "watch") throw not_modelled("the /watch/ paths: use ?watch=true");
    const auto in_version = [&](const ResourcePtr& builtin) {
      return builtin->kind.api_version == api_version;
    };
    if (std::ranges::any_of(builtin_resources(), in_version)) throw no_such_resource();
    return std::nullopt;
  }
  const bool namespaced = request.resource->namespaced();
  if (rest.size() > 3 || (request.key.ns.empty() ? namespaced && rest.size() > 1 : !namespaced))
    return std::nullopt;
  if (rest.size() > 1) request.key.name = rest[1];
  if (rest.size() > 2) request.subresource = rest[2];
  if (request.key.name == "." || request.key.name == ".." ||
      request.key.name.find_first_of("/%") != std::string::npos) {
    throw bad_request("a name may not be '.' or '..' or contain '/' or '%'");
  }
  check_subresource(request);
  return request;
}

const std::string& Request::parameter(std::string_view name) const {
  static const std::string absent;
  const auto found = query.find(name);
  return found == query.end() ? absent : found->second;
}

bool Request::flag(std::string_view name) const {
  return query.contains(name) && parameter(name) != "0" && !equal_ignoring_case(parameter(name), "false");
}

std::int64_t Request::number(std::string_view name) const {
  if (parameter(name).empty()) return 0;
  if (const auto value = parse_number<std::int64_t>(parameter(name))) return *value;
  throw bad_request(std::string(name) + " must be an integer");
}

Revision Request::resource_version() const {
  const std::string& text = parameter("resourceVersion");
  if (text.empty()) return 0;
  if (const auto value = parse_number<Revision>(text)) return *value;
  throw bad_request("invalid resource version: it must be a number");
}

std::string Request::manager() const {
  if (!parameter("fieldManager").empty()) return parameter("fieldManager");
  return std::string(truncate_utf8(user_agent.substr(0, user_agent.find('/')), 128));
}

HttpResponse json_response(int status, std::string body) {
  return {.status = status, .headers = {{"Content-Type", "application/json"}}, .body = std::move(body)};
}

}  // namespace troupe::sim
