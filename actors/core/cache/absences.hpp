#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// What a cache knows of why it lacks an object.
struct Absence {
  enum class Cause : std::uint8_t {
    unknown,
    deleted,  ///< The watch told of it.
    missed,   ///< A new list lacked it.
    lost      ///< It went with its CRD or namespace, or the cluster went back to before it was made.
  };
  Cause cause = Cause::unknown;
  std::string uid;
};

/// The objects that have left one cache. It forgets rather than grow without bound: the cause is then
/// unknown.
class Absences {
 public:
  void remember_deletions() { remembers_deletions_ = true; }
  /// The first cause that is given for a key stands, until the object is back.
  void went(const Key& key, Absence absence, std::string_view version);
  void is_back(const Key& key) { keys_.erase(key); }
  void doubt_deletions(std::string_view ns);
  /// The cache has begun to follow the cluster's history at this version.
  void begin_at(std::string_view version) { complete_since_ = version; }

  Absence of(const Key& key, std::string_view once_seen_at) const;
  std::uint64_t losses() const { return losses_; }

 private:
  bool remembers_deletions_ = false;
  std::map<Key, Absence> keys_;
  std::deque<Key> deleted_;  ///< Oldest first.
  std::string complete_since_;
  std::uint64_t losses_ = 0;
};

}  // namespace troupe
