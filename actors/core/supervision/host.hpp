#pragma once

#include <any>
#include <atomic>
#include <map>

#include <troupe/actors/core/supervision/history.hpp>
#include <troupe/actors/core/supervision/inspection.hpp>
#include <troupe/base/metrics.hpp>
#include <troupe/k8s/auth/network.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// Marks the requests of confined controllers. Troupe's listeners refuse them, by whatever way they come.
inline constexpr std::string_view confined_call_header = "Troupe-Confined";

/// A change that a dry run would have made.
struct RehearsedWrite {
  std::string cluster;
  std::string description;
  /// Either is empty where there is no object. Both are for an outside call, or if the server refused.
  Object before;
  Object after;
  std::string refusal;
  bool is_out_of_reach = false;  ///< The refusal is Troupe's own.
};

/// What the families of one process share. A test gives its own executor, network and fakes.
struct Host {
  Executor& executor;
  std::shared_ptr<Network> network;
  Metrics metrics;
  /// Names this replica in Leases and Events.
  std::string identity = "troupe";
  bool dry_run = false;
  bool streaming_lists = false;
  /// As `--allow-targets` gives them.
  std::vector<std::string> allowed_targets;
  /// Those of this process's listeners.
  std::vector<int> own_ports;
  /// A test turns this off, so that a resync cannot make up for a lost wake-up.
  bool periodic_resync = true;
  /// Answer named blocking calls in place of the real ones.
  std::map<std::string, std::function<std::any(const Key&)>> fakes;
  History history;
  Inspectors inspectors;
  /// Is called on any thread.
  std::function<void(const RehearsedWrite&)> on_dry_run;
  /// Is told, on any thread, until when a write is put off that needs no one's help to be made.
  std::function<void(Instant due)> on_write_due;
  /// Closes every gate at once: dropping a manager takes its actors a moment.
  std::atomic<bool> killed = false;
};

}  // namespace troupe
