// Whether a grant comes from the author that it names. Whoever may write grants in a namespace can put any
// name, label and annotation on one, so only the author's own namespace or signature can tell.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>

namespace troupe::kuscia {

/// Why the grant does not count; empty if it does. A signature that is there is taken to have been verified.
Task<std::string> doubt_about(Context& ctx, const DomainDataGrant& grant, const Options& options);

}  // namespace troupe::kuscia
