#pragma once

// Structs to and from JSON text, with no tree in between. docs/kinds.md is the manual.

#include <concepts>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>

#include <troupe/base/json.hpp>
#include <troupe/base/json_view.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/layout.hpp>
#include <troupe/k8s/objects/object.hpp>
#include <troupe/k8s/objects/scalars.hpp>
#include <troupe/k8s/objects/schema.hpp>

/// Lists the members of a struct, after it and in its namespace. `host_IP` is "hostIP" in JSON, and
/// `default_` is "default".
#define TROUPE_FIELDS(Struct, ...) BOOST_DESCRIBE_STRUCT(Struct, (), (__VA_ARGS__))
/// Lists the values of an enum. JSON spells them as C++ does, without a trailing underscore.
#define TROUPE_ENUM(Enum, ...) BOOST_DESCRIBE_ENUM(Enum, __VA_ARGS__)

namespace troupe {

/// How a type is read and written. Specialise it, with these three members, for a scalar of your own.
template <class T>
struct Codec {
  static_assert(sizeof(T) == 0,
                "list this type's members with TROUPE_FIELDS or TROUPE_ENUM, or specialise Codec");
  /// `json` is neither absent nor null. Throw an Error that says what was expected; the path is added.
  static void read(JsonView json, T& value);
  /// Appends one compact JSON value.
  static void write(std::string& out, const T& value);
  /// Its OpenAPI schema.
  static constexpr std::string_view schema = "{}";
};

template <class T>
concept Described = boost::describe::has_describe_members<T>::value;
template <class T>
concept DescribedEnum = boost::describe::has_describe_enumerators<T>::value;

/// A struct that declares a kind.
template <class T>
concept Resource = Described<T> && requires(T& resource) {
  { &T::kind } -> std::convertible_to<const Kind*>;
  resource.metadata;
};

/// Unknown fields are ignored; absent and null ones keep their initial values.
/// Throws Error for a wrong type, naming the path and never the value.
template <class T>
T decode(JsonView json);
/// Also sets `metadata.origin`.
template <class T>
T decode(const Object& object);

/// Compact text that is safe as the body of an apply. Leaves out nullopt, and empty strings, lists, maps and
/// structs that are neither required nor in an optional.
template <class T>
std::string encode(const T& value) {
  std::string out;
  Codec<T>::write(out, value);
  return out;
}

template <class T>
Object to_object(const T& value) {
  return Object::from_compact(encode(value));
}

/// A Json; the type is deduced so that only callers need <nlohmann/json.hpp>.
template <class T>
auto to_tree(const T& value) {
  return parse_json(encode(value));
}

namespace detail {

template <class T>
concept StringKeyed =
    std::same_as<typename T::key_type, std::string> && requires { typename T::mapped_type; };

template <class T>
void read_as(JsonView json, void* target) {
  Codec<T>::read(json, *static_cast<T*>(target));
}
template <class T>
void write_as(std::string& out, const void* source) {
  Codec<T>::write(out, *static_cast<const T*>(source));
}

/// For these, an empty value differs from none.
template <class T>
inline constexpr bool keeps_empty = !std::same_as<T, typename WithoutOptional<T>::type> ||
                                    std::same_as<T, Json> || std::same_as<T, IntOrString>;

template <class T>
using MembersOf = boost::describe::describe_members<T, boost::describe::mod_public>;
template <class T, class Descriptor>
using MemberType = std::remove_cvref_t<decltype(std::declval<T&>().*Descriptor::pointer)>;

template <class T, template <class...> class List, class... Member>
Layout make_layout(List<Member...> /*members*/) {
  [[maybe_unused]] const T sample{};
  Layout layout;
  if constexpr (requires { layout.kind = &T::kind; }) layout.kind = &T::kind;
  (layout.add(Member::name, offset_in(sample, sample.*Member::pointer), read_as<MemberType<T, Member>>,
              write_as<MemberType<T, Member>>, keeps_empty<MemberType<T, Member>>),
   ...);
  if constexpr (requires(Schema<T>& schema) { T::schema(schema); }) {
    Schema<T> schema(layout, sample);
    T::schema(schema);
  }
  return layout;
}

template <class T>
const Layout& layout_of() {
  static const Layout layout = make_layout<T>(MembersOf<T>());
  return layout;
}

template <class Enum, template <class...> class List, class... Value>
std::vector<Enumerator> make_enumerators(List<Value...> /*values*/) {
  std::vector<Enumerator> all{make_enumerator(static_cast<std::int64_t>(Value::value), Value::name)...};
  EnumSchema<Enum> spellings(all);
  if constexpr (requires { schema(spellings); }) schema(spellings);
  return all;
}

template <class Enum>
const std::vector<Enumerator>& enumerators_of() {
  static const auto all = make_enumerators<Enum>(boost::describe::describe_enumerators<Enum>());
  return all;
}

}  // namespace detail

/// As JSON spells it.
template <DescribedEnum Enum>
std::string_view enum_name(Enum value) {
  return detail::name_of(static_cast<std::int64_t>(value), detail::enumerators_of<Enum>());
}

template <class T>
T decode(JsonView json) {
  T value{};
  detail::read_root(json, &value, detail::read_as<T>);
  return value;
}

template <class T>
T decode(const Object& object) {
  T value = decode<T>(object.view());
  if constexpr (requires { value.metadata.origin = object; }) value.metadata.origin = object;
  return value;
}

template <detail::Builtin T>
struct Codec<T> {
  static void read(JsonView json, T& value) { detail::read_scalar(json, value); }
  static void write(std::string& out, const T& value) { detail::write_scalar(out, value); }
};

template <std::integral T>
  requires(!detail::Builtin<T>)
struct Codec<T> {
  static void read(JsonView json, T& value) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(detail::read_signed(json, Limits::min(), Limits::max()));
    } else {
      value = static_cast<T>(detail::read_unsigned(json, Limits::max()));
    }
  }
  static void write(std::string& out, T value) { out += std::to_string(value); }
};

template <DescribedEnum T>
struct Codec<T> {
  static void read(JsonView json, T& value) {
    value = static_cast<T>(detail::read_enum(json, detail::enumerators_of<T>()));
  }
  static void write(std::string& out, T value) { append_json_string(out, enum_name(value)); }
};

template <Described T>
struct Codec<T> {
  static void read(JsonView json, T& value) { detail::read_struct(json, &value, detail::layout_of<T>()); }
  static void write(std::string& out, const T& value) {
    detail::write_struct(out, &value, detail::layout_of<T>());
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static void read(JsonView json, std::optional<T>& value) { Codec<T>::read(json, value.emplace()); }
  static void write(std::string& out, const std::optional<T>& value) {
    if (value) {
      Codec<T>::write(out, *value);
    } else {
      out += "null";
    }
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static void read(JsonView json, std::vector<T>& list) {
    list.clear();
    detail::read_list(json, &list, [](JsonView element, void* target) {
      T value{};
      if (element) Codec<T>::read(element, value);
      static_cast<std::vector<T>*>(target)->push_back(std::move(value));
    });
  }
  static void write(std::string& out, const std::vector<T>& list) {
    out += '[';
    for (const T& value : list) {
      Codec<T>::write(out, value);
      out += ',';
    }
    detail::close_with(out, ']');
  }
};

template <detail::StringKeyed Map>
  requires(!detail::Builtin<Map> && !Described<Map>)
struct Codec<Map> {
  using Value = typename Map::mapped_type;

  static void read(JsonView json, Map& map) {
    map.clear();
    detail::read_map(json, &map, [](std::string key, JsonView value, void* target) {
      // The server sends keys in order, so the end is the right place.
      auto& entries = *static_cast<Map*>(target);
      Codec<Value>::read(value, entries.try_emplace(entries.end(), std::move(key))->second);
    });
  }
  static void write(std::string& out, const Map& map) {
    out += '{';
    for (const auto& [key, value] : map) {
      append_json_string(out, key);
      out += ':';
      Codec<Value>::write(out, value);
      out += ',';
    }
    detail::close_with(out, '}');
  }
};

}  // namespace troupe
