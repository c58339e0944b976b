#include <algorithm>
#include <cmath>
#include <variant>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/budget.hpp>
#include <troupe/actors/optimize/template/jsonpath.hpp>
#include <troupe/actors/optimize/template/literals.hpp>
#include <troupe/base/json.hpp>
#include <troupe/base/text.hpp>

namespace troupe::optimize {
namespace {

struct Step;
using Path = std::vector<Step>;
using Matches = std::vector<JsonView>;

struct Member {
  std::string name;
};
struct Children {};
struct Descendants {};
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> end;
  std::int64_t stride = 1;
};
struct Union {
  std::vector<Path> paths;
};
struct Literal {
  std::string json;
};
struct Filter {
  Path left;
  std::string comparison;  ///< Empty if `left` only has to exist.
  Path right;
};
struct Step : std::variant<Member, Children, Descendants, Slice, Union, Literal, Filter> {
  using variant::variant;
};

class PathParser {
 public:
  explicit PathParser(std::string_view text) : rest_(text) {}

  Path query() {
    if (!skip("{")) throw Error("it must be in braces, as in {.total}");
    auto result = path();
    expect("}");
    if (!rest_.empty()) throw Error("it must be one expression in braces");
    return result;
  }

 private:
  bool skip(std::string_view text) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (skip(text)) return;
    throw Error(
        fmt::format("expected '{}' {}", text, rest_.empty() ? "at the end" : "before " + tmpl::quote(rest_)));
  }

  std::string_view take_while_in(std::string_view bytes) {
    rest_ = trim(rest_);
    const auto taken = rest_.substr(0, rest_.find_first_not_of(bytes));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// A backslash makes the next character part of the name.
  std::string name(std::string_view terminators) {
    std::string text;
    for (; !rest_.empty() && !terminators.contains(rest_.front()); rest_.remove_prefix(1)) {
      if (rest_.front() == '\\' && rest_.size() > 1) rest_.remove_prefix(1);
      text += rest_.front();
    }
    return text;
  }

  Path path() {
    const std::string_view terminators = filters_ > 0 ? " \t\r\n.,[]$@{}()<>=!" : " \t\r\n.,[]$@{}";
    Path steps;
    while (true) {
      if (skip("$") || skip("@")) continue;
      if (skip("[")) {
        steps.push_back(skip("?(") ? filter() : subscripts());
        expect("]");
        continue;
      }
      if (!skip(".")) return steps;
      if (skip(".")) steps.emplace_back(Descendants{});
      auto key = name(terminators);
      if (!key.empty()) steps.push_back(key == "*" ? Step(Children{}) : Member{std::move(key)});
    }
  }

  Step subscripts() {
    Union all;
    do {
      all.paths.push_back(skip("'") ? dotted_names("'") : skip("\"") ? dotted_names("\"") : Path{slice()});
    } while (skip(","));
    return all;
  }

  /// As in kubectl, a dot between the quotes still descends unless it is escaped.
  Path dotted_names(const std::string& mark) {
    Path steps;
    do {
      steps.emplace_back(Member{name(mark + '.')});
    } while (skip("."));
    expect(mark);
    return steps;
  }

  std::optional<std::int64_t> position() {
    const auto digits = take_while_in("-0123456789");
    if (digits.empty()) return std::nullopt;
    const auto number = tmpl::parse_real(digits);
    if (!number || std::abs(*number) > INT32_MAX) throw Error(fmt::format("invalid array index {}", digits));
    return static_cast<std::int64_t>(*number);
  }

  Slice slice() {
    if (skip("*")) return {};
    Slice result{.start = position()};
    if (!skip(":")) {
      if (!result.start) throw Error("expected an index, a quoted name, * or a filter after '['");
      if (result.start != -1) result.end = *result.start + 1;
      return result;
    }
    result.end = position();
    if (skip(":")) result.stride = position().value_or(1);
    if (result.stride <= 0) throw Error("a slice's step must be positive");
    return result;
  }

  Step filter() {
    if (++filters_ > max_template_depth) throw Error(fmt::format("nested over {} deep", max_template_depth));
    Filter result{.left = operand(), .comparison = std::string(take_while_in("<>=!"))};
    if (!result.comparison.empty()) {
      if (std::ranges::count(split("== != < <= > >=", ' '), result.comparison) == 0) {
        throw Error("unrecognized filter operator " + result.comparison);
      }
      result.right = operand();
    }
    expect(")");
    --filters_;
    return result;
  }

  Path operand() {
    for (const auto* word : {"true", "false"}) {
      if (skip(word)) return {Literal{word}};
    }
    for (const auto* mark : {"'", "\""}) {
      if (!skip(mark)) continue;
      Literal literal;
      append_json_string(literal.json, name(mark));
      expect(mark);
      return {literal};
    }
    if (!rest_.starts_with('.')) {
      if (const auto digits = take_while_in("+-.0123456789eE"); !digits.empty()) {
        const auto number = tmpl::parse_real(digits);
        if (!number) throw Error(fmt::format("invalid number {}", digits));
        return {Literal{fmt::format("{}", *number)}};
      }
    }
    return path();
  }

  std::string_view rest_;
  std::size_t filters_ = 0;
};

std::partial_ordering compare(JsonView left, JsonView right) {
  if (left.number() && right.number()) return *left.number() <=> *right.number();
  if (left.is_string() && right.is_string()) return left.string() <=> right.string();
  if (left.boolean() && right.boolean()) return *left.boolean() <=> *right.boolean();
  return std::partial_ordering::unordered;
}

class Finder {
 public:
  Matches follow(const Path& path, JsonView start) {
    Matches matches{start};
    for (const auto& step : path) {
      Matches found;
      for (const auto json : matches) {
        budget_.spend();
        std::visit([&](const auto& kind) { this->find(kind, json, found); },
                   static_cast<const Step::variant&>(step));
      }
      matches = std::move(found);
    }
    return matches;
  }

 private:
  void find(const Member& member, JsonView json, Matches& found) {
    const auto value = budget_.look_up(json, member.name);
    if (value.type() != JsonView::Type::absent) found.push_back(value);
  }

  void find(Children /*step*/, JsonView json, Matches& found) {
    budget_.spend_bytes(json.text().size());
    const auto before = found.size();
    for (const auto element : json.elements()) found.push_back(element);
    for (const auto& member : json.members()) found.push_back(member.value);
    budget_.spend(found.size() - before);
  }

  void find(Descendants /*step*/, JsonView json, Matches& found) {
    for (Matches pending{json}; !pending.empty();) {
      const auto next = pending.back();
      pending.pop_back();
      if (!next.is_array() && !next.is_object()) continue;
      found.push_back(next);
      find(Children{}, next, pending);
    }
  }

  Matches elements(JsonView json) {
    Matches all;
    if (json.is_array()) find(Children{}, json, all);
    return all;
  }

  void find(const Slice& slice, JsonView json, Matches& found) {
    const auto all = elements(json);
    const auto size = std::ssize(all);
    const auto from_either_end = [&](std::int64_t position) {
      return position < 0 ? position + size : position;
    };
    const auto start = from_either_end(slice.start.value_or(0));
    const auto end = from_either_end(slice.end.value_or(size));
    if (start < 0 || end > size) return;
    for (auto i = start; i < end; i += slice.stride) found.push_back(all[i]);
  }

  void find(const Union& all, JsonView json, Matches& found) {
    for (const auto& path : all.paths) std::ranges::copy(follow(path, json), std::back_inserter(found));
  }

  static void find(const Literal& literal, JsonView /*json*/, Matches& found) {
    found.emplace_back(literal.json);
  }

  void find(const Filter& filter, JsonView json, Matches& found) {
    for (const auto element : elements(json)) {
      if (passes(filter, element)) found.push_back(element);
    }
  }

  bool passes(const Filter& filter, JsonView element) {
    const auto left = follow(filter.left, element);
    if (filter.comparison.empty()) return !left.empty();
    const auto right = follow(filter.right, element);
    if (left.empty() || right.empty()) return false;
    if (left.size() > 1 || right.size() > 1) throw Error("a filter can only compare one value with one");
    budget_.spend_bytes(left[0].text().size() + right[0].text().size());
    const auto order = compare(left[0], right[0]);
    if (filter.comparison == "!=") return std::is_lt(order) || std::is_gt(order);
    return (std::is_eq(order) && filter.comparison.contains('=')) ||
           (std::is_lt(order) && filter.comparison.contains('<')) ||
           (std::is_gt(order) && filter.comparison.contains('>'));
  }

  tmpl::Budget budget_;
};

}  // namespace

double jsonpath_number(std::string_view query, JsonView document) {
  if (query.size() > max_jsonpath_bytes) throw Error(fmt::format("query over {} bytes", max_jsonpath_bytes));
  query = trim(query);
  Matches matches;
  try {
    matches = Finder().follow(PathParser(query).query(), document);
  } catch (const Error& error) {
    throw error.during(fmt::format("query '{}'", query));
  }
  if (matches.empty()) throw Error(fmt::format("query '{}' did not match", query));
  if (matches.size() > 1)
    throw Error(fmt::format("query '{}' did not match one value but {}", query, matches.size()));
  // The match is not quoted: the reply may hold what the Experiment's readers should not see.
  const auto number = matches[0].is_string() ? tmpl::parse_real(matches[0].string()) : matches[0].number();
  if (!number || !std::isfinite(*number)) {
    throw Error(fmt::format("query '{}': could not convert match to a floating point number", query));
  }
  return *number;
}

}  // namespace troupe::optimize
