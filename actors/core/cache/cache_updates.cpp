// How a cache merges what it hears from lists, watch events, replies to writes and live reads.
#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/cache/cache.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_candidates = 8;

/// A version that cannot be compared counts as neither.
bool after(std::string_view version, std::string_view other) { return compare_versions(version, other) > 0; }
bool up_to(std::string_view version, std::string_view other) {
  return !other.empty() && compare_versions(version, other) <= 0;
}

}  // namespace

void Cache::wake(const Subscriber& subscriber, const Key& key) const {
  subscriber.router->deliver(
      {.cause = {CauseType::change, fmt::format("{} {} changed", spec_.kind.name, key.str())},
       .slots = {subscriber.slot}});
}

void Cache::note_absence(const Key& key, Absence::Cause cause, const Object& last_seen) {
  const auto reached = versions_.find(scope_of(key.ns));
  absences_.went(key, {cause, std::string(last_seen.uid())},
                 reached == versions_.end() ? "" : reached->second);
}

void Cache::drop(const Key& key, Absence::Cause cause) {
  ++deletions_;
  note_absence(key, cause, store_.find(key.ns, key.name));
  put(key, {});
}

void Cache::put(const Key& key, const Object& after, const Subscriber* writer,
                Store::Objects::node_type packed) {
  const Object before = store_.find(key.ns, key.name);
  if (!before && !after) return;
  store_.replace(before, after, std::move(packed));
  if (after) {
    absences_.is_back(key);
  } else {
    note_absence(key, Absence::Cause::deleted, before);
  }
  if (before && after && same_content(before, after) &&
      (!spec_.follows_versions() || before.resource_version() == after.resource_version()))
    return;

  std::vector<Subscriber> spared;
  if (writer != nullptr) spared.push_back(*writer);
  if (const auto lead = leads_.find(key); lead != leads_.end()) {
    for (auto& flight : lead->second.flights) {
      flight.missed.emplace_back(after.resource_version());
      spared.push_back(flight.writer);
    }
  }
  const Change change{this, before, after, spared, state_ != CacheState::synced};
  for (const auto& [id, listener] : listeners_) listener.router->changed(change);
}

void Cache::forget_if_settled(Leads::iterator lead) {
  const auto& [version, dead_uid, echoes, flights] = lead->second;
  if (version.empty() && dead_uid.empty() && flights.empty()) leads_.erase(lead);
}

bool Cache::is_news(const Key& key, std::string_view version) const {
  const auto watched = versions_.find(scope_of(key.ns));
  if (watched != versions_.end() && !after(version, watched->second)) return false;
  const auto lead = leads_.find(key);
  return lead == leads_.end() || !up_to(version, lead->second.version);
}

void Cache::stage(Store::Objects& list, const Object& object) {
  const std::scoped_lock lock(mutex_);
  list.insert(list.end(), store_.packer().pack(object));
}

void Cache::listed(const std::string& scope, Store::Objects objects, std::string_view version,
                   Timeline::Era era, bool namespaced) {
  const std::scoped_lock lock(mutex_);
  namespaced_ = namespaced;
  versions_[scope] = version;
  const bool went_back = std::exchange(eras_.try_emplace(scope, era).first->second, era) != era;
  // Any list may skip what was made and deleted since the last event.
  absences_.begin_at(version);
  const auto listed_as = [&](const Key& key) {
    const auto found = objects.find(Store::Name(key.ns, key.name));
    return found == objects.end() ? Object() : store_.packer().unpack(*found);
  };

  for (auto& [key, lead] : leads_) {
    if (scope_of(key.ns) != scope) continue;
    if (went_back) lead.version = version;
    const bool list_is_newer = lead.version.empty() || up_to(lead.version, version);
    if (went_back || (list_is_newer && listed_as(key).uid() != lead.dead_uid)) lead.dead_uid.clear();
  }
  catch_up(scope, version, true);
  const auto we_know_better = [this](const Key& key) {
    const auto lead = leads_.find(key);
    return lead != leads_.end() && !(lead->second.version.empty() && lead->second.dead_uid.empty());
  };

  if (store_.size() == 0 && leads_.empty() && !anyone_cares()) {
    store_.fill(std::exchange(objects, {}));
  } else {
    // The list that shows a restore is still of the era before it.
    const auto cause = went_back || era != timeline_->era() ? Absence::Cause::lost : Absence::Cause::missed;
    for (const auto& key : store_.keys_not_in(objects, namespaced ? scope : "")) {
      if (!we_know_better(key)) drop(key, cause);
    }
  }
  while (!objects.empty()) {
    auto packed = objects.extract(objects.begin());
    const auto object = store_.packer().unpack(packed.value());
    if (const auto key = object.key(); !we_know_better(key)) put(key, object, nullptr, std::move(packed));
  }
  note_oldest_era();
  if (!namespaced || versions_.size() >= spec_.namespaces.size()) set_state(CacheState::synced);
}

bool Cache::anyone_cares() const {
  return std::ranges::any_of(listeners_, [](const auto& entry) { return !entry.second.router->idle(); });
}

void Cache::reached(const std::string& scope, std::string_view version) {
  const std::scoped_lock lock(mutex_);
  versions_[scope] = version;
  catch_up(scope, version, false);
}

// A list skips events, so a writer may never hear that its reply held someone else's change.
void Cache::catch_up(const std::string& scope, std::string_view version, bool wake_writers) {
  for (auto next = leads_.begin(); next != leads_.end();) {
    const auto entry = next++;
    auto& [key, lead] = *entry;
    if (scope_of(key.ns) != scope) continue;
    if (wake_writers) {
      for (const auto& echo : lead.echoes) wake(echo.writer, key);
    }
    if (after(lead.version, version)) continue;
    lead.version.clear();
    lead.echoes.clear();
    forget_if_settled(entry);
  }
}

bool Cache::is_old_news(Lead& lead, const Object& object, bool deleted) {
  const auto version = object.resource_version();
  const bool dead = !lead.dead_uid.empty() && object.uid() == lead.dead_uid;
  const bool old = dead || up_to(version, lead.version);
  const bool ours = std::erase_if(lead.echoes, [&](const Echo& echo) { return echo.version == version; }) > 0;
  if (old && !ours && !dead) {
    // Someone else's change, which the writers got inside their replies without having asked for it.
    for (const auto& echo : lead.echoes) {
      if (after(echo.version, version)) wake(echo.writer, object.key());
    }
  }
  if (dead && deleted) lead.dead_uid.clear();
  if (!after(lead.version, version)) {
    lead.version.clear();
    lead.echoes.clear();
  }
  return old;
}

void Cache::observed(const Object& object, bool deleted) {
  const auto key = object.key();
  const std::scoped_lock lock(mutex_);
  versions_[scope_of(key.ns)] = object.resource_version();
  if (const auto lead = leads_.find(key); lead != leads_.end()) {
    const bool old = is_old_news(lead->second, object, deleted);
    forget_if_settled(lead);
    if (old) return;
  }
  if (deleted) ++deletions_;
  put(key, deleted ? Object() : object);
}

bool Cache::absorb_echo(const Key& key, std::string_view version) {
  const std::scoped_lock lock(mutex_);
  const auto lead = leads_.find(key);
  if (lead == leads_.end() || version.empty() || !lead->second.dead_uid.empty() ||
      lead->second.version != version)
    return false;
  versions_[scope_of(key.ns)] = version;
  lead->second.version.clear();
  lead->second.echoes.clear();
  forget_if_settled(lead);
  return true;
}

void Cache::set_unserved(const std::string& scope) {
  const std::scoped_lock lock(mutex_);
  if (state_ == CacheState::synced) absences_.doubt_deletions("");
  // First, so that whoever is woken by an object going can tell that it was not deleted.
  set_state(CacheState::unserved);
  versions_.erase(scope);
  eras_.erase(scope);
  note_oldest_era();
  for (auto next = leads_.begin(); next != leads_.end();) {
    if (scope_of(next->first.ns) == scope) next->second = {.flights = std::move(next->second.flights)};
    forget_if_settled(next++);
  }
  for (const auto& key : store_.keys_not_in({}, namespaced_ ? scope : "")) drop(key, Absence::Cause::lost);
  clear_trouble(scope);
}

void Cache::begin_write(const Key& key, const Subscriber& writer) {
  const std::scoped_lock lock(mutex_);
  if (covers(key)) leads_[key].flights.push_back({writer});
}

void Cache::end_write(const Key& key, const Subscriber& writer, const WriteOutcome& outcome) {
  using enum WriteOutcome::Type;
  const std::scoped_lock lock(mutex_);
  if (!covers(key)) return;
  auto& flights = leads_[key].flights;
  const auto flight = std::ranges::find(flights, writer, &Flight::writer);
  const auto missed = std::move(flight->missed);
  flights.erase(flight);

  const bool selected = outcome.type == stored && spec_.selector.matches(outcome.object.metadata()["labels"]);
  const auto is_own = [&](const std::string& version) {
    if (outcome.type == refused || outcome.type == unknown) return false;
    return version == (selected ? outcome.object.resource_version() : "");
  };
  if (!std::ranges::all_of(missed, is_own)) wake(writer, key);

  if (outcome.type == stored) learn_stored(key, outcome.object, writer);
  if (outcome.type == gone) learn_gone(key, outcome.object, writer);
  if (outcome.type == unknown) {
    auto& [ticket, readers, candidates] = doubts_[key];
    ticket = next_id_++;
    if (const auto held = store_.find(key.ns, key.name); held && candidates.empty())
      candidates.push_back(held);
    candidates.push_back(outcome.object);
    if (candidates.size() > max_candidates) candidates = {Object()};
    if (on_doubt_) on_doubt_();
  }
  forget_if_settled(leads_.find(key));
}

void Cache::learn_stored(const Key& key, const Object& reply, const Subscriber& writer) {
  const auto version = reply.resource_version();
  Lead& lead = leads_.at(key);
  if (reply.uid() == lead.dead_uid) return;
  if (!is_news(key, version)) return;
  lead.version = version;
  lead.echoes.push_back({writer, lead.version});
  const bool selected = spec_.selector.matches(reply.metadata()["labels"]);
  const auto kept = selected && trim_.projects() ? trim_.keep(reply.view()) : reply;
  put(key, selected ? kept : Object(), &writer);
}

// The reply to a delete has no version, so the incarnation is barred until its DELETED event comes.
void Cache::learn_gone(const Key& key, const Object& last_seen, const Subscriber& writer) {
  const bool held = store_.find(key.ns, key.name).uid() == last_seen.uid();
  const bool news = is_news(key, last_seen.resource_version());
  if (!held && !news) return;
  Lead& lead = leads_.at(key);
  if (news) lead.version = last_seen.resource_version();
  if (held || !spec_.filtered()) lead.dead_uid = last_seen.uid();
  put(key, {}, &writer);
}

void Cache::resolve(const Doubt& doubt, const Object& found, std::string_view version) {
  const std::scoped_lock lock(mutex_);
  if (found) version = found.resource_version();
  if (!version.empty() && is_news(doubt.key, version)) {
    Lead& lead = leads_[doubt.key];
    lead.version = version;
    if (!found || found.uid() != lead.dead_uid) put(doubt.key, found);
  }
  const auto doubted = doubts_.find(doubt.key);
  if (doubted == doubts_.end() || doubted->second.ticket != doubt.ticket) return;
  for (const auto& reader : doubted->second.readers) wake(reader, doubt.key);
  doubts_.erase(doubted);
}

}  // namespace troupe
