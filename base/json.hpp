#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace troupe {

/// A JSON tree, for building and editing. Include <nlohmann/json.hpp> to use one; read with JsonView.
using Json = nlohmann::json;

/// Deeper JSON or YAML is refused.
inline constexpr std::size_t max_json_depth = 256;

/// Throws Error, which never quotes the text, unless it is one JSON value within the depth limit.
void check_json(std::string_view text);
/// check_json, then the same value without white space between its tokens.
std::string minify_json(std::string_view text);
/// Removes the white space between tokens without checking the text, so that its parts can be checked apart.
void strip_json_space(std::string& text);
/// check_json, then the tree.
Json parse_json(std::string_view text);

/// Compact UTF-8 text that a YAML parser reads as the same value, which the body of an apply must be.
/// Invalid UTF-8 becomes U+FFFD.
std::string to_text(const Json& value);
/// Appends a string literal by the same rules.
void append_json_string(std::string& out, std::string_view text);

/// The RFC 7386 merge patch that turns `from` into `to`; `{}` if they are equal.
Json merge_patch_between(const Json& from, const Json& to);

}  // namespace troupe
