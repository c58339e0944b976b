#pragma once

#include <cstddef>
#include <string_view>

#include <troupe/base/json_view.hpp>

namespace troupe::optimize {

inline constexpr std::size_t max_jsonpath_bytes = 4096;

/// The one finite number, or numeric string, that a kubectl JSONPath such as `{.total}` finds. Throws Error
/// for bad syntax, for no match or several ("query '...' did not match"), and for any other value.
double jsonpath_number(std::string_view query, JsonView document);

}  // namespace troupe::optimize
