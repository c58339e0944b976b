#include <set>

#include <troupe/base/error.hpp>
#include <troupe/k8s/sim/fields/structured_merge.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

using Type = Schema::Type;

bool is_granular_object(const Json& value, const Schema& schema) {
  return value.is_object() && !schema.atomic && (schema.type == Type::object || schema.type == Type::any);
}

bool is_granular_list(const Json& value, const Schema& schema) {
  return value.is_array() && schema.list != Schema::List::atomic;
}

bool is_granular(const Json& value, const Schema& schema) {
  return is_granular_object(value, schema) || is_granular_list(value, schema);
}

Json key_of(const Json& item, const Schema& list) {
  Json key = Json::object();
  for (const std::string& name : list.keys) {
    const auto field = list.items->fields.find(name);
    if (members(item).contains(name)) {
      key[name] = at(item, name);
    } else if (field != list.items->fields.end() && field->second.default_value) {
      key[name] = *field->second.default_value;
    }
  }
  return key;
}

std::string step_of(const Json& item, const Schema& list) {
  return list.list == Schema::List::set ? "v:" + to_text(item) : "k:" + to_text(key_of(item, list));
}

// A member of a granular object, or an item of a granular list.
struct Part {
  std::string step;
  const Json* value;
  const Schema* schema;
};

std::vector<Part> parts_of(const Json& value, const Schema& schema) {
  std::vector<Part> parts;
  if (is_granular_object(value, schema)) {
    for (const auto& [name, member] : members(value)) {
      parts.emplace_back("f:" + name, &member, &schema.member_or_anything(name));
    }
  } else if (is_granular_list(value, schema)) {
    for (const Json& item : value) parts.emplace_back(step_of(item, schema), &item, schema.items);
  }
  return parts;
}

using PartIndex = std::map<std::string_view, const Part*>;

PartIndex index_of(const std::vector<Part>& parts) {
  PartIndex index;
  for (const Part& part : parts) index.emplace(part.step, &part);
  return index;
}

bool is_declared(const Schema& parent, std::string_view step) {
  return step.starts_with("f:") && parent.fields.contains(step.substr(2));
}

bool has_shape(const Json& value, Type type) {
  switch (type) {
    case Type::any: return true;
    case Type::object: return value.is_object();
    case Type::array: return value.is_array();
    case Type::boolean: return value.is_boolean();
    case Type::int32:
    case Type::integer:
    case Type::number: return value.is_number();
    case Type::string:
    case Type::bytes: return value.is_string();
    default: return value.is_primitive();
  }
}

void check_intent_at(const Json& value, const Schema& schema, const std::string& path) {
  if (value.is_null() || &schema == &Schema::anything()) return;
  if (!has_shape(value, schema.type)) throw Error(path + ": unexpected " + value.type_name());
  for (const auto& [name, member] : members(value)) {
    const Schema* inner = schema.member(name);
    const std::string inner_path = path + "." + name;
    if (inner == nullptr) throw Error(inner_path + ": field not declared in schema");
    check_intent_at(member, *inner, inner_path);
  }
  if (schema.type != Type::array) return;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < value.size(); ++i) {
    check_intent_at(value[i], *schema.items, child_path(path, i));
    if (schema.list == Schema::List::map && key_of(value[i], schema).empty()) {
      throw Error(child_path(path, i) +
                  ": associative list with keys has an element that omits all key fields");
    }
    if (schema.list != Schema::List::atomic && !seen.insert(step_of(value[i], schema)).second) {
      throw Error(child_path(path, i) + ": duplicate entries for one key");
    }
  }
}

// Every path in the value, containers too.
FieldSet everything_in(const Json& value, const Schema& schema) {
  FieldSet set{.member = true};
  for (Part& part : parts_of(value, schema))
    set.put(std::move(part.step), everything_in(*part.value, *part.schema));
  return set;
}

// The intent's items keep its order; the others stay where they were among them.
Json merge_items(const Json& live, const Json& intent, const Schema& schema) {
  const auto old_items = parts_of(live, schema);
  const auto new_items = parts_of(intent, schema);
  const PartIndex old_index = index_of(old_items);
  const PartIndex new_index = index_of(new_items);
  std::vector<std::string_view> shared;
  for (const Part& item : new_items) {
    if (old_index.contains(item.step)) shared.push_back(item.step);
  }
  Json merged = Json::array();
  auto next_shared = shared.begin();
  auto old_item = old_items.begin();
  const auto take_old_items_before = [&](const std::string_view* stop) {
    for (; old_item != old_items.end() && (stop == nullptr || old_item->step != *stop); ++old_item) {
      if (!new_index.contains(old_item->step)) merged.push_back(*old_item->value);
    }
  };
  for (const Part& item : new_items) {
    take_old_items_before(next_shared == shared.end() ? nullptr : &*next_shared);
    const auto old = old_index.find(item.step);
    if (old == old_index.end()) {
      merged.push_back(*item.value);
      continue;
    }
    merged.push_back(merge(*old->second->value, *item.value, *schema.items));
    ++next_shared;
  }
  take_old_items_before(nullptr);
  return merged;
}

}  // namespace

void check_intent(const Json& intent, const Schema& schema) { check_intent_at(intent, schema, ""); }

FieldSet fields_of(const Json& value, const Schema& schema) {
  FieldSet set{.member = !is_granular(value, schema) || (value.is_object() && value.empty())};
  for (Part& part : parts_of(value, schema)) {
    FieldSet child = fields_of(*part.value, *part.schema);
    child.member = child.member || !is_declared(schema, part.step);
    set.put(std::move(part.step), std::move(child));
  }
  return set;
}

FieldSet with_enclosing_fields(FieldSet set, const Schema& schema) {
  for (auto& [step, child] : set.children) {
    const bool is_item = !step.starts_with("f:");
    if (child.children.empty() || (is_item && schema.items == nullptr)) continue;
    child = with_enclosing_fields(std::move(child),
                                  is_item ? *schema.items : schema.member_or_anything(step.substr(2)));
    child.member = child.member || is_declared(schema, step);
  }
  return set;
}

Difference compare(const Json& before, const Json& after, const Schema& schema) {
  Difference difference;
  if (before == after) return difference;
  const auto old_parts = parts_of(before, schema);
  const auto new_parts = parts_of(after, schema);
  const bool same_shape = before.type() == after.type() || before.is_null() || after.is_null();
  difference.changed.member = !same_shape || (old_parts.empty() && new_parts.empty());
  PartIndex unmatched = index_of(old_parts);
  for (const auto& [step, part] : index_of(new_parts)) {
    const auto old = unmatched.extract(step);
    if (!old) {
      difference.changed.put(part->step, everything_in(*part->value, *part->schema));
      continue;
    }
    Difference inner = compare(*old.mapped()->value, *part->value, *part->schema);
    difference.changed.put(part->step, std::move(inner.changed));
    difference.removed.put(part->step, std::move(inner.removed));
  }
  for (const auto& [step, part] : unmatched)
    difference.removed.put(part->step, everything_in(*part->value, *part->schema));
  return difference;
}

Json merge(const Json& live, const Json& intent, const Schema& schema) {
  if (!is_granular(live, schema) || live.empty()) return intent;
  if (intent.is_null() && schema.type != Type::any) return live;
  if (intent.type() != live.type()) return intent;
  if (live.is_array()) return merge_items(live, intent, schema);
  Json merged = Json::object();
  for (const auto& [name, member] : members(intent))
    merged[name] = merge(at(live, name), member, schema.member_or_anything(name));
  for (const auto& [name, member] : members(live)) {
    if (!intent.contains(name)) merged[name] = member;
  }
  return merged;
}

Json without(const Json& value, const FieldSet& fields, const Schema& schema) {
  if (!is_granular(value, schema)) return value;
  Json kept;
  for (const Part& part : parts_of(value, schema)) {
    const auto found = fields.children.find(part.step);
    if (found != fields.children.end() && found->second.member) continue;
    Json inner =
        found == fields.children.end() ? *part.value : without(*part.value, found->second, *part.schema);
    if (value.is_array()) {
      kept.push_back(std::move(inner));
    } else {
      kept[part.step.substr(2)] = std::move(inner);
    }
  }
  return kept;
}

}  // namespace troupe::sim
