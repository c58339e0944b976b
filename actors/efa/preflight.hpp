#pragma once

#include <troupe/actors/efa/options.hpp>
#include <troupe/base/task.hpp>

namespace troupe {
class Client;
}

namespace troupe::efa {

/// Throws Error if the operator's namespace is missing, or out of the controller's reach.
Task<> preflight(Client& client, Options options);

}  // namespace troupe::efa
