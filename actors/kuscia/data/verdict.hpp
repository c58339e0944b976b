// Whether a grant may be used. Pure.
#pragma once

#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/domains/domain_key.hpp>

namespace troupe::kuscia {

/// The message for a grant that is used up or has expired; empty if it is neither.
std::string lapse_of(const DomainDataGrant& grant, Deadlines& deadlines);

/// Adds the uses that only its copy records, up to the limit, so that the count outlasts the copy.
void take_over_uses(DomainDataGrant& original, const DomainDataGrant& copy);

/// The grant's status, with its records kept. `author_key` matters only to a signed grant.
GrantStatus judge(const DomainDataGrant& grant, const std::optional<DomainKey>& author_key,
                  Deadlines& deadlines);

}  // namespace troupe::kuscia
