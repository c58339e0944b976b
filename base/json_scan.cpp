// Finds where values of compact JSON end. Most of the time spent on lists and cached objects is spent here.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <troupe/base/json_scan.hpp>

namespace troupe {
namespace {

/// A bit for each of `block_size` bytes.
using Mask = std::uint64_t;
constexpr std::ptrdiff_t block_size = 64;

struct Marks {
  Mask quotes = 0;
  Mask backslashes = 0;
  Mask opening = 0;
  Mask closing = 0;
};

// With this bit set, square brackets read as braces.
constexpr char as_brace = '[' ^ '{';

#ifdef __SSE2__
constexpr std::ptrdiff_t lane_size = 16;

__m128i load_lane(const char* at) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(at)); }

Mask positions(__m128i lane, char wanted) {
  return static_cast<Mask>(_mm_movemask_epi8(_mm_cmpeq_epi8(lane, _mm_set1_epi8(wanted))));
}

Marks marks_in(const char* block) {
  Marks marks;
  for (int offset = 0; offset < block_size; offset += lane_size) {
    const auto lane = load_lane(block + offset);
    const auto braces = _mm_or_si128(lane, _mm_set1_epi8(as_brace));
    marks.quotes |= positions(lane, '"') << offset;
    marks.backslashes |= positions(lane, '\\') << offset;
    marks.opening |= positions(braces, '{') << offset;
    marks.closing |= positions(braces, '}') << offset;
  }
  return marks;
}

/// Stops at a quote or a backslash, or else near `end`.
const char* skip_plain_text(const char* at, const char* end) {
  for (; end - at >= lane_size; at += lane_size) {
    const auto lane = load_lane(at);
    if (const auto stops = positions(lane, '"') | positions(lane, '\\')) return at + std::countr_zero(stops);
  }
  return at;
}
#else
Marks marks_in(const char* block) {
  Marks marks;
  for (int offset = 0; offset < block_size; ++offset) {
    marks.quotes |= Mask{block[offset] == '"'} << offset;
    marks.backslashes |= Mask{block[offset] == '\\'} << offset;
    marks.opening |= Mask{(block[offset] | as_brace) == '{'} << offset;
    marks.closing |= Mask{(block[offset] | as_brace) == '}'} << offset;
  }
  return marks;
}

const char* skip_plain_text(const char* at, const char* /*end*/) { return at; }
#endif

/// Tells which bytes of consecutive blocks lie in strings.
class StringTracker {
 public:
  Mask next(const Marks& marks) {
    Mask escaped = starts_escaped_;
    starts_escaped_ = 0;
    for (Mask left = marks.backslashes & ~escaped; left != 0; left &= ~escaped) {
      const Mask backslash = left & -left;
      escaped |= backslash << 1;
      starts_escaped_ = backslash >> (block_size - 1);
      left ^= backslash;
    }
    // Each quote flips all the bits from its own upwards.
    Mask quoted = marks.quotes & ~escaped;
    for (int shift = 1; shift < block_size; shift *= 2) quoted ^= quoted << shift;
    quoted ^= starts_quoted_;
    starts_quoted_ = -(quoted >> (block_size - 1));
    return quoted;
  }

 private:
  Mask starts_escaped_ = 0;
  Mask starts_quoted_ = 0;
};

// Each skip function takes the start of a value and returns its end, which is never past `end`.

[[gnu::always_inline]] inline const char* skip_string(const char* start, const char* end) {
  for (const char* at = start + 1; (at = skip_plain_text(at, end)) < end;) {
    const char next = *at++;
    if (next == '"') return at;
    if (next == '\\' && at < end) ++at;
  }
  return end;
}

const char* skip_container(const char* start, const char* end) {
  StringTracker strings;
  std::array<char, block_size> last_block;
  std::ptrdiff_t depth = 1;
  for (const char* at = start + 1; at < end; at += std::min(block_size, end - at)) {
    const char* block = at;
    if (end - at < block_size) {
      last_block = {};
      block =
          static_cast<const char*>(std::memcpy(last_block.data(), at, static_cast<std::size_t>(end - at)));
    }
    const auto marks = marks_in(block);
    const Mask unquoted = ~strings.next(marks);
    // `managedFields` is full of "{}", which leaves the depth alone.
    const Mask empty = marks.opening & (marks.closing >> 1);
    for (Mask brackets = (marks.opening | marks.closing) & unquoted & ~(empty | empty << 1); brackets != 0;
         brackets &= brackets - 1) {
      const int offset = std::countr_zero(brackets);
      depth += (marks.opening >> offset & 1) != 0 ? 1 : -1;
      if (depth == 0) return at + offset + 1;
    }
  }
  return end;
}

[[gnu::always_inline]] inline const char* skip_value(const char* at, const char* end) {
  if (at == end) return end;
  if (*at == '"') return skip_string(at, end);
  if ((*at | as_brace) == '{') return skip_container(at, end);
  while (at < end && *at != ',' && (*at | as_brace) != '}') ++at;
  return at;
}

/// Takes the text before `stop` off `rest`, and the separator after it.
JsonView take_until(std::string_view& rest, const char* stop) {
  const std::string_view taken(rest.begin(), stop);
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return JsonView(taken);
}

}  // namespace

bool detail::take_entry(std::string_view& rest, JsonView& element) {
  if (rest.empty()) return false;
  element = take_until(rest, skip_value(rest.data(), rest.data() + rest.size()));
  return true;
}

bool detail::take_entry(std::string_view& rest, JsonMember& member) {
  if (rest.empty()) return false;
  const char* end = rest.data() + rest.size();
  member.name = take_until(rest, skip_string(rest.begin(), end));
  if (rest.empty()) return false;
  member.value = take_until(rest, skip_value(rest.begin(), end));
  return true;
}

bool JsonCursor::enter_member(std::string_view name) {
  while (more()) {
    if (take_name().is(name)) return enter('{');
    take_value();
  }
  return false;
}

JsonView JsonCursor::take_name() {
  const char* start = at_;
  if (at_ != end_) at_ = skip_string(at_, end_);
  const JsonView name({start, at_});
  if (at_ != end_) ++at_;
  return name;
}

JsonView JsonCursor::take_value() {
  const char* start = at_;
  at_ = skip_value(at_, end_);
  return JsonView({start, at_});
}

}  // namespace troupe
