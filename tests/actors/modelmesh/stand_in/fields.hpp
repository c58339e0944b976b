// Protobuf by field number. The stand-ins use this rather than the family's .proto files, so that a wrong
// number there fails a test.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace troupe::test {

inline std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}
inline std::string number_field(int field, std::uint64_t value) { return varint(field << 3) + varint(value); }
inline std::string text_field(int field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

/// A message that has only numbers and strings.
struct Fields {
  explicit Fields(std::string_view bytes) {
    const auto take = [&] {
      std::uint64_t value = 0;
      for (int shift = 0;; shift += 7) {
        const auto byte = static_cast<std::uint8_t>(bytes.at(0));
        bytes.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return value;
      }
    };
    while (!bytes.empty()) {
      const auto tag = take();
      const auto value = take();
      if ((tag & 7) == 0) {
        numbers[tag >> 3] = value;
      } else {
        texts[tag >> 3] = bytes.substr(0, value);
        bytes.remove_prefix(value);
      }
    }
  }

  std::map<std::uint64_t, std::uint64_t> numbers;
  std::map<std::uint64_t, std::string> texts;
};

}  // namespace troupe::test
