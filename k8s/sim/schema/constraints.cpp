#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include <boost/regex.hpp>
#include <fmt/format.h>

#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/sim/schema/constraints.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

constexpr std::array limit_keywords{"enum",      "required",         "format",           "minimum",
                                    "maximum",   "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
                                    "minLength", "maxLength",        "pattern",          "minItems",
                                    "maxItems",  "minProperties",    "maxProperties"};
constexpr std::array junctors{"allOf", "anyOf", "oneOf", "not"};

bool has_format(const std::string& text, const std::string& format) {
  try {
    if (format == "date-time" || format == "datetime") parse_time(text);
    if (format == "date") parse_time(text + "T00:00:00Z");
    if (format == "byte") base64_decode(text);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool has_type(const Json& value, Schema::Type type) {
  const bool whole =
      value.is_number_integer() && (!value.is_number_unsigned() || value.get<std::int64_t>() >= 0);
  switch (type) {
    case Schema::Type::object: return value.is_object();
    case Schema::Type::array: return value.is_array();
    case Schema::Type::string: return value.is_string();
    case Schema::Type::integer: return whole;
    case Schema::Type::number: return value.is_number();
    case Schema::Type::boolean: return value.is_boolean();
    case Schema::Type::int_or_string: return whole || value.is_string();
    default: return true;
  }
}

std::string_view type_name(Schema::Type type) {
  switch (type) {
    case Schema::Type::object: return "object";
    case Schema::Type::array: return "array";
    case Schema::Type::string: return "string";
    case Schema::Type::integer: return "integer";
    case Schema::Type::number: return "number";
    case Schema::Type::boolean: return "boolean";
    default: return "integer,string";
  }
}

}  // namespace

class Constraints {
 public:
  /// Below a junctor the schema has no structure of its own, so `nested` follows properties and items too.
  Constraints(const Json& source, const std::string& path, Problems& problems, bool nested) {
    for (const char* keyword : limit_keywords) copy_member(source, limits_, keyword);
    compile_pattern(path, problems);
    for (const char* junctor : junctors) {
      const Json& branches = at(source, junctor);
      if (branches.is_object()) branches_[junctor].emplace_back(branches, path, problems, true);
      for (const Json& branch : elements(branches))
        branches_[junctor].emplace_back(branch, path, problems, true);
    }
    if (!nested) return;
    for (const auto& [name, property] : members(at(source, "properties"))) {
      properties_.emplace(name, std::make_unique<Constraints>(property, path, problems, true));
    }
    if (at(source, "items").is_object()) {
      items_ = std::make_unique<Constraints>(at(source, "items"), path, problems, true);
    }
  }

  void check(const Json& value, const std::string& path, Problems& problems) const {
    const Json& allowed = at(limits_, "enum");
    if (!allowed.empty() && std::ranges::count(elements(allowed), value) == 0) {
      problems.unsupported(path, to_text(allowed));
    }
    if (value.is_string()) check_string(text_of(value), path, problems);
    if (value.is_number()) check_number(value.get<double>(), path, problems);
    if (value.is_array()) check_size(value, "Items", path, problems);
    if (value.is_object()) check_object(value, path, problems);
    if (items_) {
      for (const Json& element : elements(value)) items_->check(element, path, problems);
    }
    for (const auto& [junctor, branches] : branches_) check_junctor(junctor, branches, value, path, problems);
  }

 private:
  void compile_pattern(const std::string& path, Problems& problems) {
    if (text_at(limits_, "pattern").empty()) return;
    try {
      pattern_.emplace(text_at(limits_, "pattern"),
                       boost::regex::perl | boost::regex::no_mod_m | boost::regex::no_mod_s);
    } catch (const std::runtime_error&) {
      problems.invalid(path + ".pattern", "must be a valid regular expression");
    }
  }

  std::optional<double> limit(std::string_view keyword) const {
    const Json& value = at(limits_, keyword);
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
  }

  bool matches_pattern(const std::string& text) const {
    try {
      return !pattern_ || boost::regex_search(text, *pattern_);
    } catch (const std::runtime_error&) {
      throw not_modelled("a pattern that needs this much backtracking: " + text_at(limits_, "pattern"));
    }
  }

  void check_string(const std::string& text, const std::string& path, Problems& problems) const {
    const auto characters = static_cast<double>(
        std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
    if (const auto most = limit("maxLength"); most && characters > *most) {
      problems.add("FieldValueTooLong", path,
                   fmt::format("Too long: may not be more than {} characters", *most));
    } else if (const auto least = limit("minLength"); least && characters < *least) {
      problems.invalid(path, fmt::format("{} in body should be at least {} chars long", path, *least));
    } else if (!matches_pattern(text)) {
      problems.invalid(path, fmt::format("{} in body should match '{}'", path, text_at(limits_, "pattern")));
    }
    if (const std::string& format = text_at(limits_, "format"); !has_format(text, format)) {
      problems.add("FieldValueTypeInvalid", path,
                   fmt::format("Invalid value: {} in body must be of type {}", path, format));
    }
  }

  void check_number(double number, const std::string& path, Problems& problems) const {
    const auto fail = [&](std::string_view relation, bool strict, double bound) {
      problems.invalid(path, fmt::format("{} in body should be {} {}{}", path, relation,
                                         strict ? "" : "or equal to ", bound));
    };
    if (const auto least = limit("minimum")) {
      const bool strict = is_true(at(limits_, "exclusiveMinimum"));
      if (strict ? number <= *least : number < *least) fail("greater than", strict, *least);
    }
    if (const auto most = limit("maximum")) {
      const bool strict = is_true(at(limits_, "exclusiveMaximum"));
      if (strict ? number >= *most : number > *most) fail("less than", strict, *most);
    }
    if (const auto factor = limit("multipleOf"); factor && std::abs(std::remainder(number, *factor)) > 1e-9) {
      fail("a multiple of", true, *factor);
    }
  }

  void check_size(const Json& value, const std::string& unit, const std::string& path,
                  Problems& problems) const {
    const auto size = static_cast<double>(value.size());
    if (const auto most = limit("max" + unit); most && size > *most) {
      problems.add("FieldValueTooMany", path,
                   fmt::format("Too many: {}: must have at most {} items", size, *most));
    }
    if (const auto least = limit("min" + unit); least && size < *least) {
      problems.invalid(path,
                       fmt::format("{} in body should have at least {} {}", path, *least, to_lower(unit)));
    }
  }

  void check_object(const Json& value, const std::string& path, Problems& problems) const {
    check_size(value, "Properties", path, problems);
    for (const Json& name : elements(at(limits_, "required"))) {
      if (!value.contains(text_of(name))) problems.required(child_path(path, text_of(name)));
    }
    for (const auto& [name, property] : properties_) {
      if (value.contains(name)) property->check(at(value, name), child_path(path, name), problems);
    }
  }

  static void check_junctor(std::string_view junctor, const std::vector<Constraints>& branches,
                            const Json& value, const std::string& path, Problems& problems) {
    const auto passed =
        static_cast<std::size_t>(std::ranges::count_if(branches, [&](const Constraints& branch) {
          Problems found;
          branch.check(value, path, found);
          return found.empty();
        }));
    if ((junctor == "allOf" && passed < branches.size()) || (junctor == "anyOf" && passed == 0) ||
        (junctor == "oneOf" && passed != 1) || (junctor == "not" && passed > 0)) {
      problems.invalid("<nil>", fmt::format("{} in body must satisfy its schema's {}", path, junctor));
    }
  }

  Json limits_;
  std::optional<boost::regex> pattern_;
  std::map<std::string_view, std::vector<Constraints>> branches_;
  std::map<std::string, std::unique_ptr<Constraints>> properties_;
  std::unique_ptr<Constraints> items_;
};

std::shared_ptr<const Constraints> compile_constraints(const Json& source, const std::string& path,
                                                       Problems& problems) {
  const auto present = [&](const char* keyword) { return members(source).contains(keyword); };
  if (std::ranges::none_of(limit_keywords, present) && std::ranges::none_of(junctors, present))
    return nullptr;
  return std::make_shared<const Constraints>(source, path, problems, false);
}

namespace {

std::string identity_in(const Schema& list, const Json& element) {
  if (list.list == Schema::List::set) return to_text(element);
  std::string identity;
  for (const std::string& key : list.keys) identity += to_text(at(element, key)) + ",";
  return identity;
}

void validate_elements(const Json& value, const Json* old, const Schema& schema, const std::string& path,
                       Problems& problems) {
  std::map<std::string, const Json*> old_elements;
  if (old != nullptr && schema.list == Schema::List::map) {
    for (const Json& element : elements(*old)) old_elements[identity_in(schema, element)] = &element;
  }
  std::set<std::string> seen;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const Json* old_element = nullptr;
    if (schema.list != Schema::List::atomic) {
      const std::string identity = identity_in(schema, value[i]);
      if (!seen.insert(identity).second) problems.duplicate(child_path(path, i));
      old_element = old_elements[identity];
    }
    validate_custom(value[i], old_element, *schema.items, child_path(path, i), problems);
  }
}

}  // namespace

void validate_custom(const Json& value, const Json* old, const Schema& schema, const std::string& path,
                     Problems& problems) {
  if ((value.is_null() && schema.nullable) || (old != nullptr && *old == value)) return;
  if (!has_type(value, schema.type)) {
    problems.add("FieldValueTypeInvalid", path,
                 fmt::format("Invalid value: \"{}\": {} in body must be of type {}", value.type_name(), path,
                             type_name(schema.type)));
    return;
  }
  if (schema.constraints) schema.constraints->check(value, path, problems);
  if (schema.type == Schema::Type::array) validate_elements(value, old, schema, path, problems);
  for (const auto& [name, member] : members(value)) {
    const Schema* inner = schema.member(name);
    if (inner == nullptr || inner == &Schema::anything() || (schema.is_resource && name == "metadata"))
      continue;
    const bool had = old != nullptr && members(*old).contains(name);
    validate_custom(member, had ? &at(*old, name) : nullptr, *inner, child_path(path, name), problems);
  }
  if (!schema.is_resource || path.empty()) return;
  for (const char* name : {"apiVersion", "kind"}) {
    if (text_at(value, name).empty()) problems.required(child_path(path, name), "must not be empty");
  }
}

}  // namespace troupe::sim
