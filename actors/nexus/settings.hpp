// The original's configuration: the flags of v0, and the file and variables of v1.
#pragma once

#include <troupe/actors/nexus/options.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe::nexus {

class Configuration {
 public:
  enum class Use : std::uint8_t { running, describing, describing_shard };

  /// Declares the section "nexus". This must last until `root` has been parsed.
  explicit Configuration(Settings& root);
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  /// After parsing. Gives `run` the hub's kubeconfig if it has none, and throws Error if the shard folder
  /// cannot be read.
  Options resolve(RunOptions& run, Use use = Use::running) const;

 private:
  Options options_;
  std::string hub_kubeconfig_;
  int verbosity_ = 0;
  const Setting* folder_ = nullptr;
  const Setting* ns_ = nullptr;
};

}  // namespace troupe::nexus
