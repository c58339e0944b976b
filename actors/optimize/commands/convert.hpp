#pragma once

#include <string>
#include <string_view>

namespace troupe::optimize {

/// YAML or JSON with redskyops.dev manifests, and any others, as YAML for today's API. Throws Error, naming
/// the object and the field, for what the user must convert.
std::string convert_manifests(std::string_view text);

}  // namespace troupe::optimize
