// The copies that a grant gives its grantee: one of the grant, and one of the data, which other grants may
// share.
#pragma once

#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/data/copies.hpp>

namespace troupe::kuscia {

/// The copies of the reconciled grant, and those of data that were made for it.
std::vector<Object> made_for_grant(Context& ctx);
/// Withdraws what the reconciled key gave and `original` does not give; null gives nothing.
Task<> withdraw_copies(Context& ctx, const DomainDataGrant* original, std::string reason);
/// Updates the copies, and makes them if the grant `is_valid`. Throws a terminal Error if that must wait for
/// a change to something it read.
Task<> share(Context& ctx, const DomainDataGrant& original, bool is_valid, const Options& options);

/// For `keys_from`: the key of the grant that a copy of data was made for.
std::vector<Key> grant_behind(const Object& data);

}  // namespace troupe::kuscia
