#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <troupe/base/task.hpp>
#include <troupe/k8s/client/propagation.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe {
class Client;
enum class Verb : std::uint8_t;
}  // namespace troupe

namespace troupe::testing {

/// A test's own hands on one cluster, as kubectl is a user's. Each call has ended when it returns, and throws
/// Error if the server refuses it. An object or key without a namespace is in the current one.
class TestCluster {
 public:
  /// Runs a task to its end, and throws what it throws.
  using Runner = std::function<void(Task<>)>;

  TestCluster(std::shared_ptr<Client> client, Runner runner)
      : client_(std::move(client)), runner_(std::move(runner)) {}

  /// Creates it if need be, and makes it the current one. At first that is "default".
  void use_namespace(std::string name);

  Object create(const Json& object);
  /// Server-side apply, by the field manager "test-user".
  Object apply(const Json& object);
  /// Applies each document, and returns the last.
  Object apply_yaml(std::string_view documents);
  /// A merge patch.
  Object patch(const Kind& kind, const Key& key, const Json& changes, std::string subresource = {});
  /// One that is not there counts as removed.
  void remove(const Kind& kind, const Key& key, Propagation propagation = Propagation::background);

  /// Empty if it is absent; every look-up in an empty Object is absent too.
  Object get(const Kind& kind, const Key& key);
  /// In the current namespace, or in `ns`; "" for all.
  std::vector<Object> list(const Kind& kind, std::optional<std::string> ns = {});

  /// Applies the kind's CRD.
  template <Resource T>
  void install() {
    apply(crd_for<T>());
  }
  template <Resource T>
  T create(const T& object) {
    return decode<T>(create(to_tree(object)));
  }
  template <Resource T>
  std::optional<T> get(std::string name) {
    const auto object = get(T::kind, {.name = std::move(name)});
    return object ? std::optional(decode<T>(object)) : std::nullopt;
  }
  template <Resource T>
  void remove(std::string name) {
    remove(T::kind, {.name = std::move(name)});
  }
  /// Calls `change(T&)` on the stored object, and patches in the difference.
  template <Resource T, class Change>
  T edit(std::string name, Change change) {
    auto object = decode<T>(require(T::kind, {.name = std::move(name)}));
    const auto before = to_tree(object);
    change(object);
    return decode<T>(patch(T::kind, object.metadata.key(), merge_patch_between(before, to_tree(object))));
  }

 private:
  template <class T>
  T run(Task<T> task);
  Key locate(const Kind& kind, Key key);
  Object require(const Kind& kind, const Key& key);
  Object write(Verb verb, const Json& object);

  std::shared_ptr<Client> client_;
  Runner runner_;
  std::string ns_ = "default";
};

/// The simulated API refuses a CRD with CEL rules, since it cannot enforce them.
Json without_cel_rules(Json crd);

}  // namespace troupe::testing
