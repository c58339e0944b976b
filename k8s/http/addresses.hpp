// Addresses that a URL of a user's choosing must not lead to.
#pragma once

#include <string>

namespace troupe {

/// Link-local, or one of the other addresses at which clouds give a machine its credentials. Also where an
/// IPv6 address wraps such an IPv4 one.
bool is_link_local_or_metadata(const std::string& address);
/// Loopback, unspecified, or that of one of this machine's interfaces.
bool is_this_machine(const std::string& address);

}  // namespace troupe
