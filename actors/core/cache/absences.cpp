#include <troupe/actors/core/cache/absences.hpp>

namespace troupe {
namespace {

using enum Absence::Cause;

constexpr std::size_t max_deletions = 5'000;
// Only a watch that missed deletions gets past the above, so this is rarely met.
constexpr std::size_t max_keys = 100'000;

}  // namespace

void Absences::went(const Key& key, Absence absence, std::string_view version) {
  const bool is_deletion = absence.cause == deleted;
  if (is_deletion && !remembers_deletions_) return;
  if (keys_.size() >= max_keys) {
    keys_.clear();
    complete_since_ = version;
  }
  if (!keys_.try_emplace(key, std::move(absence)).second || !is_deletion) return;
  deleted_.push_back(key);
  if (deleted_.size() <= max_deletions) return;
  if (const auto oldest = keys_.find(deleted_.front());
      oldest != keys_.end() && oldest->second.cause == deleted)
    keys_.erase(oldest);
  deleted_.pop_front();
  complete_since_ = version;
}

void Absences::doubt_deletions(std::string_view ns) {
  ++losses_;
  std::erase_if(deleted_, [&](const Key& key) {
    if (!ns.empty() && key.ns != ns) return false;
    if (const auto found = keys_.find(key); found != keys_.end()) found->second.cause = lost;
    return true;
  });
}

Absence Absences::of(const Key& key, std::string_view once_seen_at) const {
  if (const auto found = keys_.find(key); found != keys_.end()) return found->second;
  // We would have seen it then, had that moment been part of this history.
  const bool of_another_history = !once_seen_at.empty() && !complete_since_.empty() &&
                                  compare_versions(once_seen_at, complete_since_) > 0;
  return {of_another_history ? lost : unknown};
}

}  // namespace troupe
