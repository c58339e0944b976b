// Reading JSON trees that a client sent, where anything may be missing or of the wrong type.
#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>

namespace troupe::sim {

/// Null if `value` is not an object with that member.
const Json& at(const Json& value, std::string_view name);
template <class... Names>
const Json& at(const Json& value, std::string_view first, std::string_view second, Names... rest) {
  return at(at(value, first), second, rest...);
}

/// Follows a path such as ".spec.replicas".
const Json& at_path(const Json& value, std::string_view dotted);

/// Empty unless it is a string.
const std::string& text_of(const Json& value);
template <class... Names>
const std::string& text_at(const Json& value, Names... names) {
  return text_of(at(value, names...));
}

/// Empty unless it is an array, or an object.
const Json::array_t& elements(const Json& value);
const Json::object_t& members(const Json& value);

bool is_true(const Json& value);
bool contains(const Json& array, std::string_view text);

/// Makes the member of `to` what it is in `from`, absent included.
void copy_member(const Json& from, Json& to, const std::string& name);
void erase_member(Json& object, std::string_view name);

/// "spec" and "replicas" give "spec.replicas".
std::string child_path(const std::string& path, std::string_view name);
/// "ports" and 2 give "ports[2]".
std::string child_path(const std::string& path, std::size_t index);

}  // namespace troupe::sim
