#pragma once

#include <cstdint>

namespace troupe {

/// What a deletion does to the objects that the deleted one owns.
enum class Propagation : std::uint8_t { background, foreground, orphan };

}  // namespace troupe
