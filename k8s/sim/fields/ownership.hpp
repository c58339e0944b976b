#pragma once

#include <troupe/k8s/sim/fields/field_set.hpp>
#include <troupe/k8s/sim/schema/schema.hpp>

namespace troupe::sim {

/// One entry of `metadata.managedFields`.
struct Owner {
  std::string manager;
  bool applies = false;  ///< The operation is Apply rather than Update.
  std::string api_version;
  std::string subresource;
  std::string time;
  FieldSet fields;
};

/// Who owns which fields of one object, and how a write changes that.
class Ownership {
 public:
  /// `ignored` is what the endpoint does not let a write change, such as the status.
  Ownership(const Schema& schema, const FieldSet& ignored) : schema_(schema), ignored_(ignored) {}

  /// Takes the entries of `managedFields`; false, and takes none, if one is malformed.
  bool load(const Json& managed_fields);
  bool empty() const { return owners_.empty(); }
  /// Null if nobody owns anything.
  Json encode();

  /// The writer takes whatever differs. Neither object has `managedFields`.
  void update(const Json& live, const Json& updated, Owner writer);
  /// The object after the apply. Throws a 409 Refusal if that changes another's field and is not forced.
  Json apply(const Json& live, const Json& intent, Owner writer, bool force);

 private:
  Owner& entry_for(const Owner& writer);
  Json prune(const Json& merged, const FieldSet& applied_before) const;
  void refuse_conflicts(const FieldSet& changed, const Owner& writer) const;
  void cap_updaters();

  const Schema& schema_;
  const FieldSet& ignored_;
  std::vector<Owner> owners_;
};

}  // namespace troupe::sim
