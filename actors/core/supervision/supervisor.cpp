#include <algorithm>

#include <troupe/actors/core/supervision/supervisor.hpp>

namespace troupe {
namespace {

constexpr Duration drain_poll = 10ms;
// Events are best effort: a server that will not take them must not hold up a shutdown.
constexpr Duration longest_wait_for_events = 2s;
// Past this, more failures no longer lengthen any back-off.
constexpr int max_counted_failures = 1000;

}  // namespace

void Supervisor::wake(SlotId id, const Cause& cause, bool backlog) {
  const auto controller = roster_.controller_of(id);
  if (!controller) return;
  auto& slot = roster_.slot(id);
  const auto& metrics = *workplace_->controllers[*controller].metrics;
  if (slot.pending && (backlog || !slot.backlog)) return;
  if (slot.pending) {
    metrics.depth(true, -1);
  } else {
    metrics.added();
    slot.woken_at = self_.executor().now();
  }
  metrics.depth(backlog, 1);
  slot.pending = true;
  slot.backlog = backlog;
  slot.cause = cause;
  const auto record = roster_.record_of(id);
  if (!running_.contains(record)) queue_.push(record, backlog);
}

void Supervisor::receive(Wake message) {
  const bool backlog = message.cause.type() == CauseType::start;
  for (const auto id : message.slots) wake(id, message.cause, backlog);
  for (auto& [controller, key] : message.keys) {
    const auto id = roster_.slot_for(controller, std::move(key));
    // A spared slot was running when the change was made. If it has gone since, this is a new one.
    const bool spared = std::ranges::find(message.spared, id) != message.spared.end();
    if (spared && running_.contains(roster_.record_of(id))) continue;
    wake(id, message.cause, backlog);
  }
  dispatch();
}

void Supervisor::receive(WorkChanged message) {
  const auto& controllers = workplace_->controllers;
  const auto receiver =
      std::ranges::find(controllers, message.channel, [](const auto& each) { return each.spec.name; });
  static const Cause cause(CauseType::change, "the hub's work changed");
  wake(roster_.slot_for(static_cast<std::size_t>(receiver - controllers.begin()), std::move(message.key)),
       cause, false);
  dispatch();
}

void Supervisor::receive(Resync message) {
  if (message.controller) arm_resync(*message.controller);
  for (SlotId id = 0; id < roster_.slot_count(); ++id) {
    if (!roster_.slot(id).live || (message.controller && roster_.controller_of(id) != message.controller))
      continue;
    if (!message.is_check) {
      wake(id, CauseType::resync, true);
    } else if (roster_.slot(id).failures == 0) {
      wake(id, CauseType::check, true);
    }
  }
  dispatch();
}

void Supervisor::receive(Pause message) {
  if (std::exchange(options_.paused, message.paused) && !message.paused) receive(Resync{});
}

void Supervisor::dispatch() {
  if (!started_ || options_.paused || draining_) return;
  while (std::cmp_less(running_.size(), scheduling_.workers)) {
    const auto record = queue_.pop();
    if (!record) break;
    const int width = lane_width(*record);
    if (width == 0 || lanes_.enter(lane_of(*record), width, *record, is_backlog(*record))) run(*record);
  }
}

int Supervisor::lane_width(Roster::RecordId record) const {
  int width = 0;
  for (const auto id : roster_.slots_of(record))
    width = std::max(width, workplace_->controllers[*roster_.controller_of(id)].spec.per_namespace);
  return width;
}

Lanes::Name Supervisor::lane_of(Roster::RecordId record) const {
  return {roster_.record(record).group, roster_.record(record).key.ns};
}

bool Supervisor::is_backlog(Roster::RecordId record) {
  return std::ranges::none_of(roster_.slots_of(record), [&](SlotId id) {
    return roster_.slot(id).pending && !roster_.slot(id).backlog;
  });
}

void Supervisor::run(Roster::RecordId record) {
  Running& running = running_[record];
  std::vector<detail::Turn> turns;
  for (const auto id : roster_.slots_of(record)) {
    auto& slot = roster_.slot(id);
    if (!std::exchange(slot.pending, false)) continue;
    const auto controller = *roster_.controller_of(id);
    const auto& metrics = *workplace_->controllers[controller].metrics;
    metrics.depth(slot.backlog, -1);
    metrics.waited(self_.executor().now() - slot.woken_at);
    slot.live = true;
    set_timer(id, Instant::max());
    running.slots.push_back(id);
    turns.push_back({.controller = controller,
                     .slot = id,
                     .cause = std::exchange(slot.cause, {}),
                     .failures = slot.failures,
                     .uid_hash = slot.uid_hash,
                     .memory = slot.memory,
                     .queued = queue_.size()});
  }
  running.actor = Actor<ObjectActor>::spawn(
      self_.executor(),
      [self = self_, record](const Error& error) { self.send(ActorCrashed{record, error}); }, workplace_,
      roster_.record(record).key,
      [self = self_, record](std::vector<detail::Turn> ended) {
        self.send(TurnsDone{record, std::move(ended)});
      });
  running.actor.send(ObjectActor::Run{std::move(turns)});
}

void Supervisor::schedule_next(detail::Turn& turn) {
  auto& slot = roster_.slot(turn.slot);
  const auto now = self_.executor().now();
  slot.memory = std::move(turn.memory);
  slot.uid_hash = turn.uid_hash;
  slot.failures = 0;
  if (!turn.error.empty()) {
    errors_[turn.slot] = std::move(turn.error);
  } else if (turn.result != PassResult::stale) {
    errors_.erase(turn.slot);
  }
  const bool made_progress = turn.result == PassResult::again && turn.made_progress;
  const bool backs_off =
      !made_progress && (turn.result == PassResult::again || turn.result == PassResult::failed ||
                         turn.result == PassResult::timed_out);
  if (made_progress) wake(turn.slot, CauseType::requeue, slot.backlog);
  if (turn.result == PassResult::after)
    set_timer(turn.slot, now + std::min<Duration>(turn.delay, Instant::max() - now - 1s));
  if (turn.result == PassResult::stale) slot.failures = static_cast<std::uint16_t>(turn.failures);
  // Under a stream of edits each conflict has a new cause, and its retry is already queued.
  if (backs_off && !(turn.lost_a_race && slot.pending)) {
    workplace_->controllers[turn.controller].metrics->retried();
    slot.failures = static_cast<std::uint16_t>(std::min(turn.failures + 1, max_counted_failures));
    set_timer(turn.slot, now + retries_.next(turn.failures, now));
  }
  slot.live = turn.object_exists || turn.result == PassResult::stale || slot.due != Instant::max() ||
              router_->has_subscriptions(turn.slot);
  // With no kind and no channel, only its state can stand for the key.
  slot.live = slot.live || (slot.memory && !workplace_->controllers[turn.controller].primary);
}

void Supervisor::receive(TurnsDone message) {
  for (auto& turn : message.turns) schedule_next(turn);
  retire(message.record);
}

void Supervisor::receive(const ActorCrashed& message) {
  log::error("an object's actor crashed and will be restarted",
             {{"object", roster_.record(message.record).key.str()}, {"error", message.error.what()}});
  for (const auto id : running_.at(message.record).slots) {
    detail::Turn turn{.controller = *roster_.controller_of(id),
                      .slot = id,
                      .failures = roster_.slot(id).failures,
                      .result = PassResult::failed,
                      .error = message.error.what()};
    workplace_->controllers[turn.controller].metrics->panicked();
    schedule_next(turn);
  }
  retire(message.record);
}

void Supervisor::retire(Roster::RecordId record) {
  running_.erase(record);
  if (const auto next = lane_width(record) > 0 ? lanes_.leave(lane_of(record)) : std::nullopt)
    queue_.push(*next, is_backlog(*next));
  bool needed = false;
  for (const auto id : roster_.slots_of(record)) {
    const auto& slot = roster_.slot(id);
    if (slot.pending) queue_.push(record, slot.backlog);
    needed = needed || slot.pending || slot.live;
  }
  if (!needed) {
    for (const auto id : roster_.slots_of(record)) errors_.erase(id);
    roster_.remove(record);
  }
  arm_timer();
  dispatch();
}

void Supervisor::set_timer(SlotId id, Instant due) {
  const auto earlier = std::exchange(roster_.slot(id).due, due);
  if (earlier != Instant::max()) timers_.erase({earlier, id});
  if (due != Instant::max()) timers_.emplace(due, id);
}

void Supervisor::arm_timer() {
  if (timers_.empty() || timers_.begin()->first >= timer_armed_for_) return;
  timer_armed_for_ = timers_.begin()->first;
  timer_ = self_.send_after(timer_armed_for_ - self_.executor().now(), TimerDue{});
}

void Supervisor::receive(TimerDue /*message*/) {
  timer_armed_for_ = Instant::max();
  const auto now = self_.executor().now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const auto id = timers_.begin()->second;
    set_timer(id, Instant::max());
    const auto& slot = roster_.slot(id);
    const bool is_retry = slot.failures > 0;
    wake(id, is_retry ? CauseType::retry : CauseType::requeue, is_retry && slot.backlog);
  }
  arm_timer();
  dispatch();
}

void Supervisor::receive(Drain message) {
  draining_ = true;
  drain_ = self_.run(finish_draining(std::move(message.until)));
}

Task<> Supervisor::finish_draining(std::shared_ptr<Handle> until) {
  while (!running_.empty()) co_await sleep_for(drain_poll);
  const auto give_up = self_.executor().now() + longest_wait_for_events;
  while (!(workplace_->events.idle() && workplace_->family->hub_events().idle()) &&
         self_.executor().now() < give_up)
    co_await sleep_for(drain_poll);
  until.reset();
}

}  // namespace troupe
