#include <algorithm>

#include <nlohmann/json.hpp>

#include <troupe/k8s/client/managed_fields.hpp>

namespace troupe {
namespace {

// A node without children is owned itself. Once it has some, "." says so.
void add_fields(Json& fields, const Json& more) {
  for (const auto& [name, child] : more.items()) {
    const auto [known, added] = fields.emplace(name, child);
    if (added || (known->empty() && child.empty())) continue;
    if (known->empty() || child.empty()) (*known)["."] = Json::object();
    add_fields(*known, child);
  }
}

}  // namespace

std::optional<std::string> migration_patch(const Object& live, std::span<const std::string> old_managers,
                                           std::string_view manager, std::string_view subresource) {
  auto entries = Json::array();
  std::optional<Json> ours;
  std::vector<Json> old;
  for (const auto entry : live.metadata()["managedFields"].elements()) {
    const bool here = entry["subresource"].string() == subresource;
    const auto name = entry["manager"].string();
    auto tree = parse_json(entry.text());
    if (here && entry["operation"].is("Apply") && name == manager) {
      ours = std::move(tree);
    } else if (here && entry["operation"].is("Update") &&
               std::ranges::find(old_managers, name) != old_managers.end()) {
      old.push_back(std::move(tree));
    } else {
      entries.push_back(std::move(tree));
    }
  }
  if (old.empty()) return std::nullopt;

  if (!ours) {
    ours = *std::ranges::max_element(old, {}, [](const Json& entry) { return entry.value("time", ""); });
    (*ours)["manager"] = manager;
    (*ours)["operation"] = "Apply";
  }
  for (const auto& entry : old) {
    // Paths of another API version may mean other fields.
    if (entry.value("apiVersion", "") != ours->value("apiVersion", "")) continue;
    add_fields((*ours)["fieldsV1"], entry.value("fieldsV1", Json::object()));
  }
  entries.push_back(std::move(*ours));
  // Unlike a failed `test`, a stale version is answered with 409.
  return to_text(Json::array({
      {{"op", "replace"}, {"path", "/metadata/managedFields"}, {"value", std::move(entries)}},
      {{"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", live.resource_version()}},
  }));
}

}  // namespace troupe
