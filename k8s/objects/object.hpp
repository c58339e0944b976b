#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <troupe/base/json.hpp>
#include <troupe/base/json_view.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

namespace detail {
struct ObjectBytes;
void intrusive_ptr_add_ref(const ObjectBytes* bytes);
void intrusive_ptr_release(const ObjectBytes* bytes);
}  // namespace detail

/// An object of any kind, as immutable compact JSON. Copies share the bytes and are safe on any thread.
/// Views of it last as long as any copy. A default-made one is empty, and every look-up in it is absent.
class Object {
 public:
  Object() = default;
  /// Throws Error unless the text is a JSON object.
  static Object parse(std::string_view text);
  static Object from(const Json& tree);
  /// For text that is known to be valid and compact. `partial` says that a projection left fields out.
  static Object from_compact(std::string_view text, bool partial = false);

  explicit operator bool() const { return bytes_ != nullptr; }
  JsonView view() const;
  JsonView operator[](std::string_view member) const { return view()[member]; }
  JsonView metadata() const;
  Json tree() const;
  bool partial() const;

  Kind kind() const;
  Key key() const { return {std::string(ns()), std::string(name())}; }
  std::string_view ns() const;
  std::string_view name() const;
  std::string_view uid() const;
  std::string_view resource_version() const;
  std::int64_t generation() const { return metadata()["generation"].integer().value_or(0); }
  bool terminating() const { return static_cast<bool>(metadata()["deletionTimestamp"]); }
  std::optional<std::string_view> label(std::string_view key) const;
  bool has_finalizer(std::string_view finalizer) const;
  /// The owner reference marked `controller`; absent if there is none.
  JsonView controller() const;

 private:
  boost::intrusive_ptr<const detail::ObjectBytes> bytes_;
};

/// Orders two resourceVersions of one resource in one cluster. Malformed ones are equal or unordered.
std::partial_ordering compare_versions(std::string_view left, std::string_view right);

}  // namespace troupe
