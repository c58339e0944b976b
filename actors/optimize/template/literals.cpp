#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/literals.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/base/utf8.hpp>

namespace troupe::optimize::tmpl {
namespace {

constexpr std::string_view escape_letters = "abfnrtv\\\"'";
constexpr std::string_view escaped_bytes = "\a\b\f\n\r\t\v\\\"'";

template <class Number, class Format>
std::optional<Number> parse_unsigned(std::string_view text, Format format) {
  return text.starts_with('-') ? std::nullopt : parse_number<Number>(text, format);
}

/// Returns whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

int take_base_prefix(std::string_view& text) {
  if (text.size() < 2 || text[0] != '0') return 10;
  const auto letter = text[1] | 0x20;
  const int base = letter == 'x' ? 16 : letter == 'b' ? 2 : letter == 'o' ? 8 : 0;
  if (base != 0) text.remove_prefix(2);
  return base != 0 ? base : 8;
}

/// Empty if an underscore is not between digits.
std::string without_underscores(std::string_view text) {
  if (text.starts_with('_') || text.ends_with('_') || text.contains("__")) return {};
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

bool is_code_point(char32_t code) { return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }

/// Go also escapes what Unicode has not assigned, which reads back as the same text.
bool is_printable(char32_t code) {
  constexpr std::array<std::pair<char32_t, char32_t>, 10> invisible{{{0, 0x1F},
                                                                     {0x7F, 0xA0},
                                                                     {0xAD, 0xAD},
                                                                     {0x2000, 0x200F},
                                                                     {0x2028, 0x202F},
                                                                     {0x205F, 0x206F},
                                                                     {0x3000, 0x3000},
                                                                     {0xE000, 0xF8FF},
                                                                     {0xFEFF, 0xFEFF},
                                                                     {0xFFFE, 0xFFFF}}};
  return std::ranges::none_of(invisible,
                              [&](auto range) { return code >= range.first && code <= range.second; });
}

/// `text` starts after the backslash.
std::string take_numeric_escape(std::string_view& text) {
  const char letter = text.empty() ? ' ' : text.front();
  const bool unicode = letter == 'u' || letter == 'U';
  const bool hexadecimal = unicode || letter == 'x';
  const std::size_t digits = letter == 'U' ? 8 : letter == 'u' ? 4 : letter == 'x' ? 2 : 3;
  if (hexadecimal) text.remove_prefix(1);
  const auto code = parse_unsigned<std::uint32_t>(text.substr(0, digits), hexadecimal ? 16 : 8);
  if (text.size() < digits || !code || !(unicode ? is_code_point(*code) : *code < 256)) {
    throw Error("invalid escape in a quoted string");
  }
  text.remove_prefix(digits);
  return unicode ? to_utf8(*code) : std::string(1, static_cast<char>(*code));
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool negative = take_sign(text);
  const auto digits = without_underscores(text);
  text = digits;
  const int base = take_base_prefix(text);
  const auto magnitude = parse_unsigned<std::uint64_t>(text, base);
  if (!magnitude || *magnitude > std::uint64_t{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
}

std::optional<double> parse_real(std::string_view text) {
  const bool negative = take_sign(text);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal && text.find_first_of("pP") == std::string_view::npos) return std::nullopt;
  const auto digits = without_underscores(text.substr(hexadecimal ? 2 : 0));
  const auto real =
      parse_unsigned<double>(digits, hexadecimal ? std::chars_format::hex : std::chars_format::general);
  return real && negative ? -*real : real;
}

std::string unescape(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const char byte = text.front();
    text.remove_prefix(1);
    if (byte != '\\') {
      out += byte;
    } else if (!text.empty() && escape_letters.contains(text.front())) {
      out += escaped_bytes[escape_letters.find(text.front())];
      text.remove_prefix(1);
    } else {
      out += take_numeric_escape(text);
    }
  }
  return out;
}

std::string quote(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    if (text.front() != '\'' && escaped_bytes.contains(text.front())) {
      out += {'\\', escape_letters[escaped_bytes.find(text.front())]};
    } else if (bytes != 0 && is_printable(code)) {
      out += text.substr(0, bytes);
    } else if (bytes <= 1) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else {
      out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
    }
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return out + '"';
}

std::string to_utf8(char32_t code) {
  if (!is_code_point(code)) code = 0xFFFD;
  if (code < 0x80) return {static_cast<char>(code)};
  std::string out(code < 0x800 ? 2 : code < 0x10000 ? 3 : 4, '\0');
  for (auto i = out.size() - 1; i > 0; --i, code >>= 6U) out[i] = static_cast<char>(0x80 | (code & 0x3F));
  out[0] = static_cast<char>((0xF00U >> out.size()) | code);
  return out;
}

}  // namespace troupe::optimize::tmpl
