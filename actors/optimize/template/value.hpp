#pragma once

// The values of a running template. They stand for the Go values that the original handed to text/template.

#include <optional>
#include <variant>
#include <vector>

#include <troupe/actors/optimize/template/budget.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe::optimize::tmpl {

struct Nil {
  bool is_null = false;  ///< A field of a null is an error, and a field of an absent key is absent.
};

struct Integer {
  std::int64_t value = 0;
  std::string_view type = "int";  ///< Go's, which only messages show.
};

/// A JSON object, and the Go type that it plays. An array passes its shape on to its elements.
struct Tree {
  enum class Shape : std::uint8_t {
    map,           ///< Plain JSON.
    assignments,   ///< A map whose integers are int32.
    strings,       ///< A map where `index` gives "" for an absent key.
    quantities,    ///< A container's requests or limits.
    record,        ///< A struct: capitalised fields, and those of `metadata` promoted.
    fetched,       ///< Has the JSON under `.Object`.
    fetched_list,  ///< Has the JSON, an array, under `.Items`.
  };
  JsonView json;
  Shape shape = Shape::map;

  bool is_list() const { return json.is_array() && shape != Shape::fetched_list; }
  bool is_map() const { return json.is_object() && shape < Shape::record; }
};

/// What `.` is at first.
struct Scope {
  JsonView trial;
  std::string assignments;               ///< A JSON object.
  std::optional<TemplateTarget> target;  ///< Only for a metric.

  Time time(std::string_view status_field) const;
  /// The trial's run time as PromQL writes it: "300s".
  std::string range() const;
};

using Value = std::variant<Nil, bool, Integer, double, std::string, Time, Quantity, Tree, const Scope*>;

struct Entry {
  Value key;
  Value value;
};

std::string_view type_name(const Value& value);
/// What `if` asks.
bool is_true(const Value& value);
/// `receiver.name`: a key, a field or a method without arguments. Throws Error.
Value field(const Value& receiver, std::string_view name, Budget& budget);
/// `index collection key`. Throws Error.
Value item(const Value& collection, const Value& key, Budget& budget);
/// Of a list, or of a map by ascending key.
std::vector<Entry> entries(const Tree& tree, Budget& budget);
/// Zero if absent.
Quantity quantity_of(JsonView json);

}  // namespace troupe::optimize::tmpl
