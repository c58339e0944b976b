// The parts of json.hpp that need simdjson, which is slow to compile.

#include <simdjson.h>

#include <troupe/base/error.hpp>
#include <troupe/base/json.hpp>

namespace troupe {
namespace {

/// A parser holds about 14 bytes per byte of text, so each thread keeps one for small documents only.
constexpr std::size_t kept_parser_capacity = std::size_t{32} << 10;
constexpr std::size_t max_document_bytes = std::size_t{32} << 20;

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

simdjson::error_code validate(simdjson::dom::parser& parser, std::string_view text) {
  if (parser.capacity() == 0) {
    const auto error = parser.allocate(std::max(text.size(), kept_parser_capacity), max_json_depth + 1);
    if (error != simdjson::SUCCESS) return error;
  }
  return parser.parse(text.data(), text.size()).error();
}

simdjson::error_code validate(std::string_view text) {
  if (text.empty()) return simdjson::EMPTY;
  thread_local simdjson::dom::parser kept;
  if (text.size() <= kept_parser_capacity) return validate(kept, text);
  simdjson::dom::parser temporary;
  return validate(temporary, text);
}

void throw_on(simdjson::error_code error) {
  if (error == simdjson::SUCCESS) return;
  if (error == simdjson::DEPTH_ERROR) {
    throw Error("JSON is nested deeper than " + std::to_string(max_json_depth) + " levels");
  }
  throw Error(std::string("invalid JSON: ") + simdjson::error_message(error));
}

bool has_white_space(std::string_view text) {
  return text.contains(' ') || text.contains('\n') || text.contains('\t') || text.contains('\r');
}

}  // namespace

void check_json(std::string_view text) {
  if (text.size() > max_document_bytes) throw Error("JSON is over the limit of 32 MiB");
  throw_on(validate(without_bom(text)));
}

void strip_json_space(std::string& text) {
  if (text.ends_with('\n')) text.pop_back();
  if (!has_white_space(text)) return;
  std::string compact(text.size() + simdjson::SIMDJSON_PADDING, '\0');
  std::size_t size = 0;
  throw_on(simdjson::minify(text.data(), text.size(), compact.data(), size));
  compact.resize(size);
  text = std::move(compact);
}

std::string minify_json(std::string_view text) {
  check_json(text);
  std::string compact(without_bom(text));
  strip_json_space(compact);
  return compact;
}

}  // namespace troupe
