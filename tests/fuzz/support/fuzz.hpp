// What the fuzz targets share. Each tests/fuzz/NAME.cpp is one program; inputs.toml holds its seeds.
#pragma once

#include <optional>
#include <source_location>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>
#include <troupe/base/result_of.hpp>

namespace troupe::fuzz {

/// Each target defines this. An exception that leaves it is a finding.
void check_input(std::string_view input);

/// Ends the program with a finding unless the property holds.
void require(bool holds, std::string_view property,
             std::source_location where = std::source_location::current());

/// Both are refusals, or both are the same value.
template <class T>
bool same_outcome(const Result<T>& left, const Result<T>& right) {
  return left && right ? *left == *right : left.has_value() == right.has_value();
}

/// Takes the first line, and its line break, off `text`.
std::string_view take_line(std::string_view& text);

/// What nlohmann/json reads. Nothing if it refuses the text, or if readers of JSON may differ on it: a name
/// that comes twice, a number at the edge of its type or beyond, deep nesting, a NUL or a BOM.
std::optional<Json> reference_json(std::string_view text);
/// Null unless `value` is an object with that member.
const Json& member(const Json& value, const std::string& name);
/// Empty unless it is a string.
std::string string_in(const Json& value);

/// With a BOM and CRLF. Nothing if the text has either already.
std::optional<std::string> as_saved_on_windows(std::string_view text);

}  // namespace troupe::fuzz
