#pragma once

#include <troupe/k8s/sim/server/backup.hpp>
#include <troupe/runtime/testing/world.hpp>

namespace troupe::testing {

using Backup = std::shared_ptr<const sim::ApiServer::Backup>;

/// Names an object across runs. Generated names that share a prefix are one.
struct Identity {
  Identity(std::string cluster, const Object& object);

  std::string cluster;
  std::string kind;
  Key key;

  /// Such as "ConfigMap default/w on east".
  std::string str() const;
  Identity on_any_cluster() const;
  auto operator<=>(const Identity&) const = default;
};

/// Something that a manager did, or had the garbage collector do, which may be a loss or a leak.
struct Deed {
  enum class Act : std::uint8_t { deleted, overwrote, scaled_down, created };

  Act act;
  Identity identity;
  Object object;          ///< As it was before, unless it was created.
  bool on_shard = false;  ///< No manager runs on that cluster.
  bool made_by_user = false;
  bool through_owner = false;
  bool behind_gateway = false;   ///< During a gateway's fault, or just after.
  bool during_clean_up = false;  ///< Something that a user had deleted there waited for its finalizers.
  std::size_t trace_line = 0;
  std::string hub_listed_at;  ///< The version of the managers' last list of a hub.

  std::string str() const;
};

/// Sees each change of every cluster, and who made it. Events and Leases are left out. What it saw can be
/// asked after the simulation has ended.
class Witness {
 public:
  explicit Witness(const World& world) : world_(world) {}

  void see(const Endpoint& endpoint, const sim::Write& write, bool by_manager);
  /// Call it after a restore, which is nobody's write.
  void look_again(const Endpoint& endpoint);

  const std::vector<Deed>& deeds() const { return deeds_; }
  /// Its last state. Throws unless ever_saw().
  const Object& last_seen(const Identity& identity) const { return seen_.at(identity); }
  bool ever_saw(const Identity& identity) const { return seen_.contains(identity); }
  bool saw_a_namesake(const Identity& identity) const { return seen_.contains(identity.on_any_cluster()); }
  /// It was made, and nobody has deleted it.
  bool keeps(const Identity& identity) const { return ever_saw(identity) && !deleted_.contains(identity); }
  bool user_deleted_a_namesake(const Identity& identity) const;

  /// Counts the objects made so far, so that it tells which came first. A new cluster's own have 0.
  std::size_t births() const { return births_.size(); }
  std::size_t birth_of(const Object& object) const;
  bool made_by_user(const Object& object) const;
  /// All that users wrote to it, and nothing that managers added.
  Json as_users_wrote(const Object& object) const;
  /// The cluster just before each write of a user, but for those of CRDs.
  const std::vector<Backup>& backups_of(const std::string& cluster) { return backups_[cluster]; }

 private:
  enum class Writer : std::uint8_t { user, manager, collector };
  struct Birth {
    std::size_t number = 0;
    bool by_user = false;
  };

  void see_change(const std::string& cluster, const std::string& collection, const sim::Change& change,
                  Writer writer);
  void see_deletion(const std::string& cluster, const std::string& collection, const Object& object,
                    Writer writer);
  void see_edit(const std::string& cluster, const sim::Change& change);
  bool goes_with_what_a_user_deleted(const std::string& cluster, const std::string& collection,
                                     const Object& object) const;
  void note(Deed::Act act, const std::string& cluster, const Object& object, bool through_owner = false);

  const World& world_;
  std::map<std::string, Backup> latest_;
  std::map<std::string, std::vector<Backup>> backups_;
  std::vector<Deed> deeds_;
  std::map<Identity, Object> seen_;
  std::set<Identity> deleted_;
  std::set<Identity> deleted_by_users_;

  // By UID.
  std::map<std::string, Birth, std::less<>> births_;
  std::map<std::string, std::vector<sim::Change>, std::less<>> users_writes_;
  std::set<std::string, std::less<>> doomed_by_users_;
};

bool is_housekeeping(const Kind& kind);
/// Empty if it is absent.
Object stored_in(const sim::Contents& contents, std::string_view collection, const Key& key);

}  // namespace troupe::testing
