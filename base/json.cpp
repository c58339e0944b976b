#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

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
  out += '"';
  // With no early exit, the compiler checks many bytes at once.
  unsigned char special = 0;
  for (const char byte : text) special |= static_cast<unsigned char>(!is_plain(byte));
  if (special == 0) out += std::exchange(text, {});
  while (!text.empty()) {
    std::size_t plain = 0;
    while (plain < text.size() && is_plain(text[plain])) ++plain;
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(append_special(out, text));
  }
  out += '"';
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
