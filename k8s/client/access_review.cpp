#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/k8s/client/access_review.hpp>

namespace troupe {

std::string Permission::str() const {
  const auto slash = std::min(resource.find('/'), resource.size());
  return fmt::format("{} {}{}{}{}{}{} in {}", verb, resource.substr(0, slash), group.empty() ? "" : ".",
                     group, resource.substr(slash), name.empty() ? "" : " ", name,
                     ns.empty() ? "the whole cluster" : ns);
}

Task<bool> may(Client& client, Permission permission) {
  const Kind kind{"authorization.k8s.io/v1", "SelfSubjectAccessReview"};
  const auto parts = split(permission.resource, '/');
  const Json attributes{{"verb", permission.verb},    {"group", permission.group},
                        {"resource", parts.front()},  {"subresource", parts.size() > 1 ? parts[1] : ""},
                        {"namespace", permission.ns}, {"name", permission.name}};
  const Json review{
      {"apiVersion", kind.api_version}, {"kind", kind.name}, {"spec", {{"resourceAttributes", attributes}}}};
  const auto reply = co_await client.write({.verb = Verb::create, .kind = kind, .body = to_text(review)});
  co_return reply["status"]["allowed"].text() == "true";
}

}  // namespace troupe
