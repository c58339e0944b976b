// The Events that the core records for a pass.
#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {
namespace {

constexpr std::size_t max_deletes_named = 4;
constexpr std::size_t max_action_bytes = 128;

}  // namespace

Subject Pass::subject(const Kind& kind, const Key& key) const {
  if (assignment_ && assignment_->origin.cache)
    return {assignment_->origin.cache->spec().kind, key_, assignment_->origin.uid, true};
  if (controller_.spec.kind) return {*controller_.spec.kind, key_, std::string(object_.uid())};
  return {kind, key};
}

void Pass::record_event(const Subject& subject, EventType type, std::string reason, std::string note,
                        std::string action) const {
  if (host().dry_run) return;
  const Json regarding{
      {"apiVersion", subject.kind.api_version},
      {"kind", subject.kind.name},
      {"metadata", {{"namespace", subject.key.ns}, {"name", subject.key.name}, {"uid", subject.uid}}}};
  (subject.on_hub ? family().hub_events() : workplace_->events)
      .record(Object::from(regarding), type, std::move(reason), std::move(note), std::move(action));
}

void Pass::note_delete(const Subject& subject, std::string description) {
  if (deletes_.empty() || deletes_.back().first != subject) deletes_.push_back({subject, {}});
  deletes_.back().second.push_back(std::move(description));
}

void Pass::record_deletes() {
  for (const auto& [subject, all] : deletes_) {
    const auto named = std::span(all).first(std::min(all.size(), max_deletes_named));
    auto note = fmt::format("Deleted {}", fmt::join(named, ". Deleted "));
    if (named.size() < all.size()) note += fmt::format(". Deleted {} more", all.size() - named.size());
    // Events with one action fold into a series, which keeps only its first note.
    const auto action = "Delete " + all.front().substr(0, all.front().find(": "));
    record_event(subject, EventType::normal, "Deleted", std::move(note),
                 std::string(truncate_utf8(action, max_action_bytes)));
  }
}

}  // namespace troupe::detail
