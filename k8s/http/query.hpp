#pragma once

#include <troupe/base/text.hpp>

namespace troupe {

/// The unescaped parameters of a request target; of two with one name, the first. Throws Error.
StringMap parse_query(std::string_view target);

}  // namespace troupe
