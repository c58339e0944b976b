// The conditions of an object that has no struct, read in place.
#pragma once

#include <troupe/base/json_view.hpp>

namespace troupe {

/// The entry of `status.conditions` of that type; absent if there is none.
inline JsonView status_condition(JsonView status, std::string_view type) {
  for (const auto condition : status["conditions"].elements()) {
    if (condition["type"].is(type)) return condition;
  }
  return {};
}

/// Also absent unless its own status is `wanted`, such as "True".
inline JsonView status_condition(JsonView status, std::string_view type, std::string_view wanted) {
  const auto condition = status_condition(status, type);
  return condition["status"].is(wanted) ? condition : JsonView();
}

}  // namespace troupe
