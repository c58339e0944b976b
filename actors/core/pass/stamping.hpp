// The copies that a pass writes to a shard bear their hub's stamp.
#pragma once

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {

/// Throws for another hub's copy, if the pass makes copies.
void require_not_foreign(const Pass& pass, const Object& current);

/// This family, or one that it replaces, has written to it. A projection cannot show that.
bool was_written_by_us(const Pass& pass, const Object& object);

/// The stamp that a copy should bear; empty for none. `copy` is as stored; or, if it is not yet, as wanted.
/// Throws if it is someone else's.
std::string stamp_for(const Pass& pass, const Object& copy, Ownership ownership);
Object with_stamp(const Object& wanted, const std::string& stamp);

/// Sets one of the core's annotations on a copy, or removes it if `value` is empty.
Task<Object> annotate(Pass& pass, const Site& site, Object copy, std::string name, std::string value);
/// For a copy that is wanted again.
Task<Object> clear_held_mark(Pass& pass, const Site& site, Object copy);

}  // namespace troupe::detail
