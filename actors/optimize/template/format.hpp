#pragma once

// Go's fmt package. Both throw Error for a struct, and for output past the limit.

#include <span>

#include <troupe/actors/optimize/template/value.hpp>

namespace troupe::optimize::tmpl {

/// `%v`.
std::string print(const Value& value, Budget& budget);
/// A verb that does not suit its argument is marked in the text, as in `%!d(string=a)`.
std::string print_formatted(std::string_view format, std::span<const Value> arguments, Budget& budget);

}  // namespace troupe::optimize::tmpl
