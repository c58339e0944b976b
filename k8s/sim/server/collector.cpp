#include <algorithm>

#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/collector.hpp>

namespace troupe::sim {
namespace {

JsonView owners_of(const Object& object) { return object.metadata()["ownerReferences"]; }

bool waits_for_dependents(const Object& object) {
  return object.terminating() && object.has_finalizer(foreground_finalizer);
}

std::string delete_options(std::string_view policy) { return to_text({{"propagationPolicy", policy}}); }

}  // namespace

void Collector::observe(const std::string& collection, const Change& change) {
  const Place place{collection, change.latest().key()};
  if (full_ && owners_of(change.before).text() != owners_of(change.after).text()) index_owners(place, change);
  if (full_ &&
      (!change.after || (waits_for_dependents(change.after) && !waits_for_dependents(change.before)))) {
    enqueue_dependents(change.latest().uid());
  }
  if (change.after.terminating() && (full_ || collection == definition_collection)) enqueue(place);
  if (change.after) return;
  swept_.erase(std::string(change.before.uid()));
  for (const Place& container : {Place{std::string(namespace_collection), {"", place.key.ns}},
                                 Place{std::string(definition_collection), {"", collection}}}) {
    if (!swept_.empty() && swept_.contains(cluster_.store.get(container.collection, container.key).uid()))
      enqueue(container);
  }
}

void Collector::start_over() {
  queue_.clear();
  queued_.clear();
  dependents_.clear();
  swept_.clear();
  for (const auto& [name, collection] : cluster_.store.collections()) {
    for (const auto& [key, object] : collection.objects) observe(name, {.after = object});
  }
}

void Collector::index_owners(const Place& place, const Change& change) {
  for (const JsonView owner : owners_of(change.before).elements()) {
    const auto entry = dependents_.find(owner["uid"].raw_string());
    if (entry != dependents_.end() && entry->second.erase(place) > 0 && entry->second.empty())
      dependents_.erase(entry);
    if (state_of(owner, place.key.ns) != OwnerState::waiting) continue;
    if (const auto owner_place = place_of(owner, place.key.ns)) enqueue(*owner_place);
  }
  for (const JsonView owner : owners_of(change.after).elements()) {
    dependents_[std::string(owner["uid"].raw_string())].insert(place);
    if (state_of(owner, place.key.ns) != OwnerState::present) enqueue(place);
  }
}

void Collector::enqueue(const Place& place) {
  if (queued_.insert(place).second) queue_.push_back(place);
}

void Collector::enqueue_dependents(std::string_view uid) {
  for (const Place& dependent : dependents_of(uid)) enqueue(dependent);
}

const std::set<Collector::Place>& Collector::dependents_of(std::string_view uid) const {
  static const std::set<Place> none;
  const auto found = dependents_.find(uid);
  return found == dependents_.end() ? none : found->second;
}

// Nothing if the kind is not served, or a cluster-scoped object names a namespaced owner.
std::optional<Collector::Place> Collector::place_of(JsonView owner, std::string_view dependent_ns) const {
  const ResourcePtr resource = cluster_.catalog.find({owner["apiVersion"].string(), owner["kind"].string()});
  if (!resource || (resource->namespaced() && dependent_ns.empty())) return std::nullopt;
  return Place{resource->collection,
               {std::string(resource->namespaced() ? dependent_ns : ""), owner["name"].string()}};
}

Collector::OwnerState Collector::state_of(JsonView owner, std::string_view dependent_ns) const {
  const auto place = place_of(owner, dependent_ns);
  if (!place) return OwnerState::present;
  const Object object = cluster_.store.get(place->collection, place->key);
  if (!object || object.uid() != owner["uid"].raw_string()) return OwnerState::gone;
  return waits_for_dependents(object) ? OwnerState::waiting : OwnerState::present;
}

void Collector::step() {
  const Place place = std::move(queue_.front());
  queue_.pop_front();
  queued_.erase(place);
  const Object object = cluster_.store.get(place.collection, place.key);
  if (object.terminating()) {
    finish_deletion(place, object);
  } else if (!owners_of(object).empty()) {
    follow_owners(place, object);
  }
}

void Collector::follow_owners(const Place& place, const Object& object) {
  std::set<std::string> present;
  std::set<OwnerState> states;
  for (const JsonView owner : owners_of(object).elements()) {
    const OwnerState state = state_of(owner, place.key.ns);
    states.insert(state);
    if (state == OwnerState::present) present.insert(owner["uid"].string());
  }
  if (!present.empty()) {
    if (states.size() > 1)
      keep_owners(place, object, [&](Json& owner) { return present.contains(text_at(owner, "uid")); });
    return;
  }
  const auto& dependents = dependents_of(object.uid());
  if (!states.contains(OwnerState::waiting) || dependents.empty()) {
    const bool has_policy =
        object.has_finalizer(orphan_finalizer) || object.has_finalizer(foreground_finalizer);
    request("DELETE", place, has_policy ? "" : delete_options("Background"));
    return;
  }
  // A dependent that already waits may be one of this object's owners: in a cycle, one must give way.
  if (std::ranges::any_of(dependents, [&](const Place& other) {
        return waits_for_dependents(cluster_.store.get(other.collection, other.key));
      })) {
    keep_owners(place, object, [](Json& owner) {
      owner["blockOwnerDeletion"] = false;
      return true;
    });
  }
  request("DELETE", place, delete_options("Foreground"));
}

void Collector::finish_deletion(const Place& place, const Object& object) {
  if (object.has_finalizer(orphan_finalizer)) {
    for (const Place& dependent : std::set(dependents_of(object.uid()))) {
      keep_owners(dependent, cluster_.store.get(dependent.collection, dependent.key),
                  [&](Json& owner) { return text_at(owner, "uid") != object.uid(); });
    }
    drop_finalizer(place, object, orphan_finalizer);
  } else if (object.has_finalizer(foreground_finalizer)) {
    if (!is_blocked(object)) drop_finalizer(place, object, foreground_finalizer);
  } else if (object.has_finalizer(claim_finalizer)) {
    drop_finalizer(place, object, claim_finalizer);
  } else if (place.collection == definition_collection && object.has_finalizer(definition_finalizer)) {
    if (sweep(object, {place.key.name}, "")) drop_finalizer(place, object, definition_finalizer);
  } else if (place.collection == namespace_collection &&
             object["spec"]["finalizers"].text().contains(R"("kubernetes")")) {
    std::vector<std::string> collections;
    for (const auto& [name, collection] : cluster_.store.collections()) collections.push_back(name);
    if (!sweep(object, collections, place.key.name)) return;
    Json finalized = object.tree();
    std::erase(finalized["spec"]["finalizers"].get_ref<Json::array_t&>(), Json("kubernetes"));
    request("PUT", place, to_text(finalized), "finalize");
  }
}

bool Collector::is_blocked(const Object& owner) const {
  return std::ranges::any_of(dependents_of(owner.uid()), [&](const Place& place) {
    const Object dependent = cluster_.store.get(place.collection, place.key);
    for (const JsonView reference : owners_of(dependent).elements()) {
      if (reference["uid"].raw_string() == owner.uid() && reference["blockOwnerDeletion"].boolean() == true)
        return true;
    }
    return false;
  });
}

// Deletes the contents the first time, since nothing can be added later. Returns whether all are gone.
bool Collector::sweep(const Object& container, const std::vector<std::string>& collections,
                      std::string_view ns) {
  const bool first = swept_.emplace(container.uid()).second;
  const auto contents = [&](std::size_t most) {
    std::vector<Place> places;
    for (const std::string& name : collections) {
      cluster_.store.collection(name).scan(cluster_.store.revision(), ns, {}, [&](const Object& object) {
        places.emplace_back(name, object.key());
        return places.size() < most;
      });
    }
    return places;
  };
  if (first) {
    for (const Place& place : contents(SIZE_MAX)) request("DELETE", place, delete_options("Background"));
  }
  return contents(1).empty();
}

void Collector::request(const char* method, const Place& place, const std::string& body,
                        const char* subresource) {
  Request request{.method = method,
                  .resource = cluster_.catalog.stored_in(place.collection),
                  .key = place.key,
                  .subresource = subresource,
                  .user_agent = "kube-controller-manager",
                  .body = body};
  if (request.method == "PATCH") request.content_type = "application/merge-patch+json";
  if (request.resource) send_(request);
}

void Collector::keep_owners(const Place& place, const Object& object,
                            const std::function<bool(Json&)>& keep) {
  Json kept;
  for (const JsonView reference : owners_of(object).elements()) {
    Json owner = parse_json(reference.text());
    if (keep(owner)) kept.push_back(std::move(owner));
  }
  request("PATCH", place, to_text({{"metadata", {{"ownerReferences", kept}}}}));
}

void Collector::drop_finalizer(const Place& place, const Object& object, std::string_view name) {
  Json kept;
  for (const JsonView finalizer : object.metadata()["finalizers"].elements()) {
    if (!finalizer.is(name)) kept.push_back(finalizer.string());
  }
  request("PATCH", place, to_text({{"metadata", {{"finalizers", kept}}}}));
}

}  // namespace troupe::sim
