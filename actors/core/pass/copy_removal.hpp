#pragma once

#include <troupe/actors/core/pass/writer.hpp>

namespace troupe::detail {

/// Built-in groups mostly have no dot.
inline bool may_be_custom(const Kind& kind) { return kind.group().contains('.'); }

/// Decides whether an object may be deleted now, if it is a hub's copy on a shard. Anything else may.
class CopyRemoval {
 public:
  CopyRemoval(Pass& pass, const Site& site, Object target, const Removal& options);

  /// If not, and if it is ours, the pass is put off until that may have changed.
  Task<bool> may_go();
  Motive motive() const;
  void carried_out() const;

 private:
  bool is_of_a_copy() const;
  bool gave_the_work() const;
  bool has_new_work() const;
  bool is_outdated(const Object& original) const;
  void infer_grounds(const Object& original);
  Task<bool> is_ours();
  void warn_once(std::string about, const std::string& why);
  Task<> identify_hub();
  Task<> look_at_hub();
  Task<bool> original_is_back();
  Task<> hold(const Brake::Ruling& ruling);

  Pass& pass_;
  const Site& site_;
  Object target_;
  std::optional<Stamp> stamp_;
  std::string reason_;
  Grounds grounds_;
  /// A reconciler that names its grounds has judged the object, and not just its name.
  bool is_vouched_for_;

  std::shared_ptr<Cache> originals_;  ///< On the hub; null if there is no such thing.
  Subject original_;
  bool is_gone_ = false;
  std::shared_ptr<Brake::Claim> claim_;
  std::shared_ptr<const HubIdentity> hub_;
  std::string accident_;
  Duration until_certain_{};
};

}  // namespace troupe::detail
