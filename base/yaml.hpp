#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/base/json.hpp>

namespace troupe {

/// Each non-empty document of YAML or JSON text, as kubectl reads it. A BOM and CRLF make no difference.
/// Throws Error with the line and the cause; it never quotes a value, since that may be a credential.
std::vector<Json> parse_yaml_documents(std::string_view text);
/// The only document, or null if there is none.
Json parse_yaml(std::string_view text);
/// One document that reads back as the same value.
std::string to_yaml(const Json& value);

}  // namespace troupe
