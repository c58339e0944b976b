#pragma once

#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>

#include "tests/support/control_plane.hpp"

namespace troupe::test {

/// All that the original of this family ships.
inline std::vector<Json> upstream_crds(std::string_view family) {
  std::vector<Json> crds;
  for (const auto& file : std::filesystem::directory_iterator(upstream_data() / family / "crds"))
    crds.push_back(parse_yaml(read_file(file)));
  return crds;
}

}  // namespace troupe::test
