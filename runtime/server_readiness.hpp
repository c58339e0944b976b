#pragma once

#include <troupe/base/task.hpp>

namespace troupe {

class Client;

/// An API server that is starting refuses everyone until it has read its roles, and lacks custom kinds. Wait
/// for this before taking such an answer as final. It gives up once the server has answered for 30 s.
Task<> await_server_readiness(Client& client);

}  // namespace troupe
