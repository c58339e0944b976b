// The cache's reads and state. How it changes is in cache_updates.cpp.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <troupe/actors/core/cache/cache.hpp>
#include <troupe/k8s/client/discovery.hpp>

namespace troupe {
namespace {

// The rest of the cluster may go on working, so a pass could act on what this cache has failed to see.
bool is_refusal(const Error& error) {
  const int code = error.status().code;
  return code >= 400 && code != 410 && code != 429;
}

}  // namespace

Cache::Cache(CacheSpec spec, std::shared_ptr<Timeline> timeline)
    : spec_(std::move(spec)),
      trim_(spec_.kind, spec_.projection, spec_.managers),
      timeline_(std::move(timeline)) {}

CacheState Cache::state(ReadSet* reader) const {
  const std::scoped_lock lock(mutex_);
  if (reader != nullptr) reader->subscribe(make_topic(this, TopicType::availability));
  return state_;
}

void Cache::require_served(ReadSet& reader) const {
  const std::scoped_lock lock(mutex_);
  if (state_ != CacheState::unserved) return;
  reader.subscribe(make_topic(this, TopicType::availability));
  throw not_served(spec_.kind);
}

void Cache::require_sight(std::string_view ns, ReadSet& reader) const {
  const std::scoped_lock lock(mutex_);
  require_sight_locked(ns, reader);
}

void Cache::require_sight_locked(std::string_view ns, ReadSet& reader) const {
  for (const auto& [scope, trouble] : troubles_) {
    if (!is_refusal(trouble) || (!ns.empty() && !scope.empty() && ns != scope)) continue;
    reader.subscribe(make_topic(this, TopicType::availability));
    throw Error(ErrorKind::stale, trouble.what());
  }
}

std::optional<Error> Cache::trouble() const {
  const std::scoped_lock lock(mutex_);
  if (troubles_.empty()) return std::nullopt;
  return troubles_.begin()->second;
}

bool Cache::namespaced() const {
  const std::scoped_lock lock(mutex_);
  return namespaced_;
}

std::size_t Cache::size() const {
  const std::scoped_lock lock(mutex_);
  return store_.size();
}

Handle Cache::listen(std::shared_ptr<Router> router, std::function<void()> on_state) {
  const std::scoped_lock lock(mutex_);
  listeners_[next_id_] = {std::move(router), std::move(on_state)};
  return Handle([self = shared_from_this(), id = next_id_++] {
    const std::scoped_lock lock(self->mutex_);
    self->listeners_.erase(id);
  });
}

void Cache::set_state(CacheState state) {
  if (std::exchange(state_, state) == state) return;
  const Cause cause{CauseType::change,
                    spec_.kind.name + (state == CacheState::synced ? " is served" : " is no longer served")};
  for (const auto& [id, listener] : listeners_) {
    listener.router->notify(make_topic(this, TopicType::availability), cause);
    listener.on_state();
  }
}

void Cache::set_trouble(const std::string& scope, const Error* error) {
  const std::scoped_lock lock(mutex_);
  if (error == nullptr) return clear_trouble(scope);
  // An outage does not end a refusal: only a watch that works does.
  const auto known = troubles_.find(scope);
  if (known != troubles_.end() && is_refusal(known->second) && !is_refusal(*error)) return;
  troubles_.insert_or_assign(scope, error->during("watching " + spec_.kind.name));
  for (const auto& [id, listener] : listeners_) listener.on_state();
}

void Cache::clear_trouble(const std::string& scope) {
  const auto ended = troubles_.extract(scope);
  if (!ended) return;
  const Cause cause{CauseType::change, spec_.kind.name + " can be read again"};
  for (const auto& [id, listener] : listeners_) {
    if (is_refusal(ended.mapped())) listener.router->notify(make_topic(this, TopicType::availability), cause);
    listener.on_state();
  }
}

std::string Cache::scope_of(std::string_view ns) const {
  if (spec_.namespaces.empty()) return "";
  return ns.empty() ? spec_.namespaces.front() : std::string(ns);
}

bool Cache::covers(const Key& key) const {
  return (spec_.name.empty() || spec_.name == key.name) &&
         (spec_.namespaces.empty() || key.ns.empty() ||
          std::ranges::find(spec_.namespaces, key.ns) != spec_.namespaces.end());
}

void Cache::require_watched(std::string_view ns) const {
  if (covers({std::string(ns), spec_.name})) return;
  throw Error(fmt::format(R"({} is watched in {} only, not in "{}")", spec_.kind.name,
                          fmt::join(spec_.namespaces, ", "), ns));
}

void Cache::require_present_era(ReadSet& reader) const {
  if (!oldest_era_ || *oldest_era_ == timeline_->era()) return;
  reader.subscribe(make_topic(this, TopicType::availability));
  throw Error(ErrorKind::stale, fmt::format("waiting for {} to be listed anew", spec_.kind.name));
}

void Cache::note_oldest_era() {
  std::optional<Timeline::Era> oldest;
  if (!eras_.empty()) oldest = std::ranges::min(eras_ | std::views::values);
  const auto before = std::exchange(oldest_era_, oldest);
  if (!before || before == oldest) return;
  const Cause cause{CauseType::change, spec_.kind.name + " was listed anew"};
  for (const auto& [id, listener] : listeners_)
    listener.router->notify(make_topic(this, TopicType::availability), cause);
}

void Cache::throw_stale(Doubted& doubted, const ReadSet& reader) const {
  // One that has itself raised a doubt would raise it again if woken at once, so it backs off instead.
  const bool waits = !reader.raised_doubt();
  if (waits && (doubted.readers.empty() || doubted.readers.back() != reader.who()))
    doubted.readers.push_back(reader.who());
  throw Error(ErrorKind::stale, "waiting for a live read of a " + spec_.kind.name);
}

Object Cache::get(const Key& key, ReadSet& reader, bool subscribe) {
  const std::scoped_lock lock(mutex_);
  const auto ns = namespaced_ ? std::string_view(key.ns) : "";
  require_watched(ns);
  require_present_era(reader);
  if (subscribe) reader.subscribe(make_topic(this, TopicType::key, ns, key.name));
  // The scope is a guess until the kind has been listed.
  if (subscribe && state_ != CacheState::synced) reader.subscribe(make_topic(this, TopicType::availability));
  if (!doubts_.empty()) {
    const auto doubt = doubts_.find({std::string(ns), key.name});
    if (doubt != doubts_.end()) throw_stale(doubt->second, reader);
  }
  auto object = store_.find(ns, key.name);
  if (!object) require_sight_locked(ns, reader);
  return object;
}

void Cache::list(std::string_view ns, const Selector& selector, std::string_view owner_uid, ReadSet& reader,
                 bool subscribe, const Store::Visit& visit) {
  const std::scoped_lock lock(mutex_);
  if (!namespaced_) ns = "";
  require_watched(ns);
  require_present_era(reader);
  require_sight_locked(ns, reader);
  if (subscribe) {
    if (state_ != CacheState::synced) reader.subscribe(make_topic(this, TopicType::availability));
    if (!owner_uid.empty()) {
      reader.subscribe(make_topic(this, TopicType::owner, owner_uid));
    } else if (selector.matches_everything()) {
      reader.subscribe(make_topic(this, TopicType::collection, ns));
    } else {
      reader.subscribe(this, ns, selector);
    }
  }
  const auto may_be_listed = [&](const Object& candidate) {
    const auto owns = [&](JsonView owner) { return owner["uid"].is(owner_uid); };
    return !candidate || (selector.matches(candidate.metadata()["labels"]) &&
                          (owner_uid.empty() ||
                           std::ranges::any_of(candidate.metadata()["ownerReferences"].elements(), owns)));
  };
  for (auto doubt = doubts_.lower_bound({std::string(ns), ""});
       doubt != doubts_.end() && (ns.empty() || doubt->first.ns == ns); ++doubt) {
    if (std::ranges::any_of(doubt->second.candidates, may_be_listed)) throw_stale(doubt->second, reader);
  }
  store_.select(ns, selector, owner_uid, visit);
}

Absence Cache::absence(const Key& key, std::string_view once_seen_at) const {
  const std::scoped_lock lock(mutex_);
  if (state_ == CacheState::unserved) return {Absence::Cause::lost};
  // A filtered cache need not have seen it.
  return absences_.of({namespaced_ ? key.ns : "", key.name}, spec_.filtered() ? "" : once_seen_at);
}

void Cache::remember_deletions() {
  const std::scoped_lock lock(mutex_);
  absences_.remember_deletions();
}

void Cache::doubt_deletions(std::string_view ns) {
  const std::scoped_lock lock(mutex_);
  absences_.doubt_deletions(ns);
}

std::uint64_t Cache::losses() const {
  const std::scoped_lock lock(mutex_);
  return absences_.losses();
}

std::uint64_t Cache::deletions() const {
  const std::scoped_lock lock(mutex_);
  return deletions_;
}

Object Cache::peek(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  return store_.find(namespaced_ ? std::string_view(key.ns) : "", key.name);
}

void Cache::for_each_key(const std::function<void(Key)>& visit) const {
  const std::scoped_lock lock(mutex_);
  store_.for_each_key(visit);
}

bool Cache::holds(const Key& key) const {
  const std::scoped_lock lock(mutex_);
  return store_.holds(key.ns, key.name);
}

void Cache::for_each(const std::function<void(const Object&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  store_.for_each(visit);
}

void Cache::on_doubt(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  on_doubt_ = std::move(callback);
}

std::optional<Cache::Doubt> Cache::next_doubt() const {
  const std::scoped_lock lock(mutex_);
  if (doubts_.empty()) return std::nullopt;
  // The oldest, so that a key that keeps falling in doubt cannot hold up the others.
  const auto oldest =
      std::ranges::min_element(doubts_, {}, [](const auto& entry) { return entry.second.ticket; });
  return Doubt{oldest->first, oldest->second.ticket};
}

}  // namespace troupe
