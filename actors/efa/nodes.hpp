// What the labels of the Nodes ask to have built.
#pragma once

#include <set>

#include <troupe/actors/efa/profile.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe::efa {

struct Kernel {
  int major = 0;
  int minor = 0;

  /// Nothing unless both are numbers.
  static std::optional<Kernel> parse(std::string_view major_text, std::string_view minor_text);
  auto operator<=>(const Kernel&) const = default;
};

/// Newest first. KMM takes the first mapping that matches, and the pattern for 6.1 also matches 6.12.
using Kernels = std::set<Kernel, std::greater<>>;

/// Two or three numbers with dots between them.
bool is_gpu_driver(std::string_view text);
/// The labels of the nodes that run it; none for an empty one.
StringMap labels_of_gpu_driver(std::string_view gpu_driver);

class Survey {
 public:
  /// `node_selector` has been validated.
  Survey(const Profile& profile, const StringMap& node_selector);

  void add(const Object& node);

  /// By GPU driver. An EfaDriver always has the one entry "", if need be without kernels.
  const std::map<std::string, Kernels>& builds() const { return builds_; }
  /// A node that is still waited for; empty if there is none.
  const std::string& unscanned_node() const { return unscanned_node_; }
  /// Versions that are not numbers, each with one of the nodes that were left out for it.
  const StringMap& unusable_versions() const { return unusable_versions_; }

 private:
  const Profile& profile_;
  Selector selected_;
  std::map<std::string, Kernels> builds_;
  std::string unscanned_node_;
  StringMap unusable_versions_;
};

}  // namespace troupe::efa
