#include <ranges>

#include <troupe/actors/core/cache/store.hpp>

namespace troupe {
namespace {

// No label can have this key.
constexpr std::string_view owner_index = "/owners";

std::vector<std::string_view> indexed_values(const Object& object, std::string_view index_name) {
  std::vector<std::string_view> values;
  if (index_name == owner_index) {
    for (const auto owner : object.metadata()["ownerReferences"].elements())
      values.push_back(owner["uid"].raw_string());
  } else if (const auto value = object.label(index_name)) {
    values.push_back(*value);
  }
  return values;
}

template <class Set>
auto in_namespace(const Set& objects, std::string_view ns) {
  if (ns.empty()) return std::ranges::subrange(objects.begin(), objects.end());
  const auto next_ns = std::string(ns) + '\0';
  return std::ranges::subrange(objects.lower_bound(Store::Name(ns, "")),
                               objects.lower_bound(Store::Name(next_ns, "")));
}

}  // namespace

Object Store::find(std::string_view ns, std::string_view name) const {
  const auto found = by_name_.find(Name(ns, name));
  return found == by_name_.end() ? Object() : packer_.unpack(**found);
}

void Store::for_each_key(const std::function<void(Key)>& visit) const {
  for (const auto& packed : objects_) visit({std::string(packed.ns()), std::string(packed.name())});
}

void Store::fill(Objects objects) {
  objects_ = std::move(objects);
  indexes_.clear();
  by_name_.reserve(objects_.size());
  for (auto object = objects_.begin(); object != objects_.end(); ++object) by_name_.insert(object);
}

void Store::for_each(const Visit& visit) const {
  for (const auto& packed : objects_) visit(packer_.unpack(packed));
}

std::vector<Key> Store::keys_not_in(const Objects& others, std::string_view ns) const {
  std::vector<Key> keys;
  for (const auto& packed : in_namespace(objects_, ns)) {
    if (!others.contains(packed)) keys.push_back({std::string(packed.ns()), std::string(packed.name())});
  }
  return keys;
}

const Store::Bucket& Store::indexed(const std::string& index_name, std::string_view value) {
  const auto [entry, is_new] = indexes_.try_emplace(index_name);
  Index& index = entry->second;
  if (is_new) {
    for (const auto& packed : objects_) {
      const auto object = packer_.unpack(packed);
      for (const auto each : indexed_values(object, index_name)) index[std::string(each)].insert(&packed);
    }
  }
  static const Bucket none;
  const auto bucket = index.find(value);
  return bucket == index.end() ? none : bucket->second;
}

void Store::select(std::string_view ns, const Selector& selector, std::string_view owner_uid,
                   const Visit& visit) {
  const Bucket* candidates = nullptr;
  if (!owner_uid.empty()) {
    candidates = &indexed(std::string(owner_index), owner_uid);
  } else {
    for (const auto& [key, op, values] : selector.requirements()) {
      if (op != Selector::Operator::in || values.size() != 1) continue;
      const auto& bucket = indexed(key, values.front());
      if (candidates == nullptr || bucket.size() < candidates->size()) candidates = &bucket;
    }
  }
  const auto consider = [&](const Packed& packed) {
    const auto object = packer_.unpack(packed);
    if (selector.matches_everything() || selector.matches(object.metadata()["labels"])) visit(object);
  };
  if (candidates == nullptr) {
    for (const auto& packed : in_namespace(objects_, ns)) consider(packed);
  } else {
    for (const auto* packed : in_namespace(*candidates, ns)) consider(*packed);
  }
}

void Store::replace(const Object& before, const Object& after, Objects::node_type packed) {
  auto position = objects_.end();  // Right for a list, which comes in order.
  if (before) {
    const auto named = by_name_.find(Name(before.ns(), before.name()));
    const auto old = *named;
    by_name_.erase(named);
    for (auto& [name, index] : indexes_) {
      for (const auto value : indexed_values(before, name)) {
        const auto bucket = index.find(value);
        if (bucket == index.end()) continue;
        bucket->second.erase(&*old);
        if (bucket->second.empty()) index.erase(bucket);
      }
    }
    position = objects_.erase(old);
  }
  if (!after) return;
  const auto added =
      packed ? objects_.insert(position, std::move(packed)) : objects_.insert(position, packer_.pack(after));
  by_name_.insert(added);
  for (auto& [name, index] : indexes_) {
    for (const auto value : indexed_values(after, name)) index[std::string(value)].insert(&*added);
  }
}

}  // namespace troupe
