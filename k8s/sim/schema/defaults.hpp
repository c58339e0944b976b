#pragma once

#include <string_view>

#include <troupe/base/json.hpp>

namespace troupe::sim {

using Defaulter = void (*)(Json&);

/// What sets the defaults of a built-in type, named as for builtin_schema(); null if it has none.
/// It is given an object whose members are decoded and have their own defaults.
Defaulter defaulter_for(std::string_view type);

}  // namespace troupe::sim
