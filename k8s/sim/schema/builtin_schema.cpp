// Reads builtin_types.inc. Each line is a struct: `NAME[:atomic] FIELD...`, where a field is
// `name:TYPE:WIRE_TAG[:OPTION]...` and a type is a scalar, a struct's name, `[]TYPE` or `{}TYPE`.
#include <algorithm>
#include <deque>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/sim/schema/defaults.hpp>
#include <troupe/k8s/sim/schema/schema.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

constexpr std::string_view table =
#include "builtin_types.inc"
    ;

class BuiltinSchemas {
 public:
  BuiltinSchemas() {
    using enum Schema::Type;
    for (const auto& [name, type] :
         std::initializer_list<std::pair<std::string_view, Schema::Type>>{{"any", any},
                                                                          {"string", string},
                                                                          {"int32", int32},
                                                                          {"integer", integer},
                                                                          {"boolean", boolean},
                                                                          {"intorstring", int_or_string},
                                                                          {"quantity", quantity},
                                                                          {"time", time},
                                                                          {"microtime", micro_time},
                                                                          {"bytes", bytes}}) {
      named_[name].type = type;
    }
    for (const auto line : split(trim(table), '\n')) add_struct(split(line, ' '));
  }

  const Schema& get(std::string_view name) const {
    const auto found = named_.find(name);
    if (found == named_.end()) throw Error("no built-in type " + std::string(name));
    return found->second;
  }

 private:
  void add_struct(const std::vector<std::string_view>& words) {
    const auto name = words.front().substr(0, words.front().find(':'));
    Schema& schema = named_[name];
    schema.type = Schema::Type::object;
    schema.atomic = words.front().ends_with(":atomic");
    schema.set_defaults = defaulter_for(name);
    for (std::size_t i = 1; i < words.size(); ++i) {
      const auto parts = split(words[i], ':');
      Schema& type = resolve(parts[1]);
      Field& field = schema.fields[std::string(parts[0])];
      field.schema = &type;
      field.wire_tag = parts[2];
      for (std::size_t option = 3; option < parts.size(); ++option) set_option(parts[option], field, type);
    }
  }

  // Each list and map has a Schema of its own, since how it merges belongs to the field.
  Schema& resolve(std::string_view type) {
    if (!type.starts_with("[]") && !type.starts_with("{}")) return named_[type];
    Schema& container = containers_.emplace_back();
    container.type = type.front() == '[' ? Schema::Type::array : Schema::Type::object;
    container.items = &resolve(type.substr(2));
    return container;
  }

  static void set_option(std::string_view option, Field& field, Schema& type) {
    const auto value = option.substr(option.find('=') + 1);
    if (option == "optional") field.presence = Field::Presence::unless_null;
    if (option == "null") field.presence = Field::Presence::null_if_absent;
    if (option == "always") field.presence = Field::Presence::zero_if_absent;
    if (option.starts_with("default=")) field.default_value = std::make_shared<const Json>(value);
    if (option == "atomic") type.atomic = true;
    if (option == "set") type.list = Schema::List::set;
    if (option.starts_with("keys=")) {
      type.list = Schema::List::map;
      for (const auto key : split(value, ',')) type.keys.emplace_back(key);
      std::ranges::sort(type.keys);
    }
    if (option.starts_with("merge=")) {
      type.strategic_merge = true;
      type.merge_key = value;
    }
  }

  std::map<std::string_view, Schema> named_;
  std::deque<Schema> containers_;
};

}  // namespace

const Schema& builtin_schema(std::string_view name) {
  static const BuiltinSchemas schemas;
  return schemas.get(name);
}

const Schema& Schema::anything() {
  static const Schema schema;
  return schema;
}

const Schema* Schema::member(std::string_view name) const {
  if (const auto found = fields.find(name); found != fields.end()) return found->second.schema;
  if (items != nullptr) return items;
  return type == Type::any || keeps_unknown ? &anything() : nullptr;
}

}  // namespace troupe::sim
