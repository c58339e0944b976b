#include "tests/fuzz/support/fuzz.hpp"

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <set>
#include <vector>

namespace troupe::fuzz {
namespace {

constexpr std::string_view bom = "\xEF\xBB\xBF";

bool may_underflow(std::string_view text) {
  return text.contains("e-") || text.contains("E-") || text.contains(std::string(300, '0'));
}

bool is_at_an_edge(const Json& value, std::string_view text) {
  if (!value.is_number()) return false;
  const double size = std::abs(value.get<double>());
  if (value.is_number_float() && size == 0) return may_underflow(text);
  return value.is_number_float() ? size >= 0x1p53 : size >= 0x1p63;
}

}  // namespace

void require(bool holds, std::string_view property, std::source_location where) {
  if (holds) return;
  std::cerr << where.file_name() << ':' << where.line() << ": it does not hold that " << property << '\n';
  std::abort();
}

std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::optional<Json> reference_json(std::string_view text) {
  if (text.contains('\0') || text.starts_with(bom)) return std::nullopt;
  std::vector<std::set<std::string>> names;
  bool doubtful = false;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    if (event == object_start) names.emplace_back();
    if (event == object_end) names.pop_back();
    doubtful = doubtful || depth > 100 || is_at_an_edge(parsed, text) ||
               (event == key && !names.back().insert(parsed.get<std::string>()).second);
    return true;
  };
  Json tree = Json::parse(text, watch, /*allow_exceptions=*/false);
  if (doubtful || tree.is_discarded()) return std::nullopt;
  return tree;
}

const Json& member(const Json& value, const std::string& name) {
  static const Json absent;
  const auto found = value.find(name);
  return found != value.end() ? *found : absent;
}

std::string string_in(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::optional<std::string> as_saved_on_windows(std::string_view text) {
  if (text.contains('\r') || text.starts_with(bom)) return std::nullopt;
  std::string saved(bom);
  for (const char byte : text) {
    if (byte == '\n') saved += '\r';
    saved += byte;
  }
  return saved;
}

}  // namespace troupe::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  troupe::fuzz::check_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
