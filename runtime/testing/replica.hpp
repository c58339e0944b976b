#pragma once

#include <troupe/runtime/manager.hpp>
#include <troupe/runtime/testing/world.hpp>

namespace troupe::testing {

/// One run of one process, as its connections see it.
struct Life {
  std::string name;
  bool alive = true;
  bool cut_off = false;
  std::weak_ptr<Replica> replica;
};

/// A Host whose connections lead to the simulated clusters and services, through the faults.
std::shared_ptr<Host> simulated_host(World& world, const std::shared_ptr<Life>& life);

/// One pod of a manager, through its restarts.
class Replica : public std::enable_shared_from_this<Replica> {
 public:
  Replica(World& world, std::string name, std::vector<Family> families, RunSettings settings);

  /// Does nothing if it is running.
  void start();
  void kill();
  /// Null unless it has been started and not killed.
  Manager* manager() { return manager_.get(); }
  Host* host() { return host_.get(); }
  const std::vector<Family>& families() const { return families_; }
  const RunSettings& settings() const { return settings_; }

  bool has_family_in(FamilyStatus::Phase phase) const;
  bool can_hand_over() const;
  void crash_and_come_back();
  void lose_leadership();
  /// Ends what a fault began.
  void recover();

 private:
  void come_back_after(Duration delay);

  World& world_;
  std::string name_;
  std::vector<Family> families_;
  RunSettings settings_;
  int lives_ = 0;

  std::shared_ptr<Life> life_;
  std::shared_ptr<Host> host_;
  std::unique_ptr<Manager> manager_;
  bool must_restart_ = false;
  Handle recovery_;
};

}  // namespace troupe::testing
