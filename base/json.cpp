#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <iterator>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/json.hpp>
#include <troupe/base/utf8.hpp>

namespace troupe {
namespace {

/// YAML refuses these, or folds them as line breaks.
bool upsets_yaml(char32_t point) {
  return point < 0x20 || (point >= 0x7F && point <= 0x9F) || point == 0x2028 || point == 0x2029 ||
         point == 0xFEFF || point == 0xFFFE || point == 0xFFFF;
}

bool is_plain(char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; }

/// Checks eight bytes at once. A borrow or carry between bytes only ever follows one that is not plain.
bool all_plain(std::string_view text) {
  using Word = std::uint64_t;
  if (text.size() < sizeof(Word)) return std::ranges::all_of(text, is_plain);
  constexpr Word ones = ~Word{} / 0xFF;
  const auto high_bit_if_special = [&](std::size_t at) {
    Word word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
  };
  Word found = high_bit_if_special(text.size() - sizeof(Word));
  for (std::size_t at = 0; at + sizeof(Word) < text.size(); at += sizeof(Word))
    found |= high_bit_if_special(at);
  return (found & ones * 0x80) == 0;
}

/// Appends the first character of `text` and returns how many bytes it had.
std::size_t append_special(std::string& out, std::string_view text) {
  const auto [point, size] = first_character(text);
  if (size == 0) {
    out += "\xEF\xBF\xBD";
    return 1;
  }
  switch (point) {
    case '"': out += "\\\""; break;
    case '\\': out += "\\\\"; break;
    case '\n': out += "\\n"; break;
    case '\r': out += "\\r"; break;
    case '\t': out += "\\t"; break;
    default:
      if (upsets_yaml(point)) {
        fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<std::uint32_t>(point));
      } else {
        out += text.substr(0, size);
      }
  }
  return size;
}

[[gnu::noinline]] void append_escaped(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    std::size_t plain = 0;
    while (plain < text.size() && is_plain(text[plain])) ++plain;
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(append_special(out, text));
  }
  out += '"';
}

void append_value(std::string& out, const Json& value);

void append_container(std::string& out, const Json& container) {
  out += container.is_object() ? '{' : '[';
  for (auto entry = container.begin(); entry != container.end(); ++entry) {
    if (entry != container.begin()) out += ',';
    if (container.is_object()) {
      append_json_string(out, entry.key());
      out += ':';
    }
    append_value(out, *entry);
  }
  out += container.is_object() ? '}' : ']';
}

void append_value(std::string& out, const Json& value) {
  using enum Json::value_t;
  switch (value.type()) {
    case object:
    case array: append_container(out, value); break;
    case string: append_json_string(out, value.get_ref<const std::string&>()); break;
    case boolean: out += value.get<bool>() ? "true" : "false"; break;
    case number_integer: out += std::to_string(value.get<std::int64_t>()); break;
    case number_unsigned: out += std::to_string(value.get<std::uint64_t>()); break;
    case number_float:
      out += std::isfinite(value.get<double>()) ? fmt::format("{}", value.get<double>()) : "null";
      break;
    default: out += "null";
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  check_json(text);
  Json tree = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (tree.is_discarded()) throw Error("invalid JSON");
  return tree;
}

std::string to_text(const Json& value) {
  std::string out;
  append_value(out, value);
  return out;
}

void append_json_string(std::string& out, std::string_view text) {
  if (!all_plain(text)) return append_escaped(out, text);
  const auto start = out.size();
  out.resize_and_overwrite(start + text.size() + 2, [&](char* all, std::size_t /*room*/) {
    all[start] = all[start + text.size() + 1] = '"';
    std::ranges::copy(text, all + start + 1);
    return start + text.size() + 2;
  });
}

Json merge_patch_between(const Json& from, const Json& to) {
  if (!from.is_object() || !to.is_object()) return from == to ? Json::object() : to;
  Json patch = Json::object();
  for (const auto& [name, old_value] : from.get_ref<const Json::object_t&>()) {
    if (!to.contains(name)) patch[name] = nullptr;
  }
  for (const auto& [name, value] : to.get_ref<const Json::object_t&>()) {
    const auto old_value = from.find(name);
    if (old_value == from.end()) {
      if (!value.is_null()) patch[name] = value;
    } else if (old_value->is_object() && value.is_object()) {
      if (Json nested = merge_patch_between(*old_value, value); !nested.empty())
        patch[name] = std::move(nested);
    } else if (*old_value != value) {
      patch[name] = value;
    }
  }
  return patch;
}

}  // namespace troupe
