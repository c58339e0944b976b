#pragma once

#include <cstdint>

namespace troupe {

enum class EventType : std::uint8_t { normal, warning };
enum class EventApi : std::uint8_t { events_v1, core_v1 };

}  // namespace troupe
