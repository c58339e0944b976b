#include <algorithm>

#include <troupe/base/text.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {

const Json& at(const Json& value, std::string_view name) {
  static const Json null;
  const auto& all = members(value);
  const auto found = all.find(name);
  return found == all.end() ? null : found->second;
}

const Json& at_path(const Json& value, std::string_view dotted) {
  const Json* current = &value;
  for (const auto name : split(dotted, '.')) {
    if (!name.empty()) current = &at(*current, name);
  }
  return *current;
}

const std::string& text_of(const Json& value) {
  static const std::string none;
  return value.is_string() ? *value.get_ptr<const std::string*>() : none;
}

const Json::array_t& elements(const Json& value) {
  static const Json::array_t none;
  return value.is_array() ? *value.get_ptr<const Json::array_t*>() : none;
}

const Json::object_t& members(const Json& value) {
  static const Json::object_t none;
  return value.is_object() ? *value.get_ptr<const Json::object_t*>() : none;
}

bool is_true(const Json& value) { return value.is_boolean() && value.get<bool>(); }

bool contains(const Json& array, std::string_view text) {
  return std::ranges::any_of(elements(array), [&](const Json& element) { return text_of(element) == text; });
}

void copy_member(const Json& from, Json& to, const std::string& name) {
  if (members(from).contains(name)) {
    to[name] = at(from, name);
  } else {
    erase_member(to, name);
  }
}

void erase_member(Json& object, std::string_view name) {
  if (object.is_object()) object.erase(name);
}

std::string child_path(const std::string& path, std::string_view name) {
  return path.empty() ? std::string(name) : path + "." + std::string(name);
}

std::string child_path(const std::string& path, std::size_t index) {
  return path + "[" + std::to_string(index) + "]";
}

}  // namespace troupe::sim
