#pragma once

// A kind's CustomResourceDefinition, from the declaration that decodes and encodes it.

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <troupe/k8s/objects/codec.hpp>

namespace troupe {

/// A column of `kubectl get`.
struct PrinterColumn {
  std::string name;
  std::string type = "string";  ///< Or integer, number, boolean, date.
  std::string json_path;
  std::string description;
  int priority = 0;  ///< Above 0, shown only with `-o wide`.
};

/// JSON paths for `kubectl scale` and autoscalers.
struct ScaleSubresource {
  std::string spec_replicas_path = ".spec.replicas";
  std::string status_replicas_path = ".status.replicas";
  std::string label_selector_path;
};

struct CrdVersion {
  std::string name;
  bool served = true;
  /// If not empty, the version is deprecated and the server sends this to its clients.
  std::string deprecation_warning;
};

/// The Service that converts objects between a kind's versions.
struct ConversionWebhook {
  std::string ns;
  std::string service;
  std::string path = "/convert";
  int port = 443;
  /// In PEM. Leave it empty where something else, such as cert-manager, injects it.
  std::string ca_bundle;
};

/// What a kind can set in `static void crd(CrdOptions&)`.
struct CrdOptions {
  enum class Scope : std::uint8_t { namespaced, cluster };

  // Of several versions, the first gives these.
  std::string plural;    ///< By default, the regular English plural of the singular.
  std::string singular;  ///< By default, the kind in lower case.
  Scope scope = Scope::namespaced;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;
  StringMap labels;
  StringMap annotations;
  /// Needed if the versions' schemas differ.
  std::optional<ConversionWebhook> conversion;

  // Each version has its own.
  std::vector<PrinterColumn> columns;
  std::optional<ScaleSubresource> scale;
  bool served = true;
  std::string deprecation_warning;
  /// More versions with the same schema, columns and subresources.
  std::vector<CrdVersion> extra_versions;
};

namespace detail {

/// Sets `schema` to the OpenAPI schema of one type.
using Describer = void (*)(Json& schema, std::size_t depth);

void describe_as(Json& schema, std::string_view json);
void describe_integer(Json& schema, bool is_signed, int bits);
void describe_enum(Json& schema, std::span<const Enumerator> enumerators);
void describe_list(Json& schema, std::size_t depth, Describer element, std::span<const std::string> keys);
void describe_map(Json& schema, std::size_t depth, Describer value);
void describe_struct(Json& schema, std::size_t depth, const Layout& layout,
                     std::initializer_list<Describer> fields);

template <class T>
void describe(Json& schema, std::size_t depth) {
  if constexpr (requires { Codec<T>::schema; }) {
    describe_as(schema, Codec<T>::schema);
  } else if constexpr (Builtin<T>) {
    describe_as(schema, scalar_schema<T>);
  } else if constexpr (std::integral<T>) {
    describe_integer(schema, std::is_signed_v<T>, std::numeric_limits<T>::digits);
  } else if constexpr (DescribedEnum<T>) {
    describe_enum(schema, enumerators_of<T>());
  } else if constexpr (Described<T>) {
    [&]<template <class...> class List, class... Member>(List<Member...> /*members*/) {
      describe_struct(schema, depth, layout_of<T>(), {describe<MemberType<T, Member>>...});
    }(MembersOf<T>());
  } else if constexpr (StringKeyed<T>) {
    describe_map(schema, depth, describe<typename T::mapped_type>);
  } else if constexpr (std::same_as<T, std::optional<typename T::value_type>>) {
    describe<typename T::value_type>(schema, depth);
  } else if constexpr (Described<typename T::value_type>) {
    describe_list(schema, depth, describe<typename T::value_type>,
                  layout_of<typename T::value_type>().list_keys);
  } else {
    describe_list(schema, depth, describe<typename T::value_type>, {});
  }
}

struct DeclaredVersion {
  Kind kind;
  Describer describe;
  CrdOptions options;
};

template <Resource T>
DeclaredVersion declared_version() {
  DeclaredVersion version{.kind = T::kind, .describe = describe<T>};
  if constexpr (requires { T::crd(version.options); }) T::crd(version.options);
  return version;
}

Json make_crd(const std::vector<DeclaredVersion>& versions);

}  // namespace detail

/// The CRD of a kind, as a Json. Give one struct for each version: the first is stored. Throws Error if
/// the declarations cannot make one, as when versions differ in their schemas and nothing converts them.
template <Resource Stored, Resource... Others>
auto crd_for() {
  return detail::make_crd(
      std::vector{detail::declared_version<Stored>(), detail::declared_version<Others>()...});
}

}  // namespace troupe
