// Compiled once for all the families, which cuts their build to a third.
#pragma once

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include <troupe/troupe.hpp>

namespace troupe::detail {

/// Never called: it makes the compiler instantiate these templates here, and not in every file.
inline std::string use_common_templates(const std::string& text) {
  auto json = Json::parse(text);
  json[text] = {{text, text}};
  json.merge_patch(json);
  return fmt::format("{}{}{}", json.dump(), json == json[text], encode(decode<ConfigMap>(Object())));
}

}  // namespace troupe::detail
