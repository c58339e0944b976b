// Whether a grant may be used. Pure.
#pragma once

#include <troupe/actors/kuscia/common/deadlines.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/domains/domain_key.hpp>

namespace troupe::kuscia {

/// The grant's status, with its records kept. `author_key` matters only to a signed grant.
GrantStatus judge(const DomainDataGrant& grant, const std::optional<DomainKey>& author_key,
                  Deadlines& deadlines);

}  // namespace troupe::kuscia
