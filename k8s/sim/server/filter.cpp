#include <algorithm>

#include <troupe/k8s/sim/server/filter.hpp>

namespace troupe::sim {
namespace {

std::string field_value(const Object& object, std::string_view path) {
  JsonView value = object.view();
  for (const auto name : split(path, '.')) value = value[name];
  if (!value) return path == "spec.unschedulable" || path == "spec.hostNetwork" ? "false" : "";
  return value.is_string() ? value.string() : std::string(value.text());
}

}  // namespace

Filter::Filter(const Request& request) : resource_(request.resource), ns_(request.key.ns) {
  try {
    labels_ = Selector::parse(request.parameter("labelSelector"));
  } catch (const Error& error) {
    throw bad_request(error.what());
  }
  const std::string& fields = request.parameter("fieldSelector");
  if (fields.contains('\\')) throw not_modelled("escapes in field selectors");
  for (const auto term : split(fields, ',')) {
    if (term.empty()) continue;
    const auto sign = term.find('=');
    if (sign == std::string_view::npos)
      throw bad_request("invalid selector: can't understand '" + std::string(term) + "'");
    const bool equal = sign == 0 || term[sign - 1] != '!';
    std::string path(term.substr(0, equal ? sign : sign - 1));
    const bool universal =
        path == "metadata.name" || (path == "metadata.namespace" && resource_->namespaced());
    if (!universal && std::ranges::count(resource_->selectable_fields, path) == 0) {
      throw bad_request("field label not supported: " + path);
    }
    fields_.emplace_back(std::move(path),
                         std::string(term.substr(sign + (term.substr(sign, 2) == "==" ? 2 : 1))), equal);
  }
}

bool Filter::matches(const Object& stored) const {
  if (!stored || (!ns_.empty() && stored.ns() != ns_)) return false;
  if (!labels_.matches_everything() && !labels_.matches(stored.metadata()["labels"])) return false;
  if (fields_.empty()) return true;
  const Object object = resource_->present(stored);
  return std::ranges::all_of(fields_, [&](const FieldTerm& term) {
    return (field_value(object, term.path) == term.value) == term.equal;
  });
}

}  // namespace troupe::sim
