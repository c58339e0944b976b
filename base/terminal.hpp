#pragma once

#include <string>
#include <string_view>

namespace troupe {

/// Control characters become spaces, so that no name or message can move the cursor or forge a line.
inline std::string without_controls(std::string_view text) {
  std::string out;
  for (const unsigned char byte : text) {
    if (byte >= 0x80 && byte < 0xA0 && out.ends_with('\xC2')) {
      out.back() = ' ';
    } else {
      out += byte < 0x20 || byte == 0x7F ? ' ' : static_cast<char>(byte);
    }
  }
  return out;
}

}  // namespace troupe
