#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/value.hpp>
#include <troupe/base/text.hpp>

namespace troupe::optimize::tmpl {
namespace {

using Shape = Tree::Shape;

constexpr Time zero_time = std::chrono::sys_days(std::chrono::year(1) / 1 / 1);

Time time_of(JsonView json) {
  return json ? std::chrono::floor<std::chrono::seconds>(parse_time(json.string())) : zero_time;
}

/// A member or an element of a tree of that shape.
Value child(JsonView json, Shape shape) {
  if (!json) return Nil{.is_null = json.type() == JsonView::Type::null};
  if (json.is_object() || json.is_array()) return Tree{json, shape};
  if (shape == Shape::quantities) return quantity_of(json);
  if (json.is_string()) return json.string();
  if (const auto flag = json.boolean()) return *flag;
  const bool whole = json.text().find_first_of(".eE") == std::string_view::npos;
  if (whole && json.integer()) return Integer{*json.integer(), shape == Shape::map ? "int64" : "int32"};
  return json.number().value_or(0);
}

bool is_among(std::string_view names, std::string_view name) {
  return std::ranges::count(split(names, ' '), name) > 0;
}

/// Go has a zero value where JSON leaves a field out. Other absent fields are taken for typing mistakes.
std::optional<Value> zero_of_field(std::string_view name) {
  if (is_among("Name GenerateName Namespace UID ResourceVersion Kind APIVersion Phase Value Error Reason "
               "Message Image HelmChart HelmChartVersion HelmRepository SetupServiceAccountName "
               "SetupDefaultClusterRole",
               name)) {
    return std::string();
  }
  if (is_among("Generation InitialDelaySeconds PeriodSeconds FailureThreshold AttemptsRemaining", name)) {
    return Integer{0, "int32"};
  }
  if (is_among("SkipCreate SkipDelete", name)) return false;
  if (is_among("Finalizers OwnerReferences Assignments Values Conditions ReadinessGates ReadinessChecks "
               "PatchOperations SetupTasks SetupVolumes Containers InitContainers Env Args Command",
               name)) {
    return Tree{JsonView("[]"), Shape::record};
  }
  if (is_among("Spec Status Resources", name)) return Tree{JsonView("{}"), Shape::record};
  if (is_among("ExperimentRef Selector JobTemplate StartTimeOffset ApproximateRuntime DeletionTimestamp "
               "TTLSecondsAfterFinished TTLSecondsAfterFailure StartTime CompletionTime",
               name)) {
    return Nil{.is_null = true};
  }
  return std::nullopt;
}

JsonView or_empty(JsonView object) { return object ? object : JsonView("{}"); }

JsonView member_ignoring_case(JsonView object, std::string_view name, Budget& budget) {
  budget.spend_bytes(object.text().size());
  for (const auto& member : object.members()) {
    if (equal_ignoring_case(member.name.raw_string(), name)) return member.value;
  }
  return {};
}

std::optional<Value> record_field(JsonView record, std::string_view name, Budget& budget) {
  if (name.front() < 'A' || name.front() > 'Z' || name == "Metadata") return std::nullopt;
  if (name == "ObjectMeta") return Tree{or_empty(budget.look_up(record, "metadata")), Shape::record};
  auto json = member_ignoring_case(record, name, budget);
  if (!json) json = member_ignoring_case(record["metadata"], name, budget);
  if (is_among("Labels Annotations MatchLabels NodeSelector", name))
    return Tree{or_empty(json), Shape::strings};
  if (name == "Requests" || name == "Limits") return Tree{or_empty(json), Shape::quantities};
  if (!json) return zero_of_field(name);
  if (name.ends_with("Time") || name.ends_with("Timestamp")) return time_of(json);
  return child(json, Shape::record);
}

std::optional<Value> fetched_field(JsonView object, std::string_view name, Budget& budget) {
  if (name == "Object" || name == "UnstructuredContent") return Tree{object};
  if (name == "GetKind") return budget.look_up(object, "kind").string();
  if (!name.starts_with("Get")) return std::nullopt;
  return record_field(or_empty(budget.look_up(object, "metadata")), name == "Get" ? "-" : name.substr(3),
                      budget);
}

std::optional<Value> tree_field(const Tree& tree, std::string_view name, Budget& budget) {
  if (tree.is_list()) return std::nullopt;
  if (tree.is_map()) return child(budget.look_up(tree.json, name), tree.shape);
  if (tree.shape == Shape::record) return record_field(tree.json, name, budget);
  if (tree.shape == Shape::fetched) return fetched_field(tree.json, name, budget);
  if (name == "Items") return Tree{tree.json, Shape::fetched};
  return std::nullopt;
}

Value target_of(const Scope& scope, Budget& budget) {
  const auto json = scope.target->json;
  switch (scope.target->form) {
    case TemplateTarget::Form::none: return Nil{.is_null = true};
    case TemplateTarget::Form::trial: return Tree{scope.trial, Shape::record};
    case TemplateTarget::Form::object: return Tree{or_empty(json), Shape::fetched};
    case TemplateTarget::Form::list: break;
  }
  const auto items = json.is_array() ? json : budget.look_up(json, "items");
  return Tree{items.is_array() ? items : JsonView("[]"), Shape::fetched_list};
}

std::optional<Value> scope_field(const Scope& scope, std::string_view name, Budget& budget) {
  if (name == "Values") return Tree{JsonView(scope.assignments), Shape::assignments};
  if (name == "Trial") {
    return Tree{scope.target ? scope.trial : or_empty(budget.look_up(scope.trial, "metadata")),
                Shape::record};
  }
  if (!scope.target) return std::nullopt;
  if (name == "Target" || name == "Pods") return target_of(scope, budget);
  budget.spend_bytes(scope.trial.text().size());
  if (name == "StartTime") return scope.time("startTime");
  if (name == "CompletionTime") return scope.time("completionTime");
  if (name == "Range") return scope.range();
  return std::nullopt;
}

std::optional<Value> time_method(Time time, std::string_view name) {
  const auto seconds = time.time_since_epoch().count();
  if (name == "Time" || name == "UTC") return time;
  if (name == "IsZero") return time == zero_time;
  if (name == "Unix") return Integer{seconds, "int64"};
  if (name == "UnixMilli") return Integer{seconds * 1000, "int64"};
  return std::nullopt;
}

std::optional<Value> quantity_method(const Quantity& quantity, std::string_view name) {
  if (name == "Value") return Integer{quantity.value(), "int64"};
  if (name == "MilliValue") return Integer{quantity.milli_value(), "int64"};
  if (name == "String") return quantity.str();
  if (name == "IsZero") return quantity == Quantity();
  return std::nullopt;
}

Value list_item(const Tree& list, std::int64_t position, Budget& budget) {
  std::int64_t at = 0;
  for (const auto element : list.json.elements()) {
    budget.spend_bytes(element.text().size());
    if (at++ == position) return child(element, list.shape);
  }
  throw Error(fmt::format("index out of range: {}", position));
}

}  // namespace

Time Scope::time(std::string_view status_field) const { return time_of(trial["status"][status_field]); }

std::string Scope::range() const {
  return fmt::format("{}s", std::max<std::int64_t>(0, (time("completionTime") - time("startTime")).count()));
}

Quantity quantity_of(JsonView json) {
  if (!json) return {};
  return Quantity::parse(json.is_string() ? json.raw_string() : json.text());
}

std::string_view type_name(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) return integer->type;
  if (const auto* tree = std::get_if<Tree>(&value))
    return tree->is_list() ? "list" : tree->is_map() ? "map" : "struct";
  constexpr std::array<std::string_view, std::variant_size_v<Value>> names{
      "<nil>", "bool", "", "float64", "string", "time.Time", "resource.Quantity", "", "struct"};
  return names[value.index()];
}

bool is_true(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* integer = std::get_if<Integer>(&value)) return integer->value != 0;
  if (const auto* real = std::get_if<double>(&value)) return *real != 0;
  if (const auto* text = std::get_if<std::string>(&value)) return !text->empty();
  if (const auto* tree = std::get_if<Tree>(&value)) {
    return !(tree->is_list() || tree->is_map()) || !tree->json.empty();
  }
  return !std::holds_alternative<Nil>(value);
}

Value field(const Value& receiver, std::string_view name, Budget& budget) {
  budget.spend_bytes(name.size());
  std::optional<Value> found;
  if (const auto* nil = std::get_if<Nil>(&receiver); nil != nullptr && !nil->is_null) return Nil{};
  if (const auto* tree = std::get_if<Tree>(&receiver)) found = tree_field(*tree, name, budget);
  if (const auto* scope = std::get_if<const Scope*>(&receiver)) found = scope_field(**scope, name, budget);
  if (const auto* time = std::get_if<Time>(&receiver)) found = time_method(*time, name);
  if (const auto* quantity = std::get_if<Quantity>(&receiver)) found = quantity_method(*quantity, name);
  if (!found)
    throw Error(fmt::format("can't evaluate field {} in {}", truncate_utf8(name, 100), type_name(receiver)));
  return std::move(*found);
}

Value item(const Value& collection, const Value& key, Budget& budget) {
  const auto* tree = std::get_if<Tree>(&collection);
  const auto* text = std::get_if<std::string>(&collection);
  const auto* name = std::get_if<std::string>(&key);
  const auto* position = std::get_if<Integer>(&key);
  if (tree != nullptr && tree->is_map() && name != nullptr) {
    const auto json = budget.look_up(tree->json, *name);
    return !json && tree->shape == Shape::strings ? std::string() : child(json, tree->shape);
  }
  if (tree != nullptr && tree->is_list() && position != nullptr)
    return list_item(*tree, position->value, budget);
  if (text != nullptr && position != nullptr) {
    if (position->value < 0 || position->value >= std::ssize(*text)) {
      throw Error(fmt::format("index out of range: {}", position->value));
    }
    return Integer{static_cast<unsigned char>((*text)[position->value]), "uint8"};
  }
  throw Error(fmt::format("can't index {} with {}", type_name(collection), type_name(key)));
}

std::vector<Entry> entries(const Tree& tree, Budget& budget) {
  std::vector<Entry> result;
  for (const auto element : tree.json.elements()) {
    budget.spend_bytes(element.text().size());
    result.push_back({Integer{std::ssize(result)}, child(element, tree.shape)});
  }
  std::map<std::string, JsonView> members;
  for (const auto& [name, value] : tree.json.members()) {
    budget.spend_bytes(name.text().size() + value.text().size());
    members[name.string()] = value;
  }
  for (const auto& [name, value] : members) result.push_back({name, child(value, tree.shape)});
  return result;
}

}  // namespace troupe::optimize::tmpl
