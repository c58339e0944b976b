#pragma once

#include <deque>

#include <troupe/actors/core/api/controller.hpp>
#include <troupe/actors/core/api/pass_record.hpp>

namespace troupe {

class Client;

namespace detail {
/// For a family whose declarations depend on its cluster. It runs once, before the family's CRD check and
/// Lease, while the listeners and other families are already at work, and gives the family to run instead,
/// under the same name and Lease. If it throws, that family fails. Once it has called `stand_by`, its waiting
/// no longer keeps the process from being ready.
using Preparation = std::function<Task<Family>(Client& hub, std::function<void()> stand_by)>;
/// Throws if the family could not work on this cluster as it is set up. It may only read. A replica that
/// waits for the Lease runs it now and then, and is not ready while it throws.
using Preflight = std::function<Task<>(Client& hub)>;
}  // namespace detail

/// When a failed pass runs again: after `base`, doubling up to `max`.
struct BackOff {
  Duration base = 5ms;
  Duration max = 1000s;
  /// If above zero, also bounds the rate of all retries on one cluster.
  double retries_per_second = 0;
  int retry_burst = 100;
};

struct Scheduling {
  /// How many passes run at once on one cluster.
  int workers = 16;
  BackOff back_off;
};

struct FamilyOptions {
  /// By default the family's name. Also reports its Events.
  std::string field_manager;
  /// Those of an operator that this family replaces. The first apply to an object takes over their fields.
  std::vector<std::string> replaced_managers;
  /// By default the family's name. To replace a Go operator, use its Lease.
  std::string lease_name;
  /// If set, the Lease is there whatever `--leader-election-namespace` says.
  std::string lease_namespace;
  /// CRDs, by name, that are looked up before all else.
  std::vector<std::string> required_crds;
  /// None for those of `--watch-namespaces`, or else all.
  std::vector<std::string> namespaces;
  EventApi event_api = EventApi::events_v1;
  Scheduling scheduling;

  ShardSource shards;
  Scheduling shard_scheduling{.workers = 4};
  /// For each request to a shard. An idle one is probed this often, too.
  Duration shard_timeout = 10s;
  BrakeOptions brake;

  /// For the `crds` and `rbac` commands.
  std::function<std::vector<Json>()> crds;
  std::vector<ForeignKind> foreign_kinds;
  std::vector<Right> extra_rights;

  /// Is told of each pass as it ends, on any thread. It must not block.
  std::function<void(const PassRecord&)> on_pass;

  detail::Preparation prepare;
  detail::Preflight preflight;
};

/// Controllers that share a supervisor, a field manager and a Lease. Those of one kind run in the order
/// declared, and never two at once for one object.
class Family {
 public:
  explicit Family(std::string name, FamilyOptions options = {});

  /// `reconcile` is `Task<Outcome>(Context&, const T&)`. It runs for objects that exist and are not being
  /// deleted.
  template <Resource T, class Reconcile>
  Controller& controller(std::string name, Reconcile reconcile) {
    return controller(std::move(name), T::kind, Controller::decoding<T>(std::move(reconcile)));
  }
  Controller& controller(std::string name, const Kind& kind, ReconcileObject reconcile);

  using ReconcileKey = std::function<Task<Outcome>(Context&, const Key&)>;
  /// Runs for a key whether its object exists, is being deleted or is gone.
  Controller& key_controller(std::string name, const Kind& kind, ReconcileKey reconcile);
  /// Runs for the keys that `keys_from` and `start_with` give.
  Controller& key_controller(std::string name, ReconcileKey reconcile);

  /// `reconcile` is `Task<Outcome>(Context&, const Work&)`. It runs on each shard, for the latest work of
  /// each key.
  template <class Work, class Reconcile>
  Controller& shard_controller(const Channel<Work>& channel, Reconcile reconcile) {
    return add({.name = channel.name,
                .on_shards = true,
                .receive = [reconcile = std::move(reconcile)](
                               Context& ctx,
                               const void* work) { return reconcile(ctx, *static_cast<const Work*>(work)); },
                .work_type = typeid(Work)});
  }

  const std::string& name() const { return name_; }
  FamilyOptions& options() { return options_; }
  const FamilyOptions& options() const { return options_; }
  const std::deque<Controller>& controllers() const { return controllers_; }

 private:
  Controller& add(detail::ControllerSpec spec);

  std::string name_;
  FamilyOptions options_;
  std::deque<Controller> controllers_;
};

}  // namespace troupe
