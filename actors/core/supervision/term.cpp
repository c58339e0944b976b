#include <troupe/actors/core/supervision/term.hpp>

namespace troupe {

Term::Term(std::shared_ptr<const HostedFamily> family, std::shared_ptr<Cluster> hub, Instant open_until,
           Callbacks callbacks)
    : state_(std::make_shared<FamilyState>(std::move(family), std::move(hub), open_until)) {
  auto& executor = state_->host().executor;
  const bool has_shards = static_cast<bool>(state_->options().shards);
  // Until the shards are known, a pass would take "none yet" for "none".
  supervisor_ = Actor<Supervisor>::spawn(
      executor, callbacks.on_crash, state_, state_->hub(),
      Supervisor::Options{.paused = has_shards, .on_status = std::move(callbacks.on_status)});
  if (!has_shards) return;
  fleet_ = Actor<FleetActor>::spawn(
      executor, std::move(callbacks.on_crash), state_,
      [supervisor = supervisor_.ref()] { supervisor.send(Supervisor::Pause{false}); });
}

void Term::resync() const {
  const Supervisor::Resync message{.is_check = true};
  supervisor_.send(message);
  if (fleet_) fleet_.send(message);
}

void Term::drain(Handle until) const {
  const Supervisor::Drain message{std::make_shared<Handle>(std::move(until))};
  supervisor_.send(message);
  if (fleet_) fleet_.send(message);
}

}  // namespace troupe
