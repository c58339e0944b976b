#pragma once

#include <any>
#include <typeindex>

#include <troupe/actors/core/api/cluster_view.hpp>
#include <troupe/actors/core/api/outcome.hpp>
#include <troupe/actors/core/api/shards.hpp>
#include <troupe/actors/core/api/waker.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/metrics.hpp>
#include <troupe/k8s/client/event_types.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// Names a call to something outside the cluster, for the history and for tests that fake it.
struct OutsideCall {
  std::string name;
  /// It passes the gate: it is refused without the Lease, and skipped in a dry run.
  bool changes_something = true;
};

struct HttpOptions {
  Duration timeout = 30s;
  /// By default, any method but GET and HEAD does. In a dry run such a request is answered with an empty 200.
  std::optional<bool> changes_something;
  /// A CA, credentials, a proxy or a limit on replies; its `server` is ignored.
  ClusterConfig connection;
};

/// The pass met a conflict, or must wait for a live read, and will run again. Rethrow such an error rather
/// than show it in a status.
bool is_race(const Error& error);

namespace detail {
/// Work on its way through a Channel.
struct Parcel {
  std::shared_ptr<const void> work;
  std::type_index type = typeid(void);
  bool (*equal)(const void*, const void*) = nullptr;

  template <class Work>
  static Parcel of(Work work) {
    return {std::make_shared<const Work>(std::move(work)), typeid(Work),
            [](const void* left, const void* right) {
              return *static_cast<const Work*>(left) == *static_cast<const Work*>(right);
            }};
  }
};
}  // namespace detail

/// All that a reconciler can do. It lasts for one pass.
class Context : public ClusterView {
 public:
  explicit Context(detail::Pass& pass);

  const Key& key() const;
  Time now() const;
  /// The monotonic clock, for intervals that whole seconds would blur.
  Instant instant() const;
  /// Asks the cluster, which answers with something like "v1.34.3".
  Task<std::string> server_version();
  /// Seeded in a simulation. Not for secrets.
  std::uint64_t random() const;
  /// Adds the controller, the key and the pass's id to the line.
  void log(log::Level level, std::string_view message, log::Fields fields = {}) const;

  /// What /metrics serves. A series lasts while a copy of it does: keep one in state() or shared().
  Metrics& metrics() const;

  /// Records a Kubernetes Event in the background; it never blocks or fails.
  void event(const Object& regarding, EventType type, std::string reason, std::string note);
  template <Resource T>
  void event(const T& regarding, EventType type, std::string reason, std::string note) {
    event(origin_of(regarding.metadata), type, std::move(reason), std::move(note));
  }

  /// Stores the controller's finalizer on the reconciled object, unless it is there.
  Task<> add_finalizer();

  /// This reconciler's memory of this object, until the UID changes or the term of leadership ends.
  template <class T>
  T& state() {
    return *static_cast<T*>(own_state(typeid(T), make<T>));
  }
  /// One for all the family's passes on this cluster, in this term. They may run at once: see lock().
  template <class T>
  T& shared() {
    return *static_cast<T*>(shared_state(typeid(T), make<T>));
  }
  /// Keeps out the family's other passes that ask for the same name, until the Handle is dropped.
  Task<Handle> lock(std::string name);

  /// This reconciler runs again when a Waker raises `signal`: for state that no cache holds.
  void subscribe(std::string_view signal);
  Waker waker() const;
  /// Runs `task` beyond this pass, until the Handle is dropped: keep that in state(). It may only read and
  /// wake.
  Handle background(std::string name, Task<> task);
  /// Nothing that this pass writes is stored.
  bool dry_run() const;

  /// Awaits a callback API, as wait_for() does, behind the gate. Empty if the call is skipped.
  template <class T, class Start>
  Task<std::optional<T>> call(OutsideCall what, Start start, Duration timeout = {}) {
    if (!admit(what)) co_return std::nullopt;
    co_return co_await wait_for<T>(std::move(start), timeout);
  }
  /// Runs `call()` on a bounded pool. For computing and reading; a change needs the form below.
  template <class Call>
  auto blocking(Call call) {
    return offload(std::move(call));
  }
  /// When the call is skipped, the result is a default-made one.
  template <class Call, class T = std::invoke_result_t<Call&>>
  Task<T> blocking(OutsideCall what, Call call) {
    if (!admit(what)) co_return T();
    if (const auto* fake = fake_of(what.name)) {
      [[maybe_unused]] auto result = (*fake)(key());
      if constexpr (std::is_void_v<T>) {
        co_return;
      } else {
        co_return std::any_cast<T>(std::move(result));
      }
    }
    co_return co_await offload([&] {
      if (what.changes_something) check_gate();  // It may have waited for a thread.
      return call();
    });
  }
  /// Any HTTP status is a response. `request.target` comes from the URL.
  Task<HttpResponse> http(std::string url, HttpRequest request = {}, HttpOptions options = {});

  /// Hands every shard the latest work for this key, and does not wait. The results, in order of shard name,
  /// are a subscribed read.
  template <class Work>
  std::vector<ShardResult> dispatch(const Channel<Work>& channel, std::type_identity_t<Work> work) {
    return dispatch(channel.name, detail::Parcel::of(std::move(work)), false);
  }
  /// The same, with different work for different shards. One that no allotment names is left as it is, and
  /// has no result. One whose labels are unknown is left as it is too, and has failed.
  template <class Work>
  std::vector<ShardResult> dispatch_to(const Channel<Work>& channel,
                                       std::vector<Allotment<std::type_identity_t<Work>>> allotments) {
    std::vector<Allotment<detail::Parcel>> parcels;
    parcels.reserve(allotments.size());
    for (auto& [work, names, regardless] : allotments)
      parcels.push_back({detail::Parcel::of(std::move(work)), std::move(names), regardless});
    return dispatch_to(channel.name, typeid(Work), parcels);
  }
  /// Every shard, healthy or not, in order of name. A subscribed read.
  const std::vector<ShardInfo>& shards();
  /// The Secret is labelled as a shard's, or holds a kubeconfig for one. It is never written to a shard. A
  /// subscribed read.
  bool is_shard_kubeconfig(const Object& secret);
  /// Hands over the last work for this key, such as a deletion. It is dropped once every shard has done it.
  template <class Work>
  void dispatch_last(const Channel<Work>& channel, std::type_identity_t<Work> work) {
    dispatch(channel.name, detail::Parcel::of(std::move(work)), true);
  }
  /// Takes this key's work back, and leaves the shards as they are.
  template <class Work>
  void withdraw(const Channel<Work>& channel) {
    withdraw(channel.name);
  }
  /// Whether the channel holds work for `key` now.
  template <class Work>
  bool has_work(const Channel<Work>& channel, const Key& key) const {
    return has_work(channel.name, key);
  }
  /// On a shard: adds to what the hub's reconciler reads in this shard's result.
  void report(std::string name, std::string value);
  /// On a shard: the hub, for the kinds declared with `reads_hub`.
  ClusterView& hub() { return hub_; }
  /// On a shard, in a channel's receiver: which hub made an object there.
  Provenance provenance(const Object& object) const;
  /// Throws Error for another hub's copy, as any write to it does. The text says how to take it over.
  void require_not_foreign(const Object& object) const;
  /// Adds this hub's stamp to a copy that is given to update(). Creates, applies and upserts do it unasked.
  void stamp(Json& copy) const;
  /// stamp() would change nothing.
  bool is_stamped(const Object& copy) const;

 private:
  using Make = std::shared_ptr<void> (*)();
  template <class T>
  static std::shared_ptr<void> make() {
    return std::make_shared<T>();
  }

  void* own_state(std::type_index type, Make make_one);
  void* shared_state(std::type_index type, Make make_one);
  bool admit(const OutsideCall& call);
  void check_gate() const;
  const std::function<std::any(const Key&)>* fake_of(const std::string& name) const;
  std::vector<ShardResult> dispatch(const std::string& channel, detail::Parcel parcel, bool last);
  std::vector<ShardResult> dispatch_to(const std::string& channel, std::type_index type,
                                       const std::vector<Allotment<detail::Parcel>>& parcels);
  void withdraw(const std::string& channel);
  bool has_work(const std::string& channel, const Key& key) const;

  ClusterView hub_;
  std::shared_ptr<const std::vector<ShardInfo>> shards_;
};

}  // namespace troupe
