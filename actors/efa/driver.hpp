#pragma once

#include <troupe/actors/efa/options.hpp>
#include <troupe/actors/efa/profile.hpp>

namespace troupe::efa {

/// An EfaDriver or a GdrdrvDriver as one pass sees it, and the names that follow from it.
/// Throughout, `gpu_driver` is a version such as "535.104.05", or empty for an EfaDriver.
struct Driver {
  Driver(const Profile& profile, const Options& options, Object object);

  /// Throws ErrorKind::terminal, naming the field, if a value cannot be used.
  void validate() const;

  Key rule() const { return {options.operator_namespace, name}; }
  Key dockerfile(std::string_view gpu_driver) const;
  /// The name for a new Module, and then the other that an existing one may have.
  std::array<Key, 2> module(std::string_view gpu_driver) const;
  Key scc() const { return {.name = name + "-" + spec.service_account}; }
  Key device_plugin() const;
  /// The GPU driver in the name of a Module or a Dockerfile; nothing if it is no such name.
  std::optional<std::string> gpu_driver_in(std::string_view child_name) const;

  const Profile& profile;
  const Options& options;
  Object object;
  std::string name;
  Spec spec;  ///< With the defaults, which the server gives neither to a missing spec nor to an empty string.
};

/// What tells one GPU driver's names and image tags from another's.
std::string suffix_for(std::string_view gpu_driver);

}  // namespace troupe::efa
