#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <sstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/base/text.hpp>
#include <troupe/base/utf8.hpp>
#include <troupe/base/yaml.hpp>

namespace troupe {
namespace {

/// What anchors and aliases may copy in one text, in bytes of memory.
constexpr std::size_t copy_allowance = std::size_t{32} << 20;
constexpr std::size_t bytes_per_node = 64;
/// Above the API server's 3 MiB for a request. yaml-cpp holds all the tokens of a flow collection at once,
/// which can take 250 times their size.
constexpr std::size_t max_document_bytes = std::size_t{4} << 20;
constexpr std::string_view no_break_space = "\xC2\xA0";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::optional<Json> read_integer(std::string_view digits, bool negative) {
  int base = 10;
  if (digits.size() > 1 && digits.front() == '0') {
    const auto prefix = std::string_view("xXbBoO").find(digits[1]);
    base = prefix == std::string_view::npos ? 8 : std::array{16, 2, 8}[prefix / 2];
    digits.remove_prefix(prefix == std::string_view::npos ? 1 : 2);
  }
  const auto parsed = parse_number<std::uint64_t>(digits, base);
  if (!parsed) return std::nullopt;
  const auto size = *parsed;
  constexpr std::uint64_t limit = std::uint64_t{1} << 63;
  if (negative) return size <= limit ? std::optional<Json>(static_cast<std::int64_t>(-size)) : std::nullopt;
  return size < limit ? Json(static_cast<std::int64_t>(size)) : Json(static_cast<double>(size));
}

std::optional<Json> read_float(std::string_view digits, bool negative) {
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;
  const auto size = parse_number<double>(digits);
  if (!size) return std::nullopt;
  const double value = negative ? -*size : *size;
  if (std::trunc(value) == value && std::abs(value) < 0x1p63) return Json(static_cast<std::int64_t>(value));
  return Json(value);
}

/// The value of an unquoted scalar, by the YAML 1.1 rules of Go's library.
Json resolve(const std::string& text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return nullptr;
  if (is_one_of(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) return true;
  if (is_one_of(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"}))
    return false;
  if (!std::string_view("+-.0123456789").contains(text.front())) return text;

  std::string digits = text;
  const bool negative = text.front() == '-';
  if (negative || text.front() == '+') digits.erase(0, 1);
  if (is_one_of(digits, {".inf", ".Inf", ".INF"}) || is_one_of(text, {".nan", ".NaN", ".NAN"})) {
    throw Error("JSON has no infinity or NaN; quote the value if it is text");
  }
  if (!text.starts_with("._")) std::erase(digits, '_');
  if (auto integer = read_integer(digits, negative)) return *std::move(integer);
  return read_float(digits, negative).value_or(text);
}

/// As in text that was copied from a web page. YAML takes such a space for a letter.
bool has_false_blank(std::string_view text) {
  return text.starts_with(no_break_space) || text.contains(":" + std::string(no_break_space));
}

/// yaml-cpp turns the escapes `\N` and `\_` into Latin-1, not UTF-8.
std::string with_escapes_repaired(std::string_view text) {
  std::string repaired;
  int continuations_due = 0;
  for (const char byte : text) {
    if (continuations_due == 0 && (byte == '\x85' || byte == '\xA0')) repaired += '\xC2';
    const int lead_bits = std::countl_one(static_cast<unsigned char>(byte));
    continuations_due = std::max(0, (lead_bits == 1 ? continuations_due : lead_bits) - 1);
    repaired += byte;
  }
  return repaired;
}

Json read_scalar(std::string_view tag, const std::string& text) {
  if (tag == "?") return resolve(text);
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  const auto type = tag.starts_with(standard) ? tag.substr(standard.size()) : "";
  if (type == "binary") return base64_decode(text);
  if (!is_one_of(type, {"int", "float", "bool", "null"})) return with_escapes_repaired(text);
  Json value = resolve(text);
  if ((type == "int" && value.is_number_integer()) || (type == "float" && value.is_number()) ||
      (type == "bool" && value.is_boolean()) || (type == "null" && value.is_null())) {
    return value;
  }
  throw Error(fmt::format("the value is not a !!{}", type));
}

/// Builds one document from the parser's events.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::size_t& copy_budget) : copy_budget_(copy_budget) {}

  Json take_document() { return std::exchange(document_, nullptr); }
  /// Of the latest event, from 0.
  int line() const { return line_; }

  void OnDocumentStart(const YAML::Mark& mark) override { line_ = mark.line; }
  void OnDocumentEnd() override { anchors_.clear(); }
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override { add({}, anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    line_ = mark.line;
    const bool is_key = !open_.empty() && open_.back().node.value.is_object() && !open_.back().key;
    if (is_key && tag == "?" && has_false_blank(text))
      throw Error("there is a no-break space; use a plain one");
    add({.value = read_scalar(tag, text),
         .bytes = bytes_per_node + text.size(),
         .merge = tag == "?" && text == "<<"},
        anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    line_ = mark.line;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Error("an anchor contains itself");
    charge(found->second);
    check_depth(found->second.height);
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, Json::array(), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, Json::object(), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Node {
    Json value;
    std::size_t bytes = bytes_per_node;
    std::size_t height = 0;
    bool merge = false;  ///< An unquoted `<<`.
  };
  struct Container {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key;  ///< Waiting for its value.
  };

  void check_depth(std::size_t added) const {
    if (open_.size() + added > max_json_depth) {
      throw Error(fmt::format("nested deeper than {} levels", max_json_depth));
    }
  }

  void charge(const Node& copied) {
    if (copied.bytes > copy_budget_) throw Error("aliases expand too far: the limit is 32 MiB");
    copy_budget_ -= copied.bytes;
  }

  void open(const YAML::Mark& mark, Json empty, YAML::anchor_t anchor) {
    line_ = mark.line;
    check_depth(1);
    open_.push_back({.node = {.value = std::move(empty), .height = 1}, .anchor = anchor});
  }

  void close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      document_ = std::move(node.value);
      return;
    }
    auto& [parent, parent_anchor, key] = open_.back();
    parent.bytes += node.bytes;
    parent.height = std::max(parent.height, node.height + 1);
    if (parent.value.is_array()) {
      parent.value.push_back(std::move(node.value));
    } else if (key) {
      set_member(parent.value, *key, std::move(node.value));
      key.reset();
    } else if (node.value.is_null() || node.value.is_structured()) {
      throw Error("a key must be a string, a number or a boolean");
    } else {
      key = std::move(node);
    }
  }

  static void set_member(Json& map, const Node& key, Json value) {
    if (!key.merge) {
      map[key.value.is_string() ? key.value.get<std::string>() : to_text(key.value)] = std::move(value);
      return;
    }
    if (!value.is_array()) value = Json::array({std::move(value)});
    // Of several maps, the first wins.
    for (auto source = value.rbegin(); source != value.rend(); ++source) {
      if (!source->is_object()) throw Error("<< needs a map or a list of maps");
      map.update(*source);
    }
  }

  std::size_t& copy_budget_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  Json document_;
  int line_ = 0;
};

/// The text between two `---` lines.
struct Section {
  std::string text;
  int first_line = 1;
};

[[noreturn]] void fail_at(int line, std::string_view cause) {
  throw Error(fmt::format("invalid YAML at line {}: {}", line, cause));
}

/// Removes the first line, and the LF, CRLF or CR that ends it.
std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(),
                              std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

void check_characters(std::string_view line, int number) {
  while (!line.empty()) {
    const auto [point, size] = first_character(line);
    if (size == 0) fail_at(number, "a character is not UTF-8; save the file as UTF-8");
    if (point < ' ' && point != '\t')
      fail_at(number, "control characters are not allowed; save the file as UTF-8");
    line.remove_prefix(size);
  }
}

/// The likely cause of a syntax error, if it is one that an editor does not show.
std::string unseen_cause(const Section& section, int error_line) {
  std::string_view text = section.text;
  for (int number = section.first_line; number <= error_line && !text.empty(); ++number) {
    auto line = take_line(text);
    if (number < error_line - 1) continue;
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    if (line.starts_with('\t')) return fmt::format("; line {} is indented with a tab", number);
    if (has_false_blank(line)) return fmt::format("; line {} has a no-break space", number);
  }
  return "";
}

std::vector<Section> split_sections(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Section> sections(1);
  for (int number = 1; !text.empty(); ++number) {
    const auto line = take_line(text);
    check_characters(line, number);
    if (!line.starts_with("---")) {
      sections.back().text.append(line).push_back('\n');
      continue;
    }
    const auto after = trim(line.substr(3));
    if (!after.empty() && !after.starts_with('#')) fail_at(number, "only a comment may follow ---");
    sections.push_back({.first_line = number + 1});
  }
  return sections;
}

/// JSON has escapes that YAML lacks, so it gets its own parser.
std::optional<Json> try_json(std::string_view text) {
  if (trim(text).find_first_of("{[") != 0) return std::nullopt;
  try {
    return parse_json(text);
  } catch (const Error&) {
    return std::nullopt;  // Flow-style YAML starts the same way.
  }
}

void read_section(const Section& section, std::size_t& copy_budget, std::vector<Json>& documents) {
  if (auto json = try_json(section.text)) {
    documents.push_back(*std::move(json));
    return;
  }
  if (section.text.size() > max_document_bytes)
    fail_at(section.first_line, "the document is over the limit of 4 MiB, and is not JSON");
  // Without the end marker, yaml-cpp takes a quote that is never closed as closed at the end of the text.
  std::istringstream stream(section.text + "...\n");
  const bool json_stream = trim(section.text).starts_with('{');
  TreeBuilder builder(copy_budget);
  try {
    YAML::Parser parser(stream);
    for (bool first = true; parser.HandleNextDocument(builder); first = false) {
      Json document = builder.take_document();
      // This also ends the empty documents that yaml-cpp reports for ever after a stray comma.
      if (!first && !(json_stream && document.is_object()))
        throw Error("unexpected text; check the indentation");
      if (!document.is_null()) documents.push_back(std::move(document));
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR)
      fail_at(section.first_line + builder.line(), "a quote here or below is never closed");
    const int line = section.first_line + error.mark.line;
    // After a colon, yaml-cpp quotes the input.
    fail_at(line, error.msg.substr(0, error.msg.find(':')) + unseen_cause(section, line));
  } catch (const Error& error) {
    fail_at(section.first_line + builder.line(), error.what());
  }
}

bool needs_no_quotes(const std::string& text) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !text.empty() && is_letter(text.front()) && text.back() != ' ' && text.back() != ':' &&
         std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }) && !text.contains(": ") &&
         !text.contains(" #") && resolve(text).is_string();
}

std::string string_to_yaml(const std::string& text) { return needs_no_quotes(text) ? text : to_text(text); }

bool is_block(const Json& value) { return value.is_structured() && !value.empty(); }

/// The first line is already indented.
void append_yaml(std::string& out, const Json& value, std::size_t indent) {
  if (!is_block(value)) {
    out += value.is_string() ? string_to_yaml(value.get_ref<const std::string&>()) : to_text(value);
    out += '\n';
    return;
  }
  constexpr std::size_t longest_simple_key = 1000;
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    if (entry != value.begin()) out.append(indent, ' ');
    if (value.is_array()) {
      out += "- ";
      append_yaml(out, *entry, indent + 2);
      continue;
    }
    const auto key = string_to_yaml(entry.key());
    out += key.size() > longest_simple_key ? "? " + key + "\n" + std::string(indent, ' ') : key;
    out += is_block(*entry) ? ":\n" + std::string(indent + 2, ' ') : ": ";
    append_yaml(out, *entry, indent + 2);
  }
}

}  // namespace

std::vector<Json> parse_yaml_documents(std::string_view text) {
  std::size_t copy_budget = copy_allowance;
  std::vector<Json> documents;
  for (const auto& section : split_sections(text)) read_section(section, copy_budget, documents);
  return documents;
}

Json parse_yaml(std::string_view text) {
  auto documents = parse_yaml_documents(text);
  if (documents.size() > 1)
    throw Error(fmt::format("expected one YAML document, found {}", documents.size()));
  return documents.empty() ? Json() : std::move(documents.front());
}

std::string to_yaml(const Json& value) {
  std::string out;
  append_yaml(out, value, 0);
  return out;
}

}  // namespace troupe
