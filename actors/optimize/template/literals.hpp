#pragma once

// Numbers and strings as Go spells them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::optimize::tmpl {

/// With an optional sign, underscores, and a base given by `0x`, `0o`, `0b` or `0`.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// Decimal or hexadecimal, `Inf` or `NaN`. Nothing if it is out of range.
std::optional<double> parse_real(std::string_view text);

/// What stands between quotes, with its escapes resolved. Throws Error.
std::string unescape(std::string_view text);
/// In double quotes, as `%q` prints it. PromQL reads the same escapes.
std::string quote(std::string_view text);

std::string to_utf8(char32_t code);

}  // namespace troupe::optimize::tmpl
