// An original lives in its author's namespace. A copy lives elsewhere, with the same name and author and a
// label that repeats the name. All three must match, so one author's objects never stand for another's.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

namespace label {
inline constexpr const char* copy_of = "kuscia.secretflow/owner-references";
inline constexpr const char* data_id = "kuscia.secretflow/domaindataid";
}  // namespace label

bool is_original(const Object& object);
bool is_copy_of(const Object& object, const Key& original);
/// For `keys_from`: the key of its original, if it is a copy.
std::vector<Key> original_of(const Object& object);

/// By an index, and with no subscription. Empty if `value` cannot be a label's.
std::vector<Object> labelled(Context& ctx, const Kind& kind, std::string ns, const char* key,
                             const std::string& value);
/// The copies of the reconciled key. `keys_from(kind, original_of)` stands in for a subscription.
std::vector<Object> find_copies(Context& ctx, const Kind& kind);

/// Copies that interconn mirrors from a partner have no original here, and must stay. So the lack of an
/// original withdraws its copies only if the author is local, or if this term saw the original.
bool original_was_here(Context& ctx, const Kind& kind);

/// Where a grantee's copies go. A partner's go where interconn looks for them: to its master.
std::string target_namespace(const Domain& grantee);
/// The author's grant that this one is the copy of, if there is one and it is for this one's namespace.
std::optional<DomainDataGrant> backing_of(Context& ctx, const Object& grant);

}  // namespace troupe::kuscia
