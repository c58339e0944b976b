#pragma once

#include <troupe/actors/core/api/context.hpp>

namespace troupe {

/// The keys that an object concerns. It must be quick, and read nothing else.
using KeysOf = std::function<std::vector<Key>(const Object&)>;
/// Wakes a key from outside the cluster. Any thread may call it, at any time.
using WakeKey = std::function<void(Key key, std::string why)>;
/// Starts with each term of leadership, once the caches are filled, and stops when its Handle is dropped.
using KeySource = std::function<Handle(WakeKey wake)>;

/// The object is empty if it is absent, or if the controller has no kind.
using ReconcileObject = std::function<Task<Outcome>(Context&, const Object&)>;

/// When an object gets its controller's finalizer.
enum class AddFinalizer : std::uint8_t {
  first,      ///< Before its first pass.
  on_request  ///< When a pass calls `ctx.add_finalizer()`.
};

namespace detail {
/// All that has been declared about one controller.
struct ControllerSpec {
  struct Mapping {
    Kind kind;
    KeysOf keys_of;
  };

  std::string name;
  std::optional<Kind> kind;
  ReconcileObject reconcile;
  /// Also runs for an object that is absent or being deleted.
  bool sees_absence = false;
  bool on_shards = false;
  /// Set instead of `reconcile` for the receiving end of a Channel.
  std::function<Task<Outcome>(Context&, const void* work)> receive;
  std::type_index work_type = typeid(void);

  std::vector<Access> access;
  std::vector<Access> hub_access;
  bool dynamic = false;
  std::optional<Reach> reach;  ///< Set if it is confined.
  std::vector<Mapping> mappings;
  std::vector<KeySource> sources;
  std::string finalizer;
  AddFinalizer add_finalizer = AddFinalizer::first;
  ReconcileObject clean_up;
  Duration deadline = 5min;
  Duration resync = 10h;
  std::string queue_gauge;
  int per_namespace = 0;
};
}  // namespace detail

/// Declares what a controller needs. Caches, the start-up check of CRDs and RBAC rules all follow from this,
/// and an access that was not declared is an error.
class Controller {
 public:
  explicit Controller(detail::ControllerSpec spec) : spec_(std::move(spec)) {}

  Controller& reads(const Kind& kind, View view = {});
  Controller& writes(const Kind& kind, Writes writes = Writes::all);
  /// Reads and writes; what it creates is controlled by the reconciled object, and wakes that when it
  /// changes.
  Controller& owns(const Kind& kind, View view = {}, Writes writes = Writes::all_but_status);
  /// Gives the author of a namespaced object no more than the `edit` role would: each request must stay in
  /// the object's namespace or one that accepts it, and `http()` reaches no link-local address and no
  /// listener of Troupe's. Anything else throws ErrorKind::out_of_reach. Reads from caches are not confined.
  Controller& confined(Reach reach = {});
  /// Confined, and may read and write kinds that users name at run time: live, with no watch and no generated
  /// rights.
  Controller& dynamic(Reach reach = {});
  /// Runs on every shard rather than on the hub.
  Controller& on_shards();
  Controller& reads_hub(const Kind& kind, View view = {});

  /// Reads `kind`; each of its objects wakes these keys at start and when it changes. Only a key that no pass
  /// has yet run for needs this, since reads are subscriptions.
  Controller& keys_from(const Kind& kind, KeysOf keys_of, View view = {});
  Controller& keys_from(KeySource source);
  Controller& start_with(Key key);

  /// When an object that holds the finalizer is deleted, `clean_up` runs instead of the reconciler, and the
  /// finalizer goes once that returns done(). It may run twice, or with nothing to clean.
  Controller& finalizer(std::string name, ReconcileObject clean_up, AddFinalizer when = AddFinalizer::first);
  template <Resource T, class CleanUp>
  Controller& finalizer(std::string name, CleanUp clean_up, AddFinalizer when = AddFinalizer::first) {
    return finalizer(std::move(name), decoding<T>(std::move(clean_up)), when);
  }
  /// A pass that takes longer is cancelled, and counts as failed.
  Controller& deadline(Duration limit);
  /// At most this many objects of one namespace have a pass at once, so that one whose passes hang cannot
  /// take every worker.
  Controller& per_namespace(int passes);
  /// Every object gets a pass this often, give or take a tenth.
  Controller& resync(Duration period);
  /// Also publishes how many objects wait for a pass under this name, for the dashboards of a replaced
  /// operator.
  Controller& queue_gauge(std::string name);

  const detail::ControllerSpec& spec() const { return spec_; }

 private:
  friend class Family;

  template <class T, class Reconcile>
  static ReconcileObject decoding(Reconcile reconcile) {
    return [reconcile = std::move(reconcile)](Context& ctx, const Object& object) -> Task<Outcome> {
      const auto value = decode<T>(object);
      co_return co_await reconcile(ctx, value);
    };
  }
  void declare_read(std::vector<detail::Access>& declared, const Kind& kind, View view);

  detail::ControllerSpec spec_;
};

}  // namespace troupe
