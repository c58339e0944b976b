#include <cmath>
#include <limits>
#include <set>

#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/objects/quantity.hpp>
#include <troupe/k8s/sim/schema/decode.hpp>
#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

using Type = Schema::Type;
using Presence = Field::Presence;

// Leaves room below max_json_depth for managedFields, and for the list or event around the object.
constexpr std::size_t max_depth = 200;

// Where a walk is. It lives on the stack and becomes text only for a message.
struct Place {
  const Place* parent = nullptr;
  std::string_view name;
  std::size_t index = std::string::npos;
  std::size_t depth = parent == nullptr ? 0 : parent->depth + 1;

  std::string str() const {
    if (parent == nullptr) return {};
    return index == std::string::npos ? child_path(parent->str(), name) : child_path(parent->str(), index);
  }
};

void warn(FieldWarnings& warnings, const char* what, const Place& place) {
  constexpr std::size_t max_warnings = 100;
  if (warnings.size() < max_warnings) warnings.push_back(what + (" field \"" + place.str() + "\""));
}

bool is_zero(const Json& value) {
  if (value.is_string()) return text_of(value).empty();
  if (value.is_boolean()) return !is_true(value);
  if (value.is_number()) return value.get<double>() == 0;
  return value.empty();
}

template <class Integer>
bool fits(const Json& value) {
  if (value.is_number_unsigned()) return std::in_range<Integer>(value.get<std::uint64_t>());
  return value.is_number_integer() && std::in_range<Integer>(value.get<std::int64_t>());
}

// False, or throws Error, if the value is not of the type.
bool respell_scalar(Json& value, Type type) {
  switch (type) {
    case Type::string: return value.is_string();
    case Type::boolean: return value.is_boolean();
    case Type::int32: return fits<std::int32_t>(value);
    case Type::integer: return fits<std::int64_t>(value);
    case Type::int_or_string: return value.is_string() || fits<std::int32_t>(value);
    case Type::quantity:
      value = Quantity::parse(value.is_number() ? to_text(value) : trim(text_of(value))).str();
      return true;
    case Type::time:
      value = format_time(std::chrono::floor<std::chrono::seconds>(parse_time(text_of(value))));
      return true;
    case Type::micro_time: {
      const std::string text = text_of(value);
      value = format_micro_time(parse_time(text));
      return text.find('.') == 19 && text.find_first_not_of("0123456789", 20) == 26;
    }
    case Type::bytes:
      if (!value.is_string()) return false;
      value = base64_encode(base64_decode(text_of(value)));
      return true;
    default: return true;
  }
}

class BuiltinDecoder {
 public:
  explicit BuiltinDecoder(FieldWarnings& warnings) : warnings_(warnings) {}

  void decode(Json& value, const Schema& schema, const Place& place) {
    if (value.is_null()) value = zero_value(schema);
    if (value.is_null()) return;
    if (schema.type == Type::array) {
      require(value.is_array(), "an array", place);
      for (std::size_t i = 0; i < value.size(); ++i) decode(value[i], *schema.items, {&place, {}, i});
    } else if (schema.type == Type::object) {
      require(value.is_object(), "an object", place);
      decode_object(value, schema, place);
    } else {
      decode_scalar(value, schema.type, place);
    }
  }

 private:
  // The message never quotes the value, which may be a Secret's.
  static void require(bool holds, std::string_view what, const Place& place) {
    if (!holds)
      throw bad_request("cannot unmarshal field \"" + place.str() + "\": it must be " + std::string(what));
  }

  static void decode_scalar(Json& value, Type type, const Place& place) {
    static const std::map<Type, std::string_view> names{
        {Type::any, "a value"},
        {Type::string, "a string"},
        {Type::boolean, "a boolean"},
        {Type::int32, "a 32-bit integer"},
        {Type::integer, "a 64-bit integer"},
        {Type::int_or_string, "a 32-bit integer or a string"},
        {Type::quantity, "a quantity"},
        {Type::time, "an RFC 3339 time"},
        {Type::micro_time, "an RFC 3339 time with six fraction digits"},
        {Type::bytes, "base64"}};
    bool valid = false;
    try {
      valid = respell_scalar(value, type);
    } catch (const Error&) {
      valid = false;
    }
    if (!valid) require(false, names.at(type), place);
  }

  void decode_object(Json& value, const Schema& schema, const Place& place) {
    auto& object = value.get_ref<Json::object_t&>();
    for (auto member = object.begin(); member != object.end();) {
      const bool keep = decode_member(member->first, member->second, schema, {&place, member->first});
      member = keep ? std::next(member) : object.erase(member);
    }
    for (const auto& [name, field] : schema.fields) {
      if (field.default_value && is_zero(at(value, name))) object[name] = *field.default_value;
      if (field.presence == Presence::null_if_absent) object.try_emplace(name);
      if (field.presence == Presence::zero_if_absent && !object.contains(name)) {
        decode(object[name], *field.schema, {&place, name});
      }
    }
    if (schema.set_defaults != nullptr) schema.set_defaults(value);
  }

  bool decode_member(const std::string& name, Json& value, const Schema& parent, const Place& place) {
    if (parent.items != nullptr) {
      decode(value, *parent.items, place);
      return true;
    }
    const auto field = parent.fields.find(name);
    if (field == parent.fields.end()) {
      warn(warnings_, "unknown", place);
      return false;
    }
    if (value.is_null()) return false;
    decode(value, *field->second.schema, place);
    if (field->second.presence == Presence::unless_empty) return !is_zero(value);
    // Storage cannot tell an empty list from none.
    return !(value.is_array() && value.empty());
  }

  FieldWarnings& warnings_;
};

class CustomDecoder {
 public:
  CustomDecoder(Nulls nulls, FieldWarnings& warnings) : nulls_(nulls), warnings_(warnings) {}

  void decode(Json& value, const Schema& schema, const Place& place) {
    if (place.depth > max_depth)
      throw not_modelled("objects nested over " + std::to_string(max_depth) + " deep");
    if (value.is_number_float()) {
      // Go writes 2.0 as 2.
      const auto number = value.get<double>();
      if (number == std::trunc(number) && std::abs(number) < 9e15) value = static_cast<std::int64_t>(number);
    } else if (value.is_array()) {
      const Schema& items = schema.type == Type::array ? *schema.items : Schema::anything();
      for (std::size_t i = 0; i < value.size(); ++i) decode(value[i], items, {&place, {}, i});
    } else if (value.is_object() && schema.type != Type::array) {
      decode_object(value.get_ref<Json::object_t&>(), schema, place);
    }
  }

 private:
  void decode_object(Json::object_t& object, const Schema& schema, const Place& place) {
    for (auto member = object.begin(); member != object.end();) {
      const bool keep = decode_member(member->second, schema, {&place, member->first});
      member = keep ? std::next(member) : object.erase(member);
    }
    for (const auto& [name, field] : schema.fields) {
      if (!field.default_value) continue;
      const auto [member, was_absent] = object.try_emplace(name);
      if (!was_absent && (!member->second.is_null() || field.schema->nullable)) continue;
      FieldWarnings not_the_clients;
      CustomDecoder(Nulls::drop, not_the_clients)
          .decode(member->second = *field.default_value, *field.schema, place);
    }
  }

  bool decode_member(Json& value, const Schema& parent, const Place& place) {
    const Schema* schema = parent.member(place.name);
    if (schema == nullptr) {
      warn(warnings_, "unknown", place);
      return false;
    }
    if (value.is_null()) return nulls_ == Nulls::keep || schema->nullable || schema == &Schema::anything();
    if (parent.is_resource && place.name == "metadata") {
      BuiltinDecoder(warnings_).decode(value, *schema, place);
    } else {
      decode(value, *schema, place);
    }
    return true;
  }

  Nulls nulls_;
  FieldWarnings& warnings_;
};

void find_duplicates_at(JsonView value, const Place& place, FieldWarnings& warnings) {
  std::set<std::string_view> seen;
  for (const auto& [name, member] : value.members()) {
    const Place inner{&place, name.raw_string()};
    if (!seen.insert(inner.name).second) warn(warnings, "duplicate", inner);
    if (member.is_object() || member.is_array()) find_duplicates_at(member, inner, warnings);
  }
  std::size_t index = 0;
  for (const JsonView element : value.elements())
    find_duplicates_at(element, {&place, {}, index++}, warnings);
}

}  // namespace

Json zero_value(const Schema& schema) {
  switch (schema.type) {
    case Type::string:
    case Type::bytes: return "";
    case Type::quantity: return "0";
    case Type::boolean: return false;
    case Type::int32:
    case Type::integer:
    case Type::int_or_string: return 0;
    case Type::object: break;
    default: return nullptr;
  }
  if (schema.items != nullptr) return nullptr;
  Json object = Json::object();
  for (const auto& [name, field] : schema.fields) {
    if (field.presence == Presence::null_if_absent) object[name] = nullptr;
    if (field.presence == Presence::zero_if_absent) object[name] = zero_value(*field.schema);
  }
  return object;
}

void decode_builtin(Json& value, const Schema& schema, FieldWarnings& warnings) {
  BuiltinDecoder(warnings).decode(value, schema, {});
}

void decode_custom(Json& value, const Schema& schema, Nulls nulls, FieldWarnings& warnings) {
  CustomDecoder(nulls, warnings).decode(value, schema, {});
}

void find_duplicate_fields(JsonView value, FieldWarnings& warnings) {
  find_duplicates_at(value, {}, warnings);
}

}  // namespace troupe::sim
