#include <algorithm>

#include <fmt/core.h>

#include <troupe/base/go_json.hpp>
#include <troupe/base/json_view.hpp>
#include <troupe/base/utf8.hpp>

namespace troupe {
namespace {

std::string_view short_escape(char32_t point, GoEscapes escapes) {
  switch (point) {
    case '"': return "\\\"";
    case '\\': return "\\\\";
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    case '\b': return escapes == GoEscapes::since_1_22 ? "\\b" : "";
    case '\f': return escapes == GoEscapes::since_1_22 ? "\\f" : "";
    default: return "";
  }
}

bool is_written_as_number(char32_t point) {
  return point < 0x20 || point == '<' || point == '>' || point == '&' || point == 0x2028 || point == 0x2029;
}

/// The length of the string literal that `json` begins with, quotes included.
std::size_t literal_size(std::string_view json) {
  std::size_t end = 1;
  while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
  return std::min(end + 1, json.size());
}

}  // namespace

std::string go_json_string(std::string_view text, GoEscapes escapes) {
  std::string out = "\"";
  while (!text.empty()) {
    const auto [point, size] = first_character(text);
    if (size == 0) {
      out += "\\ufffd";
    } else if (const auto escape = short_escape(point, escapes); !escape.empty()) {
      out += escape;
    } else if (is_written_as_number(point)) {
      out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(point));
    } else {
      out += text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return out += '"';
}

std::string go_json(std::string_view compact_json, GoEscapes escapes) {
  std::string out;
  for (auto quote = compact_json.find('"'); quote != std::string_view::npos; quote = compact_json.find('"')) {
    const auto literal = compact_json.substr(quote, literal_size(compact_json.substr(quote)));
    out += compact_json.substr(0, quote);
    out += go_json_string(JsonView(literal).string(), escapes);
    compact_json.remove_prefix(quote + literal.size());
  }
  return out += compact_json;
}

}  // namespace troupe
