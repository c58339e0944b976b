#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include <troupe/config/declaration.hpp>

namespace troupe::detail {
namespace {

std::string quote(std::string_view text) { return fmt::format("\"{}\"", truncate_utf8(text, 64)); }

void convert(const std::string& text, std::string& target) { target = text; }
void convert(const std::string& text, Duration& target) { target = parse_duration(text); }
void convert(const std::string& text, std::vector<std::string>& target) { target.push_back(text); }

void convert(const std::string& text, bool& target) {
  const auto word = to_lower(text);
  target = word == "true" || word == "t" || word == "1";
  if (!target && word != "false" && word != "f" && word != "0") {
    throw Error(quote(text) + " is neither true nor false");
  }
}

template <class Number>
void convert(const std::string& text, Number& target) {
  const char* const end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, target);
  if (problem == std::errc::result_out_of_range) throw Error(quote(text) + " is out of range");
  if (problem != std::errc() || stop != end || !std::isfinite(target)) {
    throw Error(quote(text) + (std::is_integral_v<Number> ? " is not a whole number" : " is not a number"));
  }
}

std::string show(Duration value) { return format_duration(value); }
std::string show(const std::vector<std::string>& items) { return fmt::to_string(fmt::join(items, ",")); }
std::string show(const auto& value) { return fmt::to_string(value); }

template <class T>
auto minimum_rule(T minimum) {
  return [minimum](const std::string& text) {
    T value{};
    convert(text, value);
    if (value < minimum) throw Error(fmt::format("must be at least {}, not {}", show(minimum), show(value)));
  };
}

}  // namespace

Error usage_error(std::string_view origin, std::string_view cause) {
  auto line = fmt::format("{}: {}", origin, cause);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return {ErrorKind::usage, line};
}

std::string to_setting_text(const SettingTarget& target) {
  return std::visit([](const auto* value) { return value ? show(*value) : ""; }, target);
}

std::vector<std::string> Declaration::texts_of(std::string_view value) const {
  if (!is_list()) return {std::string(value)};
  std::vector<std::string> items;
  for (const auto item : split(value, ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

void Declaration::offer(Offer next) {
  if (best && best->rank > next.rank) return;
  if (best && is_list() && best->rank == Rank::flag) {
    best->texts.insert(best->texts.end(), next.texts.begin(), next.texts.end());
  } else {
    best = std::move(next);
  }
}

void Declaration::apply() const {
  if (!best) return;
  try {
    if (is_list()) std::get<std::vector<std::string>*>(target)->clear();
    for (const auto& text : best->texts) {
      std::visit([&](auto* value) { convert(text, *value); }, target);
      if (!choices.empty() && std::ranges::find(choices, text) == choices.end()) {
        throw Error(fmt::format("{} is not one of {}", quote(text), fmt::join(choices, ", ")));
      }
      for (const auto& rule : rules) rule(text);
    }
  } catch (const std::exception& error) {
    throw usage_error(best->origin, error.what());
  }
}

Declaration* Section::find(std::string_view setting) {
  const auto found = std::ranges::find(declarations, setting, &Declaration::name);
  return found == declarations.end() ? nullptr : &*found;
}

std::vector<std::string> Section::variables_of(const Declaration& declaration) const {
  auto names = declaration.variables;
  if (environment_prefix.empty()) return names;
  auto derived = environment_prefix;
  for (const char c : declaration.name) derived += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  names.insert(names.begin(), derived);
  return names;
}

}  // namespace troupe::detail

namespace troupe {

Setting& Setting::flag(std::string name) {
  declaration_->flags.push_back(std::move(name));
  return *this;
}

Setting& Setting::variable(std::string name) {
  declaration_->variables.push_back(std::move(name));
  return *this;
}

Setting& Setting::one_of(std::vector<std::string> choices) {
  declaration_->choices = std::move(choices);
  return *this;
}

Setting& Setting::at_least(double minimum) { return check(detail::minimum_rule(minimum)); }
Setting& Setting::at_least(Duration minimum) { return check(detail::minimum_rule(minimum)); }

Setting& Setting::check(std::function<void(const std::string& text)> rule) {
  declaration_->rules.push_back(std::move(rule));
  return *this;
}

Setting& Setting::hidden() {
  declaration_->hidden = true;
  return *this;
}

bool Setting::given() const { return declaration_->best.has_value(); }

}  // namespace troupe
