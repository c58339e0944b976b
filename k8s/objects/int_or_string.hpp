#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace troupe {

/// A port's number or name, a count or a percentage. It keeps its JSON type: "80" is not 80.
using IntOrString = std::variant<std::int32_t, std::string>;

}  // namespace troupe
