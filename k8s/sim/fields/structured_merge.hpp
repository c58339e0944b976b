// Operations on objects whose schema says which lists are keyed and what is atomic.
#pragma once

#include <troupe/k8s/sim/fields/field_set.hpp>
#include <troupe/k8s/sim/schema/schema.hpp>

namespace troupe::sim {

/// Throws Error unless `intent` has only declared fields, of the right shapes, and list items have distinct
/// keys.
void check_intent(const Json& intent, const Schema& schema);

/// The fields that applying `value` claims.
FieldSet fields_of(const Json& value, const Schema& schema);
/// `set` and each declared field that holds one of its members.
FieldSet with_enclosing_fields(FieldSet set, const Schema& schema);

struct Difference {
  FieldSet changed;  ///< Added or modified.
  FieldSet removed;
};
Difference compare(const Json& before, const Json& after, const Schema& schema);

Json merge(const Json& live, const Json& intent, const Schema& schema);
/// A list or map that loses all its members becomes null.
Json without(const Json& value, const FieldSet& fields, const Schema& schema);

}  // namespace troupe::sim
