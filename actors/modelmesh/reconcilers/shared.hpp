// What one reconciler works out for the others, in memory, for one term of leadership.
#pragma once

#include <mutex>
#include <set>

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/modelmesh/config.hpp>
#include <troupe/actors/modelmesh/models/status.hpp>
#include <troupe/actors/modelmesh/rpc/rpc.hpp>

namespace troupe::modelmesh {

/// One namespace's mesh, as it is now.
struct Mesh {
  RpcTarget target;
  /// Null while no pod is ready, or there is a problem.
  std::shared_ptr<RpcChannel> channel;
  std::string problem;
  InferenceUrls urls;
  /// Other namespaces have their models in it too.
  bool is_shared = false;

  bool has_no_pods() const { return !channel && problem.empty(); }
  bool operator==(const Mesh&) const = default;
};

/// What the models of one namespace ask of its runtimes.
struct Demand {
  /// By type_label(), with the claims that hold models of that type.
  std::map<std::string, std::set<std::string>> types;
  /// A model that is in the mesh cannot be read, so there may be more of either.
  bool has_unknown_types = false;
  bool has_unknown_claims = false;

  bool operator==(const Demand&) const = default;
};

/// Immutable values by name. Reading one subscribes to it, as reading an object does.
template <class T>
class Published {
 public:
  using Value = std::shared_ptr<const T>;

  explicit constexpr Published(std::string_view what) : what_(what) {}

  /// Null if there is none.
  Value read(Context& ctx, const std::string& name) const {
    ctx.subscribe(signal(name));
    return peek(ctx, name);
  }

  Value peek(Context& ctx, const std::string& name) const {
    auto& store = ctx.shared<Store>();
    const std::scoped_lock lock(store.mutex);
    const auto found = store.values.find(name);
    return found == store.values.end() ? nullptr : found->second;
  }

  /// Wakes its readers if it differs. Each name has one publisher.
  void publish(Context& ctx, const std::string& name, std::optional<T> value) const {
    const auto before = peek(ctx, name);
    if (before && value ? *before == *value : !before && !value) return;
    replace_quietly(ctx, name, std::move(value));
    ctx.waker().raise(signal(name));
  }

  void replace_quietly(Context& ctx, const std::string& name, std::optional<T> value) const {
    auto& store = ctx.shared<Store>();
    const std::scoped_lock lock(store.mutex);
    if (value) {
      store.values[name] = std::make_shared<const T>(std::move(*value));
    } else {
      store.values.erase(name);
    }
  }

 private:
  struct Store {
    std::mutex mutex;
    std::map<std::string, Value> values;
  };

  std::string signal(const std::string& name) const { return std::string(what_) + name; }

  std::string_view what_;
};

/// Under the name "". There is none until a good one has been read.
inline constexpr Published<Config> configs{"the configuration"};
/// These by namespace, for those that are served. Without the first, a pass leaves its namespace as it is.
inline constexpr Published<Config> served{"the configuration of "};
inline constexpr Published<Mesh> meshes{"the mesh of "};
inline constexpr Published<Demand> demands{"the models of "};

/// Raised instead of the mesh's own signal when it has only gained pods, which is news to few models.
inline std::string more_pods_signal(const std::string& ns) { return "the number of pods in " + ns; }

}  // namespace troupe::modelmesh
