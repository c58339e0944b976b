#pragma once

#include <functional>
#include <memory>
#include <string>

#include <troupe/base/metrics.hpp>
#include <troupe/base/task.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

class Client;

struct LeaseOptions {
  Key lease;
  std::string identity;
  Duration duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;

  /// Throws ErrorKind::usage unless duration > renew_deadline > 1.2 x retry_period.
  void validate() const;
};

/// Takes and holds one Lease, by the same rules as client-go. Run one of its tasks at a time; any may be
/// cancelled.
class Elector {
 public:
  Elector(std::shared_ptr<Client> client, LeaseOptions options, Metrics metrics);
  ~Elector();

  /// Waits until the Lease is ours, through any error. Gives the instant up to which we may write.
  /// `on_wait` is told of each try that fails: the server's refusal, or nothing if another holds the Lease.
  Task<Instant> acquire(std::function<void(const std::optional<Error>&)> on_wait = {});
  /// While this is on, acquire() leaves a free Lease to others for one more duration.
  void give_way(bool on);
  /// Renews, giving `extend` each later such instant. Returns, with the reason, as soon as the Lease is lost:
  /// when that instant passes, even in the middle of a request, or when another holder is seen.
  Task<std::string> hold(std::function<void(Instant)> extend);
  /// Hands the Lease back if it is still ours. A failure is only logged, since the Lease runs out anyway.
  Task<> release();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace troupe
