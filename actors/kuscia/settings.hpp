// The original's configuration: the flags of its server, and kuscia.yaml.
#pragma once

#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe::kuscia {

class Configuration {
 public:
  /// Declares the section "kuscia". This must last until `root` has been parsed, and `root` as long as this.
  explicit Configuration(Settings& root);
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  /// After parsing: reads kuscia.yaml, and carries the server's flags over to `run`. A family that is `alone`
  /// also gives it the original's defaults. Throws ErrorKind::usage.
  Options resolve(RunOptions& run, bool alone) const;

 private:
  void validate() const;
  /// From flags, else from kuscia.yaml.
  void take_node_settings(Options& options) const;
  void carry_over(RunOptions& run, bool alone) const;

  const Settings& root_;
  Settings& own_;
  Options options_;
  bool approve_ = true;
  Duration job_retention_{};
  Duration data_retention_{};
  std::string node_file_;
  std::string master_;
  double qps_ = 500;
  int burst_ = 1000;
  int health_check_port_ = 8080;
};

}  // namespace troupe::kuscia
