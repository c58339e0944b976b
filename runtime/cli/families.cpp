#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <troupe/actors/nexus/nexus.hpp>
#include <troupe/runtime/cli/families.hpp>

namespace troupe::cli {
namespace {

constexpr std::array shipped{
    ShippedFamily{"nexus", "copies algorithms, with their Secrets and ConfigMaps, from a hub to its shards",
                  nexus::add_to, nexus::crds},
};

[[noreturn]] void refuse(std::string_view problem) {
  std::vector<std::string_view> names;
  std::ranges::transform(shipped, std::back_inserter(names), &ShippedFamily::name);
  throw Error(ErrorKind::usage, fmt::format("{}; the families are: {}", problem, fmt::join(names, ", ")));
}

}  // namespace

std::vector<ShippedFamily> families_named(std::string_view list) {
  if (list.empty() || list.starts_with('-')) refuse("name a family first");
  std::vector<ShippedFamily> families;
  for (const auto name : split(list, ',')) {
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

bool asks_for_help(std::string_view argument) {
  return argument == "--help" || argument == "-h" || argument == "help";
}

}  // namespace troupe::cli
