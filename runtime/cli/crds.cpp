#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>
#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/families.hpp>
#include <troupe/runtime/cli/unknown_fields.hpp>

namespace troupe::cli {

int crds_command(std::vector<std::string> arguments) {
  if (std::ranges::any_of(arguments, asks_for_help)) {
    fmt::print("Usage: troupe crds FAMILY[,FAMILY...]\n\nPrints CRDs for `kubectl apply -f -`.\n\n{}",
               describe_families());
    return 0;
  }
  const auto families = families_named(arguments.empty() ? "" : arguments.front());
  if (arguments.size() > 1)
    throw Error(ErrorKind::usage, fmt::format("crds does not take {:?}", arguments[1]));
  for (const auto& family : families) {
    // Each is a copy of another project's, whose later versions have fields that the families do not know.
    for (auto& crd : family.crds()) fmt::print("---\n{}", to_yaml(keeping_unknown_fields(std::move(crd))));
  }
  return 0;
}

}  // namespace troupe::cli
