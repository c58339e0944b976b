#pragma once

#include <string_view>
#include <vector>

#include <troupe/runtime/program.hpp>

namespace troupe::cli {

/// A family that is built into the binary.
struct ShippedFamily {
  std::string_view name;
  std::string_view summary;
  void (*add_to)(Program&);
  std::vector<Json> (*crds)();
};

/// From "nexus" or "nexus,efa", in that order. Throws ErrorKind::usage.
std::vector<ShippedFamily> families_named(std::string_view list);
/// A line for each, for --help.
std::string describe_families();

}  // namespace troupe::cli
