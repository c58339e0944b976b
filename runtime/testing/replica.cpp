#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <troupe/runtime/testing/replica.hpp>

namespace troupe::testing {
namespace {

std::string describe(const PassRecord& pass) {
  constexpr std::array results{"done",   "again",           "after",     "waits for a cache",
                               "failed", "failed for good", "timed out", "cancelled"};
  return fmt::format("pass {} {} on {} ({}): {}{}{}", pass.controller, pass.key.str(), pass.cluster,
                     pass.cause.str(), results.at(static_cast<std::size_t>(pass.result)),
                     pass.error.empty() ? "" : ": ", pass.error);
}

}  // namespace

Replica::Replica(World& world, std::string name, std::vector<Family> families, RunSettings settings)
    : world_(world), name_(std::move(name)), families_(std::move(families)), settings_(std::move(settings)) {
  for (auto& family : families_) {
    auto& on_pass = family.options().on_pass;
    on_pass = [&world, name = name_, own = std::move(on_pass)](const PassRecord& pass) {
      // Quiet resyncs would bury the rest.
      const bool routine =
          pass.cause.type() >= CauseType::resync && pass.writes.empty() && pass.error.empty();
      if (!routine) world.note(name + " " + describe(pass));
      if (own) own(pass);
    };
  }
}

void Replica::start() {
  if (manager_ && !manager_->finished()) return;
  kill();
  if (world_.managers_do_nothing) return;
  world_.note(name_ + " starts");
  life_ = std::make_shared<Life>(Life{.name = name_, .replica = weak_from_this()});
  host_ = simulated_host(world_, life_);
  host_->identity = fmt::format("{}_{}", name_, ++lives_);
  host_->periodic_resync = world_.periodic_resync;
  // Neither a fight that is slowed down nor a delete that waits its time has settled.
  host_->on_write_due = [&world = world_](Instant due) {
    world.last_write = std::max(world.last_write, due);
  };
  host_->dry_run = settings_.dry_run;
  host_->streaming_lists = settings_.streaming_lists;
  host_->allowed_targets = settings_.allow_targets;
  ManagerOptions options{.hub = {.server = url_of(settings_.cluster)},
                         .namespaces = settings_.namespaces,
                         .keep_trying = settings_.wait_for_crds};
  if (settings_.leader_elect || settings_.replicas > 1) options.election.emplace();
  manager_ = std::make_unique<Manager>(host_, families_, std::move(options));
}

void Replica::kill() {
  recovery_.cancel();
  must_restart_ = false;
  if (life_) life_->alive = false;
  if (host_) host_->killed = true;
  manager_.reset();
  host_.reset();
}

bool Replica::has_family_in(FamilyStatus::Phase phase) const {
  return manager_ && std::ranges::count(manager_->families(), phase, &FamilyStatus::phase) > 0;
}

bool Replica::can_hand_over() const {
  return settings_.replicas > 1 && !recovery_ && has_family_in(FamilyStatus::Phase::running);
}

void Replica::come_back_after(Duration delay) {
  recovery_ = world_.executor.after(delay, [this] { recover(); });
}

void Replica::crash_and_come_back() {
  kill();
  must_restart_ = true;
  come_back_after(world_.executor.between(0s, 3s));
}

void Replica::lose_leadership() {
  must_restart_ = world_.coin();
  if (must_restart_) {
    manager_->stop();
  } else {
    life_->cut_off = true;
  }
  come_back_after(world_.executor.between(20s, 30s));
}

void Replica::recover() {
  recovery_.cancel();
  if (life_) life_->cut_off = false;
  if (!must_restart_) return;
  kill();
  start();
}

}  // namespace troupe::testing
