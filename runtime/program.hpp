#pragma once

#include <troupe/actors/core/api/family.hpp>
#include <troupe/runtime/admission.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe {

/// A manager process: flags, logs, signals, probes and metrics around some families.
class Program {
 public:
  explicit Program(std::string name, std::string description = {}, std::string version = {});

  /// Add your own here.
  Settings& settings() { return settings_; }
  /// Before run(), the defaults. In a `make`, what the user chose, which it may still change.
  RunOptions& options() { return options_; }
  /// `make` is called once the settings have been read.
  void add(std::function<Family()> make) { makers_.push_back(std::move(make)); }
  /// Add to these before run(), or in a `make`.
  Webhooks& webhooks() { return webhooks_; }
  /// In a `make`: the family is only to be described, so it must not need its files or a cluster.
  bool describing() const { return describing_; }
  /// In a `make`: what is to be described is the roles for a shard.
  bool describing_shard() const { return describing_shard_; }
  /// In a `make`: there is no other family, so this one may give its own defaults to `options()`.
  bool runs_one_family() const { return makers_.size() == 1; }

  /// With `crds` or `rbac` as the first argument, prints those. Otherwise runs the families. Returns the exit
  /// status: 0 after SIGTERM or SIGINT, 1 for a failure, 2 for bad usage, 3 if `--once` found changes.
  int run(std::vector<std::string> arguments);
  int run(int argc, char** argv) { return run({argv + 1, argv + argc}); }

 private:
  Invocation invocation_;
  RunOptions options_;
  Settings settings_;
  Webhooks webhooks_;
  std::vector<std::function<Family()>> makers_;
  bool describing_ = false;
  bool describing_shard_ = false;
};

/// The whole of `main` for one family with no settings of its own.
int run(int argc, char** argv, Family family);

/// Troupe's own.
std::string_view version();

/// Prints the exception being handled as one line on standard error, and gives the exit status for it.
int report_failure(std::string_view program);

}  // namespace troupe
