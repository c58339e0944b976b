#pragma once

// The scalars that a declared struct may hold, besides integers and enums.

#include <concepts>
#include <string>
#include <string_view>

#include <troupe/base/json.hpp>
#include <troupe/base/json_view.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/objects/int_or_string.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe {

/// Any bytes; base64 in JSON.
struct Bytes {
  std::string value;
  bool operator==(const Bytes&) const = default;
};

namespace detail {

template <class T, class... Types>
concept OneOf = (std::same_as<T, Types> || ...);
template <class T>
concept Builtin =
    OneOf<T, bool, double, std::string, Time, MicroTime, Duration, Quantity, IntOrString, Bytes, Json>;

// Both are instantiated in scalars.cpp.
template <Builtin T>
void read_scalar(JsonView json, T& value);
template <Builtin T>
void write_scalar(std::string& out, const T& value);

template <Builtin T>
inline constexpr std::string_view scalar_schema = R"({"type":"string"})";
template <>
inline constexpr std::string_view scalar_schema<bool> = R"({"type":"boolean"})";
template <>
inline constexpr std::string_view scalar_schema<double> = R"({"type":"number"})";
template <>
inline constexpr std::string_view scalar_schema<Time> = R"({"type":"string","format":"date-time"})";
template <>
inline constexpr std::string_view scalar_schema<MicroTime> = scalar_schema<Time>;
template <>
inline constexpr std::string_view scalar_schema<Duration> =
    R"({"type":"string","pattern":"^[-+]?(0|(([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(ns|us|\u00b5s|\u03bcs|ms|s|m|h))+)$"})";
template <>
inline constexpr std::string_view scalar_schema<Quantity> =
    R"({"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,)"
    R"("pattern":"^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"})";
template <>
inline constexpr std::string_view scalar_schema<IntOrString> =
    R"({"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true})";
template <>
inline constexpr std::string_view scalar_schema<Bytes> = R"({"type":"string","format":"byte"})";
template <>
inline constexpr std::string_view scalar_schema<Json> = R"({"x-kubernetes-preserve-unknown-fields":true})";

}  // namespace detail
}  // namespace troupe
