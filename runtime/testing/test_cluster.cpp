#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/await.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/testing/test_cluster.hpp>

namespace troupe::testing {
namespace {

const std::string field_manager = "test-user";

template <class T>
Task<> store(Task<T> task, std::optional<T>& result) {
  result = co_await std::move(task);
}

// A CRD that the test has just applied takes a moment to be served.
Task<std::shared_ptr<const ApiResource>> resolve_patiently(Client& client, Kind kind) {
  for (int tries = 0; tries < 5; ++tries, co_await sleep_for(1s)) {
    const auto resource = co_await attempt(client.discovery().resolve(kind));
    if (resource) co_return *resource;
    if (resource.error().kind() != ErrorKind::unserved) throw Error(resource.error());
  }
  throw not_served(kind);
}

}  // namespace

template <class T>
T TestCluster::run(Task<T> task) {
  std::optional<T> result;
  runner_(store(std::move(task), result));
  if (!result) throw Error("a request of the test did not end");
  return std::move(*result);
}

Key TestCluster::locate(const Kind& kind, Key key) {
  const auto resource = run(resolve_patiently(*client_, kind));
  if (key.ns.empty()) key.ns = ns_;
  if (!resource->namespaced) key.ns.clear();
  return key;
}

void TestCluster::use_namespace(std::string name) {
  if (!get(kinds::namespace_, {.name = name})) {
    create(Json{{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", name}}}});
  }
  ns_ = std::move(name);
}

Object TestCluster::write(Verb verb, const Json& object) {
  const auto parsed = Object::from(object);
  const auto key = locate(parsed.kind(), parsed.key());
  return run(client_->write({.verb = verb,
                             .kind = parsed.kind(),
                             .key = key,
                             .body = to_text(object),
                             .field_manager = field_manager}));
}

Object TestCluster::create(const Json& object) { return write(Verb::create, object); }

Object TestCluster::apply(const Json& object) { return write(Verb::apply, object); }

Object TestCluster::apply_yaml(std::string_view documents) {
  Object last;
  for (const auto& document : parse_yaml_documents(documents)) last = apply(document);
  return last;
}

Object TestCluster::patch(const Kind& kind, const Key& key, const Json& changes, std::string subresource) {
  return run(client_->write(
      {Verb::merge_patch, kind, locate(kind, key), to_text(changes), std::move(subresource), field_manager}));
}

void TestCluster::remove(const Kind& kind, const Key& key, Propagation propagation) {
  if (const auto object = get(kind, key)) {
    run(client_->write({Verb::remove, kind, object.key(), delete_options(object.uid(), propagation)}));
  }
}

Object TestCluster::get(const Kind& kind, const Key& key) {
  return run(client_->get(kind, locate(kind, key))).value_or(Object());
}

Object TestCluster::require(const Kind& kind, const Key& key) {
  auto object = get(kind, key);
  if (!object) throw Error(fmt::format("there is no {} {}", kind.name, locate(kind, key).str()));
  return object;
}

std::vector<Object> TestCluster::list(const Kind& kind, std::optional<std::string> ns) {
  return run(client_->list({.kind = kind, .ns = std::move(ns).value_or(ns_)}));
}

Json without_cel_rules(Json crd) {
  if (crd.is_object()) crd.erase("x-kubernetes-validations");
  if (!crd.is_structured()) return crd;
  for (auto& part : crd) part = without_cel_rules(std::move(part));
  return crd;
}

}  // namespace troupe::testing
