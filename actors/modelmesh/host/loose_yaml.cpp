#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/modelmesh/host/loose_yaml.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/yaml.hpp>

namespace troupe::modelmesh {
namespace {

Json with_lower_keys(const Json& value) {
  auto lowered = value.is_structured() ? Json(value.type()) : value;
  if (value.is_array()) {
    for (const auto& item : value) lowered.push_back(with_lower_keys(item));
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.items()) lowered[to_lower(key)] = with_lower_keys(member);
  }
  return lowered;
}

std::string without_exponent(double number) {
  std::array<char, 400> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr};
}

std::optional<std::int64_t> as_integer(const Json& value) {
  if (value.is_null()) return 0;
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (value.is_number()) {
    const auto number = value.get<double>();
    return std::abs(number) < 1e15 ? std::optional(static_cast<std::int64_t>(number)) : std::nullopt;
  }
  if (!value.is_string()) return std::nullopt;
  const auto& text = value.get_ref<const std::string&>();
  char* end = nullptr;
  errno = 0;
  const auto number = std::strtoll(text.c_str(), &end, 0);
  return errno == 0 && end == text.c_str() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

Json parse_loose_yaml(std::string_view text) {
  const auto documents = parse_yaml_documents(text);
  if (documents.empty()) return Json::object();
  if (!documents.front().is_object()) throw Error("expected a map of settings");
  return with_lower_keys(documents.front());
}

void merge_layer(Json& lower, const Json& upper) {
  if (upper.is_null()) return;
  if (!upper.is_object() || !lower.is_object()) {
    lower = upper;
    return;
  }
  for (const auto& [key, value] : upper.items()) {
    if (!value.is_null()) merge_layer(lower[key], value);
  }
}

void Loose::refuse(std::string_view problem) const { throw Error(fmt::format("{}: {}", path_, problem)); }

Loose Loose::operator[](std::string_view key) const {
  static const Json absent;
  if (!value_->is_null() && !value_->is_object()) refuse("expected a map");
  const auto member = value_->find(to_lower(key));
  return {member == value_->end() ? absent : *member,
          fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key)};
}

std::string Loose::text() const {
  if (value_->is_structured()) refuse("expected a string");
  if (value_->is_null()) return "";
  if (value_->is_string()) return value_->get<std::string>();
  if (value_->is_boolean()) return value_->get<bool>() ? "1" : "0";
  return value_->is_number_float() ? without_exponent(value_->get<double>()) : value_->dump();
}

bool Loose::flag() const {
  if (value_->is_number()) return value_->get<double>() != 0;
  if (!value_->is_structured()) {
    const auto word = to_lower(text());
    if (word == "1" || word == "t" || word == "true") return true;
    if (word == "0" || word == "f" || word == "false" || word.empty()) return false;
  }
  refuse("expected true or false");
}

std::int64_t Loose::integer(std::int64_t least, std::int64_t most) const {
  const auto number = as_integer(*value_);
  if (!number || *number < least || *number > most)
    refuse(fmt::format("expected an integer from {} to {}", least, most));
  return *number;
}

std::vector<Loose> Loose::items() const {
  if (value_->empty() || *value_ == "") return {};
  if (!value_->is_array()) return {*this};
  std::vector<Loose> all;
  for (const auto& item : *value_) all.push_back({item, fmt::format("{}[{}]", path_, all.size())});
  return all;
}

std::vector<std::string> Loose::texts() const {
  std::vector<std::string> all;
  if (value_->is_string()) {
    for (const auto part : split(value_->get_ref<const std::string&>(), ',')) all.emplace_back(part);
  } else {
    for (const auto& item : items()) all.push_back(item.text());
  }
  return all;
}

StringMap Loose::text_map() const {
  StringMap all;
  for (const auto& map : items()) {
    if (!map.value_->is_object()) map.refuse("expected a map");
    for (const auto& [key, value] : map.value_->items()) {
      if (!value.is_null()) all[key] = map[key].text();
    }
  }
  return all;
}

}  // namespace troupe::modelmesh
