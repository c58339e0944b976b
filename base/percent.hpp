#pragma once

#include <string>

#include <troupe/base/parse_number.hpp>

namespace troupe {

/// Undoes a URL's escapes, and reads "+" as `plus`. Nothing if two hex digits do not follow each "%".
inline std::optional<std::string> percent_decoded(std::string_view text, char plus = '+') {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      plain += text[at] == '+' ? plus : text[at];
      continue;
    }
    const auto byte = parse_number<unsigned char>(text.substr(at + 1, 2), 16);
    at += 2;
    if (!byte || at >= text.size()) return std::nullopt;
    plain += static_cast<char>(*byte);
  }
  return plain;
}

}  // namespace troupe
