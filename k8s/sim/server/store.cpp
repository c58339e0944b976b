#include <algorithm>

#include <fmt/format.h>

#include <troupe/k8s/sim/kinds/resource.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/store.hpp>

namespace troupe::sim {

Object with_version(const Object& object, Revision revision) {
  const std::string_view text = object.view().text();
  const std::string_view old = object.resource_version();
  const auto offset = static_cast<std::size_t>(old.data() - text.data());
  return Object::from_compact(
      fmt::format("{}{}{}", text.substr(0, offset), revision, text.substr(offset + old.size())));
}

std::deque<Change>::const_iterator Collection::first_after(Revision revision) const {
  return std::ranges::upper_bound(history, revision, {}, &Change::revision);
}

void Collection::scan(Revision revision, std::string_view ns, const Key& start,
                      const std::function<bool(const Object&)>& visit) const {
  std::map<Key, Object> changed_since;
  for (auto change = first_after(revision); change != history.end(); ++change) {
    changed_since.try_emplace(change->latest().key(), change->before);
  }
  const Key first = std::max(start, Key{std::string(ns), ""});
  auto current = objects.lower_bound(first);
  auto past = std::as_const(changed_since).lower_bound(first);
  while (current != objects.end() || past != changed_since.end()) {
    const bool from_past =
        past != changed_since.end() && (current == objects.end() || past->first <= current->first);
    if (from_past && current != objects.end() && past->first == current->first) ++current;
    const auto& [key, object] = from_past ? *past++ : *current++;
    if (!ns.empty() && key.ns != ns) return;
    if (object && !visit(object)) return;
  }
}

const Collection& Store::collection(std::string_view name) const {
  static const Collection empty;
  const auto found = collections_.find(name);
  return found == collections_.end() ? empty : found->second;
}

Object Store::get(std::string_view collection, const Key& key) const {
  const auto& objects = this->collection(collection).objects;
  const auto found = objects.find(key);
  return found == objects.end() ? Object() : found->second;
}

bool Store::remembers(std::string_view collection, Revision revision) const {
  return revision >= std::max(compacted_, this->collection(collection).forgotten);
}

Object Store::put(const std::string& collection, Json& object) {
  object["metadata"]["resourceVersion"] = std::to_string(++revision_);
  Object stored = to_object(object);
  Collection& target = collections_[collection];
  const Key key{text_at(object, "metadata", "namespace"), text_at(object, "metadata", "name")};
  record(collection, target, {revision_, std::exchange(target.objects[key], stored), stored});
  return stored;
}

void Store::remove(const std::string& collection, const Key& key) {
  Collection& target = collections_[collection];
  if (auto removed = target.objects.extract(key))
    record(collection, target, {++revision_, removed.mapped(), {}});
}

void Store::record(const std::string& name, Collection& collection, const Change& change) {
  collection.history.push_back(change);
  if (collection.history.size() > history_limit_) {
    collection.forgotten = collection.history.front().revision;
    collection.history.pop_front();
  }
  observer_(name, change);
}

void Store::compact() {
  // Moving on first expires even the version of the latest list, as other writes soon do on a real server.
  compacted_ = ++revision_;
  for (auto& [name, collection] : collections_) collection.history.clear();
}

Contents Store::contents() const {
  Contents contents{.revision = revision_};
  for (const auto& [name, collection] : collections_) contents.collections[name] = collection.objects;
  return contents;
}

void Store::replace(const Contents& contents) {
  collections_.clear();
  for (const auto& [name, objects] : contents.collections) collections_[name].objects = objects;
  compacted_ = revision_ = contents.revision;
}

}  // namespace troupe::sim
