#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>

#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>

namespace troupe::test {

/// Seeded values, rich in what trips JSON and YAML parsers.
class RandomJson {
 public:
  explicit RandomJson(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::int64_t integer() { return static_cast<std::int64_t>(random_()) >> below(64); }

  std::string string() {
    static constexpr auto pieces = std::to_array<std::string_view>(
        {"a",      "key",    "no",     "null",   "1",      "0x1F",       ".5",      "<<",
         "---",    " ",      ": ",     ":",      " #",     ",",          "{",       "}",
         "[",      "]",      "\"",     "'",      "\\",     "/",          "\\u0041", "\n",
         "\r",     "\t",     "\x01",   "\x7F",   "\u0085", "\u0090",     "\u00A0",  "\u00E9",
         "\u2028", "\u2029", "\uFEFF", "\uFFFE", "\uFFFF", "\U0001F600", {"\0", 1}});
    std::string text;
    for (auto count = below(5); count > 0; --count) text += pieces.at(below(pieces.size()));
    return text;
  }

  Json value(int depth = 3) {
    switch (below(depth > 0 ? 8 : 5)) {
      case 0: return nulls ? Json() : Json(0);
      case 1: return below(2) == 0;
      case 2: return integer();
      case 3: return (static_cast<double>(below(2000)) - 1000.5) / static_cast<double>(1 << below(30));
      case 4: return string();
      case 5: return array(depth);
      default: return object(depth);
    }
  }

  Json array(int depth = 3) {
    Json list = Json::array();
    for (auto count = below(5); count > 0; --count) list.push_back(value(depth - 1));
    return list;
  }

  Json object(int depth = 3) {
    Json members = Json::object();
    for (auto count = below(5); count > 0; --count) {
      const auto name = string();
      members[name] = value(depth - 1);
    }
    return members;
  }

  bool nulls = true;

 private:
  std::mt19937_64 random_;
};

}  // namespace troupe::test
