#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace troupe {

/// Nothing unless all of `text` is a number that fits. `notation` is std::from_chars' base or format.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... notation) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number, notation...);
  return problem == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace troupe
