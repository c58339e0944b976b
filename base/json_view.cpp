#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include <troupe/base/json.hpp>
#include <troupe/base/json_view.hpp>
#include <troupe/base/parse_number.hpp>

namespace troupe {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

char32_t take_hex(std::string_view& rest) {
  const auto digits = rest.substr(0, 4);
  rest.remove_prefix(digits.size());
  std::uint32_t unit = replacement_character;
  std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16);
  return unit;
}

/// `rest` starts after a `\u`.
char32_t take_code_point(std::string_view& rest) {
  const char32_t high = take_hex(rest);
  if (high < 0xD800 || high > 0xDFFF) return high;
  if (high >= 0xDC00 || !rest.starts_with("\\u")) return replacement_character;
  auto after = rest.substr(2);
  const char32_t low = take_hex(after);
  if (low < 0xDC00 || low > 0xDFFF) return replacement_character;
  rest = after;
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

void append_utf8(std::string& out, char32_t point) {
  if (point < 0x80) {
    out += static_cast<char>(point);
    return;
  }
  int tail = 1 + static_cast<int>(point >= 0x800) + static_cast<int>(point >= 0x10000);
  out += static_cast<char>((0xFF80U >> tail) | (point >> (6 * tail)));
  while (tail-- > 0) out += static_cast<char>(0x80 | ((point >> (6 * tail)) & 0x3F));
}

bool equal(JsonView left, JsonView right, std::size_t depth);

using MemberIterator = JsonRange<JsonMember>::Iterator;

std::vector<std::pair<std::string, JsonView>> sorted_members(MemberIterator at) {
  std::vector<std::pair<std::string, JsonView>> members;
  for (; at != std::default_sentinel; ++at) members.emplace_back(at->name.string(), at->value);
  std::ranges::sort(members, {}, &std::pair<std::string, JsonView>::first);
  return members;
}

bool equal_objects(JsonView left, JsonView right, std::size_t depth) {
  // Members usually come in the same order; only those from the first difference on are sorted.
  auto one = left.members().begin();
  auto other = right.members().begin();
  for (; one != std::default_sentinel && other != std::default_sentinel; ++one, ++other) {
    if (one->name.text() != other->name.text()) {
      return std::ranges::equal(sorted_members(one), sorted_members(other), [&](auto& a, auto& b) {
        return a.first == b.first && equal(a.second, b.second, depth);
      });
    }
    if (!equal(one->value, other->value, depth)) return false;
  }
  return one == std::default_sentinel && other == std::default_sentinel;
}

bool equal_numbers(JsonView left, JsonView right) {
  if (left.integer() || right.integer()) return left.integer() == right.integer();
  // Two spellings of digits alone differ, even where doubles cannot tell them apart.
  if (parse_number<std::uint64_t>(left.text()) && parse_number<std::uint64_t>(right.text())) return false;
  return left.number() && left.number() == right.number();
}

bool equal(JsonView left, JsonView right, std::size_t depth) {
  if (left.text() == right.text()) return true;
  if (left.type() != right.type() || depth > max_json_depth) return false;
  switch (left.type()) {
    case JsonView::Type::number: return equal_numbers(left, right);
    case JsonView::Type::string:
      return left.text().contains('\\') ? right.is(left.string()) : right.is(left.raw_string());
    case JsonView::Type::array:
      return std::ranges::equal(left.elements(), right.elements(),
                                [&](JsonView a, JsonView b) { return equal(a, b, depth + 1); });
    case JsonView::Type::object: return equal_objects(left, right, depth + 1);
    default: return false;
  }
}

}  // namespace

JsonView::Type JsonView::type() const {
  if (text_.empty()) return Type::absent;
  switch (text_.front()) {
    case 'n': return Type::null;
    case 't':
    case 'f': return Type::boolean;
    case '"': return Type::string;
    case '[': return Type::array;
    case '{': return Type::object;
    default: return Type::number;
  }
}

bool JsonView::empty() const { return !*this || text_ == "\"\"" || text_ == "[]" || text_ == "{}"; }

JsonView JsonView::operator[](std::string_view name) const {
  for (const auto& member : members()) {
    if (member.name.is(name)) return member.value;
  }
  return {};
}

std::string JsonView::string() const {
  auto rest = raw_string();
  auto escape = rest.find('\\');
  if (escape == std::string_view::npos) return std::string(rest);
  std::string out;
  out.reserve(rest.size());
  for (; escape != std::string_view::npos && escape + 1 < rest.size(); escape = rest.find('\\')) {
    out += rest.substr(0, escape);
    const char letter = rest[escape + 1];
    rest.remove_prefix(escape + 2);
    switch (letter) {
      case 'b': out += '\b'; break;
      case 'f': out += '\f'; break;
      case 'n': out += '\n'; break;
      case 'r': out += '\r'; break;
      case 't': out += '\t'; break;
      case 'u': append_utf8(out, take_code_point(rest)); break;
      default: out += letter;
    }
  }
  out += rest;
  return out;
}

bool JsonView::is(std::string_view value) const {
  // An escape is longer than what it stands for, and all before the first one is literal.
  const auto raw = raw_string();
  if (!is_string() || raw.size() < value.size()) return false;
  if (raw.size() == value.size()) return raw == value && !raw.contains('\\');
  const auto differs = std::ranges::mismatch(raw, value).in1;
  return std::find(raw.begin(), differs + 1, '\\') != differs + 1 && string() == value;
}

std::optional<std::int64_t> JsonView::integer() const {
  if (const auto exact = parse_number<std::int64_t>(text_)) return exact;
  const auto value = number();
  if (!value || std::trunc(*value) != *value || std::abs(*value) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::optional<double> JsonView::number() const {
  return type() == Type::number ? parse_number<double>(text_) : std::nullopt;
}

std::optional<bool> JsonView::boolean() const {
  if (type() != Type::boolean) return std::nullopt;
  return text_.front() == 't';
}

bool operator==(JsonView left, JsonView right) { return equal(left, right, 0); }

}  // namespace troupe
