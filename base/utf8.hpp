#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

namespace troupe {

struct Character {
  char32_t point = 0;
  std::size_t size = 0;  ///< In bytes; 0 for invalid UTF-8.
};

/// `text` is not empty.
inline Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {.point = lead, .size = 1};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  char32_t point = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    point = point << 6 | static_cast<char32_t>(byte & 0x3F);
  }
  constexpr std::array<char32_t, 3> smallest{0x80, 0x800, 0x10000};
  if (point < smallest[size - 2] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF)) return {};
  return {.point = point, .size = size};
}

}  // namespace troupe
