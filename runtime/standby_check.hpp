#pragma once

#include <set>

#include <troupe/actors/core/api/family.hpp>
#include <troupe/k8s/client/access_review.hpp>

namespace troupe {

/// Finds out what would keep a replica from working, before it is the only one left to.
class StandbyCheck {
 public:
  StandbyCheck(std::shared_ptr<const Family> family, std::shared_ptr<Client> hub, std::optional<Key> lease)
      : family_(std::move(family)), hub_(std::move(hub)), lease_(std::move(lease)) {}

  /// Throws Error, naming the rights that it lacks or what the family's preflight found.
  Task<> run();

 private:
  Task<std::set<Permission>> needed();
  Task<> review_rights();

  std::shared_ptr<const Family> family_;
  std::shared_ptr<Client> hub_;
  std::optional<Key> lease_;
  /// While there are any, only these are asked about again.
  std::set<Permission> lacking_;
};

}  // namespace troupe
