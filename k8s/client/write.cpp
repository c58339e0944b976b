#include <algorithm>
#include <array>

#include <troupe/base/json.hpp>
#include <troupe/base/json_view.hpp>
#include <troupe/k8s/client/write.hpp>

namespace troupe {

std::string_view to_string(Verb verb) {
  switch (verb) {
    case Verb::create: return "create";
    case Verb::update: return "update";
    case Verb::apply: return "apply";
    case Verb::remove: return "delete";
    default: return "patch";
  }
}

bool Write::repeatable() const {
  const JsonView content(body);
  switch (verb) {
    case Verb::create: return !key.name.empty();
    case Verb::apply: return true;
    case Verb::remove: return !content["preconditions"]["uid"].empty();
    case Verb::json_patch:
      return std::ranges::any_of(content.elements(),
                                 [](JsonView step) { return step["path"].is("/metadata/resourceVersion"); });
    default: return !content["metadata"]["resourceVersion"].empty();
  }
}

std::string delete_options(std::string_view uid, Propagation propagation, std::string_view resource_version) {
  constexpr std::array policies{"Background", "Foreground", "Orphan"};
  std::string body = R"({"apiVersion":"v1","kind":"DeleteOptions","propagationPolicy":")";
  body += policies.at(static_cast<std::size_t>(propagation));
  body += R"(","preconditions":{"uid":)";
  append_json_string(body, uid);
  if (!resource_version.empty()) {
    body += R"(,"resourceVersion":)";
    append_json_string(body, resource_version);
  }
  return body + "}}";
}

}  // namespace troupe
