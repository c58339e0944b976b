#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <troupe/base/json.hpp>
#include <troupe/base/json_view.hpp>

namespace troupe {
namespace {

// Each skip function takes the start of a value and returns its end, which is never past `end`.

const char* skip_string(const char* start, const char* end) {
  for (const char* at = start + 1; at < end;) {
    const auto* quote = static_cast<const char*>(std::memchr(at, '"', static_cast<std::size_t>(end - at)));
    if (quote == nullptr) break;
    const char* backslashes = quote;
    while (backslashes > at && backslashes[-1] == '\\') --backslashes;
    at = quote + 1;
    if ((quote - backslashes) % 2 == 0) return at;
  }
  return end;
}

struct Scan {
  const char* at;
  int depth = 0;
  bool in_string = false;
};

#ifdef __SSE2__
/// Passes over blocks of 16 bytes for as long as they hold no backslash and the container does not end.
/// Most of the time spent on lists and cached objects is spent here.
void skip_blocks(Scan& scan, const char* end) {
  for (; end - scan.at >= 16; scan.at += 16) {
    const auto block = _mm_loadu_si128(reinterpret_cast<const __m128i*>(scan.at));
    const auto positions = [](__m128i bytes, char wanted) {
      return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted))));
    };
    if (positions(block, '\\') != 0) return;
    // Each quote flips all the bits from its own upwards.
    auto quoted = positions(block, '"');
    for (const int shift : {1, 2, 4, 8}) quoted ^= quoted << shift;
    if (scan.in_string) quoted = ~quoted;

    const auto as_braces = _mm_or_si128(block, _mm_set1_epi8('[' ^ '{'));
    const auto opening = positions(as_braces, '{') & ~quoted;
    auto depth = scan.depth;
    for (auto brackets = opening | (positions(as_braces, '}') & ~quoted); brackets != 0;
         brackets &= brackets - 1) {
      const auto offset = std::countr_zero(brackets);
      depth += (opening >> offset & 1) != 0 ? 1 : -1;
      if (depth != 0) continue;
      scan = {.at = scan.at + offset, .depth = 1};
      return;
    }
    scan.depth = depth;
    scan.in_string = (quoted & 0x8000) != 0;
  }
}
#else
void skip_blocks(Scan& /*scan*/, const char* /*end*/) {}
#endif

const char* skip_container(const char* start, const char* end) {
  Scan scan{.at = start + 1, .depth = 1};
  while (scan.at < end) {
    skip_blocks(scan, end);
    for (const char* stop = scan.at + std::min<std::ptrdiff_t>(16, end - scan.at); scan.at < stop;) {
      const char next = *scan.at++;
      if (next == '"') scan.in_string = !scan.in_string;
      if (next == '\\' && scan.at < end) ++scan.at;
      if (scan.in_string) continue;
      if (next == '{' || next == '[') ++scan.depth;
      if ((next == '}' || next == ']') && --scan.depth == 0) return scan.at;
    }
  }
  return end;
}

const char* skip_value(const char* at, const char* end) {
  if (at == end) return end;
  if (*at == '"') return skip_string(at, end);
  if (*at == '{' || *at == '[') return skip_container(at, end);
  while (at < end && *at != ',') ++at;
  return at;
}

/// Takes the text before `stop` off `rest`, and the separator after it.
JsonView take_until(std::string_view& rest, const char* stop) {
  const auto taken = rest.substr(0, static_cast<std::size_t>(stop - rest.data()));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return JsonView(taken);
}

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

template <class Number>
std::optional<Number> read_whole(std::string_view text) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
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
  if (read_whole<std::uint64_t>(left.text()) && read_whole<std::uint64_t>(right.text())) return false;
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

bool detail::take_entry(std::string_view& rest, JsonView& element) {
  if (rest.empty()) return false;
  element = take_until(rest, skip_value(rest.data(), rest.data() + rest.size()));
  return true;
}

bool detail::take_entry(std::string_view& rest, JsonMember& member) {
  if (rest.empty()) return false;
  member.name = take_until(rest, skip_string(rest.data(), rest.data() + rest.size()));
  return take_entry(rest, member.value);
}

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
  if (const auto exact = read_whole<std::int64_t>(text_)) return exact;
  const auto value = number();
  if (!value || std::trunc(*value) != *value || std::abs(*value) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::optional<double> JsonView::number() const {
  return type() == Type::number ? read_whole<double>(text_) : std::nullopt;
}

std::optional<bool> JsonView::boolean() const {
  if (type() != Type::boolean) return std::nullopt;
  return text_.front() == 't';
}

bool operator==(JsonView left, JsonView right) { return equal(left, right, 0); }

}  // namespace troupe
