#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <troupe/actors/efa/efa.hpp>
#include <troupe/actors/kuscia/kuscia.hpp>
#include <troupe/actors/modelmesh/modelmesh.hpp>
#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/actors/optimize/optimize.hpp>
#include <troupe/runtime/cli/families.hpp>

namespace troupe::cli {
namespace {

constexpr std::array shipped{
    ShippedFamily{"nexus", "copies algorithms, with their Secrets and ConfigMaps, from a hub to its shards",
                  nexus::add_to, nexus::crds},
    ShippedFamily{"efa", "loads the EFA and gdrdrv kernel drivers, and runs their device plugins",
                  efa::add_to, efa::crds},
    ShippedFamily{"modelmesh", "runs serving runtimes, and registers models with their mesh",
                  modelmesh::add_to, modelmesh::crds},
    ShippedFamily{"optimize", "tunes a running application by experiment", optimize::add_to, optimize::crds},
    ShippedFamily{"kuscia", "runs privacy-preserving jobs across organisations", kuscia::add_to,
                  kuscia::crds},
};

[[noreturn]] void refuse(std::string_view problem) {
  std::vector<std::string_view> names;
  std::ranges::transform(shipped, std::back_inserter(names), &ShippedFamily::name);
  throw Error(ErrorKind::usage, fmt::format("{}; the families are: {}", problem, fmt::join(names, ", ")));
}

}  // namespace

std::vector<ShippedFamily> families_named(std::string_view list) {
  if (list.find_first_not_of(',') == std::string_view::npos || list.starts_with('-'))
    refuse("name a family first");
  std::vector<ShippedFamily> families;
  for (const auto name : split(list, ',')) {
    if (name.empty()) continue;  // So that a list can be put together from variables.
    const auto* family = std::ranges::find(shipped, name, &ShippedFamily::name);
    if (family == shipped.end()) refuse(fmt::format("there is no family {:?}", name));
    if (std::ranges::find(families, name, &ShippedFamily::name) == families.end())
      families.push_back(*family);
  }
  return families;
}

std::string describe_families() {
  std::string text = "Families:\n";
  for (const auto& family : shipped) text += fmt::format("  {:<12}{}\n", family.name, family.summary);
  return text;
}

}  // namespace troupe::cli
