#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <troupe/actors/core/cache/router.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/log.hpp>

namespace troupe {
namespace {

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

Cause cause_of(const Change& change) {
  if (change.first_list) return {CauseType::start};
  const Object& object = change.after ? change.after : change.before;
  const auto* what = "changed";
  if (!change.before) what = "appeared";
  if (!change.after) what = "went";
  return {CauseType::change, fmt::format("{} {} {}", object["kind"].raw_string(), object.key().str(), what)};
}

}  // namespace

void Router::map(const void* cache, std::size_t controller, KeysOf keys_of, bool on_first_list) {
  const std::scoped_lock lock(mutex_);
  mappings_[cache].push_back({controller, std::move(keys_of), on_first_list});
}

void Router::add(SlotId slot, Topic topic) {
  if (const auto [entry, is_new] = subscriptions_.try_emplace(topic, Audience{slot}); !is_new) {
    auto& [first, others] = entry->second;
    if (first == slot) return;
    if (!others) others = std::make_unique<std::set<SlotId>>();
    if (!others->insert(slot).second) return;
  }
  if (slot >= topics_of_slot_.size()) topics_of_slot_.resize(slot + std::size_t{1});
  topics_of_slot_[slot].push_back(topic);
}

bool Router::remove(SlotId slot, Topic topic) {
  const auto entry = subscriptions_.find(topic);
  auto& [first, others] = entry->second;
  if (!others || others->empty()) {
    subscriptions_.erase(entry);
    return true;
  }
  if (first == slot) first = slot = *others->begin();
  others->erase(slot);
  return false;
}

bool Router::idle() const {
  const std::scoped_lock lock(mutex_);
  return mappings_.empty() && subscriptions_.empty();
}

void Router::subscribe(SlotId slot, Topic topic) {
  const std::scoped_lock lock(mutex_);
  add(slot, topic);
}

Topic Router::subscribe(SlotId slot, const void* cache, std::string_view ns, const Selector& selector) {
  const auto topic = make_topic(cache, TopicType::selector, ns, selector.str());
  const std::scoped_lock lock(mutex_);
  add(slot, topic);
  if (filters_.contains(topic)) return topic;

  // Anchored on its least used label, so that `app=web,id=N` selectors do not all pile up under `app=web`.
  std::optional<std::pair<std::size_t, Topic>> best;
  for (const auto& [key, op, values] : selector.requirements()) {
    if (op != Selector::Operator::in || values.size() != 1) continue;
    const auto anchor = make_topic(cache, TopicType::label, ns, key, values.front());
    const auto others = filters_by_anchor_.find(anchor);
    const auto load = others == filters_by_anchor_.end() ? 0 : others->second.size();
    if (!best || load < best->first) best = {load, anchor};
  }
  const auto anchor = best ? best->second : make_topic(cache, TopicType::collection, ns);
  filters_.emplace(topic, Filter{anchor, selector});
  filters_by_anchor_[anchor].insert(topic);
  return topic;
}

void Router::retain(SlotId slot, std::vector<Topic> topics) {
  sort_unique(topics);
  topics.shrink_to_fit();
  const std::scoped_lock lock(mutex_);
  if (slot >= topics_of_slot_.size()) return;
  for (const auto topic : topics_of_slot_[slot]) {
    if (std::ranges::binary_search(topics, topic) || !remove(slot, topic)) continue;
    const auto filter = filters_.find(topic);
    if (filter == filters_.end()) continue;
    const auto anchored = filters_by_anchor_.find(filter->second.anchor);
    anchored->second.erase(topic);
    if (anchored->second.empty()) filters_by_anchor_.erase(anchored);
    filters_.erase(filter);
  }
  topics_of_slot_[slot] = std::move(topics);
}

bool Router::has_subscriptions(SlotId slot) const {
  const std::scoped_lock lock(mutex_);
  return slot < topics_of_slot_.size() && !topics_of_slot_[slot].empty();
}

void Router::collect(Topic topic, std::vector<SlotId>& slots) const {
  const auto entry = subscriptions_.find(topic);
  if (entry == subscriptions_.end()) return;
  const auto& [first, others] = entry->second;
  slots.push_back(first);
  if (others) slots.insert(slots.end(), others->begin(), others->end());
}

void Router::collect_selectors(Topic anchor, JsonView labels, std::vector<SlotId>& slots) const {
  const auto anchored = filters_by_anchor_.find(anchor);
  if (anchored == filters_by_anchor_.end()) return;
  for (const auto topic : anchored->second) {
    if (filters_.at(topic).selector.matches(labels)) collect(topic, slots);
  }
}

void Router::collect(const void* cache, const Object& object, std::vector<SlotId>& slots) const {
  if (!object || subscriptions_.empty()) return;
  collect(make_topic(cache, TopicType::key, object.ns(), object.name()), slots);
  for (const auto owner : object.metadata()["ownerReferences"].elements()) {
    collect(make_topic(cache, TopicType::owner, owner["uid"].raw_string()), slots);
  }
  for (const auto ns : std::array{object.ns(), std::string_view()}) {
    const auto collection = make_topic(cache, TopicType::collection, ns);
    collect(collection, slots);
    if (filters_.empty()) continue;
    const auto labels = object.metadata()["labels"];
    collect_selectors(collection, labels, slots);
    for (const auto& [key, value] : labels.members()) {
      collect_selectors(make_topic(cache, TopicType::label, ns, key.raw_string(), value.raw_string()), labels,
                        slots);
    }
  }
}

void Router::collect_keys(const Change& change, Wake& wake) const {
  const auto mappings = mappings_.find(change.cache);
  if (mappings == mappings_.end()) return;
  for (const auto& mapping : mappings->second) {
    if (change.first_list && !mapping.on_first_list) continue;
    for (const Object* object : {&change.before, &change.after}) {
      if (!*object) continue;
      for (auto& key : derive_keys(mapping.keys_of, *object))
        wake.keys.push_back({mapping.controller, std::move(key)});
    }
  }
}

void Router::changed(const Change& change) {
  Wake wake;
  const std::scoped_lock lock(mutex_);
  if (!deliver_) return;
  collect(change.cache, change.before, wake.slots);
  collect(change.cache, change.after, wake.slots);
  sort_unique(wake.slots);
  collect_keys(change, wake);
  for (const auto& [router, slot] : change.spared) {
    if (router.get() != this) continue;
    std::erase(wake.slots, slot);
    wake.spared.push_back(slot);
  }
  if (wake.slots.empty() && wake.keys.empty()) return;
  wake.cause = cause_of(change);
  deliver_(std::move(wake));
}

void Router::notify(Topic topic, const Cause& cause) {
  Wake wake{cause};
  const std::scoped_lock lock(mutex_);
  collect(topic, wake.slots);
  if (deliver_ && !wake.slots.empty()) deliver_(std::move(wake));
}

void Router::deliver(Wake wake) const {
  const std::scoped_lock lock(mutex_);
  if (deliver_) deliver_(std::move(wake));
}

void Router::close() {
  const std::scoped_lock lock(mutex_);
  deliver_ = nullptr;
}

std::vector<Key> derive_keys(const Router::KeysOf& keys_of, const Object& object) {
  try {
    return keys_of(object);
  } catch (...) {
    log::error("cannot derive keys from an object",
               {{"object", object.key().str()}, {"error", current_error().what()}});
    return {};
  }
}

void ReadSet::subscribe(Topic topic) {
  who_.router->subscribe(who_.slot, topic);
  topics_.push_back(topic);
}

void ReadSet::subscribe(const void* cache, std::string_view ns, const Selector& selector) {
  topics_.push_back(who_.router->subscribe(who_.slot, cache, ns, selector));
}

}  // namespace troupe
