#pragma once

// What a struct can say about itself in `static void schema(Schema<T>&)`. Include codec.hpp to use it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/k8s/objects/layout.hpp>

namespace troupe {

template <class T>
std::string encode(const T& value);

namespace detail {
template <class T>
struct WithoutOptional {
  using type = T;
};
template <class T>
struct WithoutOptional<std::optional<T>> {
  using type = T;
};

template <class List>
struct ItemOf : WithoutOptional<typename List::value_type> {};
template <class Map>
  requires requires { typename Map::mapped_type; }
struct ItemOf<Map> : WithoutOptional<typename Map::mapped_type> {};
}  // namespace detail

/// Rules for one value; each call returns the same rules, so calls chain. The API server enforces them:
/// decode() checks types alone, and fills in no defaults.
template <class Value>
class Rules {
 public:
  explicit Rules(detail::Declared& declared) : declared_(&declared) {}

  /// The field's name in JSON.
  Rules rename(std::string_view name) {
    declared_->name = name;
    return *this;
  }
  /// The server refuses an object without the field, so encode() writes it even when it is empty.
  Rules required() {
    declared_->required = true;
    return *this;
  }
  /// encode() leaves out 0 and false.
  Rules omit_zero() {
    declared_->omit_zero = true;
    return *this;
  }

  Rules describe(std::string_view text) { return string("description", text); }
  Rules defaults(const Value& value) { return keyword("default", encode(value)); }
  Rules one_of(const std::vector<Value>& values) { return keyword("enum", encode(values)); }

  Rules minimum(double least) { return number("minimum", least); }
  Rules maximum(double most) { return number("maximum", most); }
  Rules above(double bound) { return minimum(bound).keyword("exclusiveMinimum", "true"); }
  Rules below(double bound) { return maximum(bound).keyword("exclusiveMaximum", "true"); }

  Rules min_length(std::size_t least) { return keyword("minLength", std::to_string(least)); }
  Rules max_length(std::size_t most) { return keyword("maxLength", std::to_string(most)); }
  /// In Go's syntax, and unanchored.
  Rules pattern(std::string_view expression) { return string("pattern", expression); }
  /// An OpenAPI format, such as "uri".
  Rules format(std::string_view name) { return string("format", name); }

  /// For a list or a map.
  Rules min_items(std::size_t least) {
    return keyword(is_list ? "minItems" : "minProperties", std::to_string(least));
  }
  Rules max_items(std::size_t most) {
    return keyword(is_list ? "maxItems" : "maxProperties", std::to_string(most));
  }
  /// The rules for each element of a list or value of a map.
  auto items() {
    declared_->items.resize(1);
    return Rules<typename detail::ItemOf<Value>::type>(declared_->items.front());
  }

  /// Elements are unique by these JSON fields, and an apply merges them one by one.
  Rules list_map(const std::vector<std::string>& keys) {
    return string("x-kubernetes-list-type", "map").keyword("x-kubernetes-list-map-keys", encode(keys));
  }
  /// Elements are unique.
  Rules list_set() { return string("x-kubernetes-list-type", "set"); }
  /// An apply replaces the list, map or struct whole.
  Rules atomic() { return string(is_list ? "x-kubernetes-list-type" : "x-kubernetes-map-type", "atomic"); }

  /// A CEL expression that must hold, such as "self.min <= self.max".
  Rules rule(std::string_view expression, std::string_view message = "") {
    declared_->rules.emplace_back(expression, message);
    return *this;
  }
  Rules immutable() { return rule("self == oldSelf", "is immutable"); }
  Rules preserve_unknown_fields() { return keyword("x-kubernetes-preserve-unknown-fields", "true"); }

  /// Any other OpenAPI keyword, with its value as JSON text.
  Rules keyword(std::string_view name, std::string json) {
    declared_->set(name, std::move(json));
    return *this;
  }

 private:
  static constexpr bool is_list = requires(Value& value) { value.capacity(); };

  Rules string(std::string_view name, std::string_view value) {
    declared_->set_string(name, value);
    return *this;
  }
  Rules number(std::string_view name, double value) {
    declared_->set_number(name, value);
    return *this;
  }

  detail::Declared* declared_;
};

/// The rules for a struct as a whole, and the way to those of its fields.
template <class T>
class Schema : public Rules<T> {
 public:
  Schema(detail::Layout& layout, const T& sample)
      : Rules<T>(layout.declared), layout_(&layout), sample_(&sample) {}

  template <class Member>
  Rules<typename detail::WithoutOptional<Member>::type> field(Member T::* member) {
    return Rules<typename detail::WithoutOptional<Member>::type>(
        layout_->field_at(detail::offset_in(*sample_, sample_->*member)));
  }

  /// Every list of this struct is a list_map() with these keys, unless its field says otherwise.
  void keyed_by(std::vector<std::string> keys) { layout_->list_keys = std::move(keys); }

 private:
  detail::Layout* layout_;
  const T* sample_;
};

/// Respells enumerators, in a function `void schema(EnumSchema<E>&)` beside the enum.
template <class Enum>
class EnumSchema {
 public:
  explicit EnumSchema(std::vector<detail::Enumerator>& enumerators) : enumerators_(&enumerators) {}

  EnumSchema& rename(Enum value, std::string_view name) {
    for (auto& enumerator : *enumerators_) {
      if (enumerator.value == static_cast<std::int64_t>(value)) enumerator.name = name;
    }
    return *this;
  }

 private:
  std::vector<detail::Enumerator>* enumerators_;
};

}  // namespace troupe
