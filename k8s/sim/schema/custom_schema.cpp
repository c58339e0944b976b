#include <algorithm>
#include <deque>
#include <mutex>

#include <troupe/k8s/sim/schema/constraints.hpp>
#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/schema.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

class Compiler {
 public:
  Compiler(std::deque<Schema>& nodes, Problems& problems) : nodes_(nodes), problems_(problems) {}

  Schema& compile(const Json& source, const std::string& path) {
    if (!at(source, "x-kubernetes-validations").empty()) {
      throw not_modelled("CEL rules (x-kubernetes-validations), which stand at " + path);
    }
    Schema& schema = nodes_.emplace_back();
    schema.nullable = is_true(at(source, "nullable"));
    schema.keeps_unknown = is_true(at(source, "x-kubernetes-preserve-unknown-fields"));
    schema.atomic = text_at(source, "x-kubernetes-map-type") == "atomic";
    schema.type = type_of(source, schema.keeps_unknown, path);
    schema.constraints = compile_constraints(source, path, problems_);
    if (schema.type == Schema::Type::array) {
      compile_items(source, path, schema);
    } else {
      compile_members(source, path, schema);
    }
    if (is_true(at(source, "x-kubernetes-embedded-resource"))) make_resource(schema);
    return schema;
  }

  static void make_resource(Schema& schema) {
    schema.is_resource = true;
    schema.fields["apiVersion"].schema = &builtin_schema("string");
    schema.fields["kind"].schema = &builtin_schema("string");
    schema.fields["metadata"].schema = &builtin_schema("meta/v1.ObjectMeta");
  }

 private:
  Schema::Type type_of(const Json& source, bool keeps_unknown, const std::string& path) {
    using enum Schema::Type;
    static const std::map<std::string, Schema::Type> types{{"object", object}, {"array", array},
                                                           {"string", string}, {"integer", integer},
                                                           {"number", number}, {"boolean", boolean}};
    if (is_true(at(source, "x-kubernetes-int-or-string"))) return int_or_string;
    const std::string& name = text_at(source, "type");
    if (const auto found = types.find(name); found != types.end()) return found->second;
    if (!name.empty()) {
      problems_.unsupported(path + ".type", "array, boolean, integer, number, object, string");
    } else if (!keeps_unknown) {
      problems_.required(path + ".type", "must not be empty for specified fields");
    }
    return any;
  }

  void compile_items(const Json& source, const std::string& path, Schema& schema) {
    schema.items = &Schema::anything();
    if (!at(source, "items").is_object()) {
      problems_.required(path + ".items", "must be specified");
      return;
    }
    Schema& items = compile(at(source, "items"), path + ".items");
    items.keeps_unknown = items.keeps_unknown || schema.keeps_unknown;
    schema.items = &items;
    const std::string& list = text_at(source, "x-kubernetes-list-type");
    if (list == "set") schema.list = Schema::List::set;
    if (list != "map") return;
    schema.list = Schema::List::map;
    for (const Json& key : elements(at(source, "x-kubernetes-list-map-keys"))) {
      schema.keys.push_back(text_of(key));
      const auto field = items.fields.find(text_of(key));
      if (field == items.fields.end()) {
        problems_.invalid(path + ".x-kubernetes-list-map-keys",
                          "entries must all be names of item properties");
      } else if (!field->second.default_value && !contains(at(source, "items", "required"), field->first)) {
        problems_.required(path + ".items.properties[" + field->first + "].default",
                           "a key of a map list must have a default or be a required property");
      }
    }
    if (schema.keys.empty()) problems_.required(path + ".x-kubernetes-list-map-keys");
    std::ranges::sort(schema.keys);
  }

  void compile_members(const Json& source, const std::string& path, Schema& schema) {
    for (const auto& [name, property] : members(at(source, "properties"))) {
      Field& field = schema.fields[name];
      field.schema = &compile(property, path + ".properties[" + name + "]");
      if (!at(property, "default").is_null()) {
        field.default_value = std::make_shared<const Json>(at(property, "default"));
      }
    }
    const Json& others = at(source, "additionalProperties");
    if (is_true(others)) schema.items = &Schema::anything();
    if (!others.is_object()) return;
    if (!schema.fields.empty()) {
      problems_.forbidden(path + ".additionalProperties",
                          "additionalProperties and properties are mutual exclusive");
    }
    schema.items = &compile(others, path + ".additionalProperties");
  }

  std::deque<Schema>& nodes_;
  Problems& problems_;
};

std::shared_ptr<const Schema> compile_root(std::string_view text, const std::string& name,
                                           const std::string& path) {
  const auto nodes = std::make_shared<std::deque<Schema>>();
  Problems problems;
  Schema& root = Compiler(*nodes, problems).compile(parse_json(text), path);
  if (problems.empty() && root.type != Schema::Type::object && root.type != Schema::Type::any) {
    problems.invalid(path + ".type", "must be object at the root");
  }
  problems.throw_if_any({"apiextensions.k8s.io", "CustomResourceDefinition", name});
  Compiler::make_resource(root);
  return {nodes, &root};
}

}  // namespace

std::shared_ptr<const Schema> custom_schema(std::string_view text, const std::string& name,
                                            const std::string& path) {
  // Entries outlast their servers, since a test makes new ones for each seed.
  constexpr std::size_t max_cached_bytes = std::size_t{8} << 20U;
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Schema>, std::less<>> cache;
  static std::size_t cached_bytes = 0;

  const std::scoped_lock lock(mutex);
  if (const auto found = cache.find(text); found != cache.end()) return found->second;
  auto schema = compile_root(text, name, path);
  if (cached_bytes > max_cached_bytes) {
    cache.clear();
    cached_bytes = 0;
  }
  cached_bytes += text.size();
  cache.emplace(text, schema);
  return schema;
}

}  // namespace troupe::sim
