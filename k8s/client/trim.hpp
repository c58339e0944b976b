#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/k8s/objects/object.hpp>

namespace troupe {

class JsonCursor;

/// Cuts objects of one kind down to what is worth keeping.
class Trim {
 public:
  /// Keeps all but `managedFields`.
  explicit Trim(const Kind& kind) : Trim(kind, {}, {}) {}
  /// `projection` lists dotted paths such as "metadata.labels"; empty keeps every field. An object's name,
  /// namespace, UID, resourceVersion and deletionTimestamp are always kept. Of `managedFields` there remain
  /// the entries of `managers`, and of their Update entries only the name.
  Trim(const Kind& kind, const std::vector<std::string>& projection, std::vector<std::string> managers);

  /// `object` is compact text, not yet checked. The result always has `apiVersion` and `kind`. If the text
  /// cannot be read it is partial(), with its identity alone, so that it never looks deleted. Throws Error if
  /// it has no name.
  Object keep(JsonView object) const;
  /// The same for text that has been checked.
  Object keep_checked(JsonView object) const;

  bool projects() const { return !projection_.children.empty(); }
  bool needs_only_metadata() const { return projection_.children.size() == 1; }

 private:
  struct Field {
    std::string name;
    std::vector<Field> children;  ///< None: keep the whole value.
    void add(std::string_view path);
  };
  static Field with_identity(const std::vector<std::string>& paths);
  static void project(std::string& out, JsonView value, const Field& field);
  std::string trimmed(JsonView object) const;
  static Object named(std::string_view text, bool partial);
  void copy_members(std::string& out, JsonView object) const;
  void copy_metadata(std::string& out, JsonCursor& metadata) const;
  void copy_own_managed_fields(std::string& out, JsonCursor& entries) const;

  std::string opening_;
  Field projection_;
  std::vector<std::string> managers_;
};

/// They differ in nothing but resourceVersion.
bool same_content(const Object& left, const Object& right);

}  // namespace troupe
