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

}  // namespace

Object Store::find(std::string_view ns, std::string_view name) const {
  const auto found = objects_.find(Name(ns, name));
  return found == objects_.end() ? Object() : *found;
}

const Store::Objects& Store::indexed(const std::string& index_name, std::string_view value) {
  const auto [entry, is_new] = indexes_.try_emplace(index_name);
  Index& index = entry->second;
  if (is_new) {
    for (const auto& object : objects_) {
      for (const auto each : indexed_values(object, index_name)) index[std::string(each)].insert(object);
    }
  }
  static const Objects none;
  const auto bucket = index.find(value);
  return bucket == index.end() ? none : bucket->second;
}

std::vector<Object> Store::select(std::string_view ns, const Selector& selector, std::string_view owner_uid) {
  const Objects* candidates = &objects_;
  if (!owner_uid.empty()) {
    candidates = &indexed(std::string(owner_index), owner_uid);
  } else {
    for (const auto& [key, op, values] : selector.requirements()) {
      if (op != Selector::Operator::in || values.size() != 1) continue;
      const auto& bucket = indexed(key, values.front());
      if (bucket.size() < candidates->size()) candidates = &bucket;
    }
  }
  std::vector<Object> found;
  for (auto object = candidates->lower_bound(Name(ns, ""));
       object != candidates->end() && (ns.empty() || object->ns() == ns); ++object) {
    if (selector.matches_everything() || selector.matches(object->metadata()["labels"]))
      found.push_back(*object);
  }
  return found;
}

void Store::replace(const Object& before, const Object& after) {
  if (before) objects_.erase(before);
  if (after) objects_.insert(after);
  for (auto& [name, index] : indexes_) {
    for (const auto value : indexed_values(before, name)) {
      const auto bucket = index.find(value);
      if (bucket == index.end()) continue;
      bucket->second.erase(before);
      if (bucket->second.empty()) index.erase(bucket);
    }
    for (const auto value : indexed_values(after, name)) index[std::string(value)].insert(after);
  }
}

}  // namespace troupe
