#pragma once

#include <string>
#include <string_view>

namespace troupe {

/// Both in lower-case hex.
std::string sha256_hex(std::string_view bytes);
/// Only for names that another program derives in the same way.
std::string sha1_hex(std::string_view bytes);

}  // namespace troupe
