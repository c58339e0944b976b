// A node enrols in a domain with a deploy token, which works once.
#pragma once

#include <troupe/actors/kuscia/domains/kinds.hpp>

namespace troupe::kuscia {

/// 32 letters and digits from OpenSSL's generator. Throws Error if that fails.
std::string new_deploy_token();

/// The newest used token and the newest unused one, which is made if need be; oldest first.
std::vector<DeployToken> next_deploy_tokens(const std::vector<DeployToken>& stored, Time now);

}  // namespace troupe::kuscia
