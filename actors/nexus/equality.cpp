#include <algorithm>
#include <array>
#include <map>

#include <troupe/actors/nexus/equality.hpp>
#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe::nexus {
namespace {

bool is_free_form_map(std::string_view field) {
  constexpr std::array fields{"annotations", "customResources", "additionalWorkgroups", "matchLabels",
                              "capabilities"};
  return std::ranges::find(fields, field) != fields.end();
}

bool same_divisor(JsonView left, JsonView right) {
  const auto value = [](JsonView divisor) {
    return divisor.empty() ? Quantity()
                           : Quantity::parse(divisor.is_string() ? divisor.raw_string() : divisor.text());
  };
  try {
    return value(left) == value(right);
  } catch (const Error&) {
    return left == right;
  }
}

/// Elsewhere `{}` has a meaning: an empty label selector matches everything.
bool says_nothing(JsonView value, std::string_view field, std::string_view parent) {
  if (value.is_object()) return value.empty() && is_free_form_map(field);
  if (value.is_string()) return value.empty() && !is_free_form_map(parent);
  return value.empty();
}

bool same_value(JsonView left, JsonView right, std::string_view field);

bool same_members(JsonView left, JsonView right, std::string_view parent) {
  std::map<std::string, std::pair<JsonView, JsonView>> members;
  for (const auto& [name, value] : left.members()) members[name.string()].first = value;
  for (const auto& [name, value] : right.members()) members[name.string()].second = value;
  return std::ranges::all_of(members, [&](const auto& member) {
    const auto& field = member.first;
    const auto [one, other] = member.second;
    if (parent == "resourceFieldRef" && field == "divisor") return same_divisor(one, other);
    return (says_nothing(one, field, parent) && says_nothing(other, field, parent)) ||
           same_value(one, other, field);
  });
}

bool same_value(JsonView left, JsonView right, std::string_view field) {
  if (left.text() == right.text()) return true;
  if (left.is_object() && right.is_object()) return same_members(left, right, field);
  if (!left.is_array() || !right.is_array()) return left == right;
  return std::ranges::equal(left.elements(), right.elements(),
                            [](JsonView one, JsonView other) { return same_value(one, other, ""); });
}

bool same_map(JsonView left, JsonView right) {
  if (left.text() == right.text()) return true;
  // Go writes a Secret's empty value as either "" or null.
  const auto entries = [](JsonView map) {
    std::map<std::string, std::string> all;
    for (const auto& [name, value] : map.members()) all[name.string()] = value.string();
    return all;
  };
  return entries(left) == entries(right);
}

}  // namespace

bool same_spec(JsonView left, JsonView right) {
  return left.text() == right.text() || same_members(left, right, "spec");
}

bool same_data(const Object& left, const Object& right) {
  return same_map(left["data"], right["data"]) && same_map(left["binaryData"], right["binaryData"]);
}

}  // namespace troupe::nexus
