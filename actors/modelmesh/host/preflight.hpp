#pragma once

#include <troupe/actors/modelmesh/options.hpp>
#include <troupe/base/task.hpp>

namespace troupe {
class Client;
}

namespace troupe::modelmesh {

/// Throws Error if a leader with these options could serve no model: for its configuration, the Secrets that
/// this names, or the Deployment that owns the Service.
Task<> preflight(Client& client, Options options);

}  // namespace troupe::modelmesh
