#pragma once

#include <string>

namespace troupe {

/// From OpenSSL's generator, so fit for passwords and tokens. Also in a simulation it differs each time.
std::string secure_random_bytes(std::size_t count);
/// The same as two hexadecimal digits for each byte.
std::string secure_random_hex(std::size_t bytes = 32);

}  // namespace troupe
