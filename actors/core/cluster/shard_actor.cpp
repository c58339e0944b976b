#include <algorithm>

#include <troupe/actors/core/cluster/shard_actor.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>

namespace troupe {
namespace {

constexpr Duration first_retry = 250ms;
constexpr Duration longest_retry = 4s;
// Keeps a stream of failing requests from becoming a stream of probes.
constexpr Duration min_probe_gap = 1s;
constexpr Duration min_rewatch_gap = 30s;

}  // namespace

ShardActor::ShardActor(ActorRef<ShardActor> self, std::shared_ptr<Client> client, ShardOptions options)
    : self_(std::move(self)), client_(std::move(client)), options_(std::move(options)) {}

void ShardActor::start() { health_ = self_.run(watch_health()); }

std::vector<ShardActor::Watched>::iterator ShardActor::find(const Cache* cache) {
  return std::ranges::find(watched_, cache, [](const Watched& watched) { return watched.cache.get(); });
}

void ShardActor::spawn(Watched& watched) {
  const auto on_crash = [self = self_, cache = watched.cache.get()](const Error& error) {
    self.send(WatchCrashed{cache, error});
  };
  watched.actor = Actor<WatchActor>::spawn(self_.executor(), on_crash, client_, watched.cache,
                                           options_.watches, [self = self_] { self.send(WentBack{}); });
}

void ShardActor::receive(Watch message) { spawn(watched_.emplace_back(std::move(message.cache))); }

void ShardActor::receive(Unwatch message) { watched_.erase(find(message.cache)); }

void ShardActor::receive(const WatchCrashed& message) {
  const auto watched = find(message.cache);
  if (watched == watched_.end()) return;
  log::error("a watch actor crashed and will be restarted", {{"cluster", options_.name},
                                                             {"kind", watched->cache->spec().kind.name},
                                                             {"error", message.error.what()}});
  watched->actor = {};
  watched->restart =
      self_.send_after(first_retry * (1 << std::min(watched->crashes++, 7)), RestartWatch{message.cache});
}

void ShardActor::receive(RestartWatch message) {
  if (const auto watched = find(message.cache); watched != watched_.end()) spawn(*watched);
}

void ShardActor::receive(Suspect /*message*/) {
  if (!healthy_.value_or(false)) return;
  suspects_watches_ = true;
  if (!probing_) start();
}

// A watch of a quiet kind cannot tell by itself: the restored cluster may already have passed its version.
void ShardActor::receive(WentBack /*message*/) {
  log::warn("a cluster has gone back to an older state; listing all anew", {{"cluster", options_.name}});
  for (const auto& watched : watched_) {
    if (watched.actor) watched.actor.send(WatchActor::Relist{});
  }
}

void ShardActor::rewatch_if_due() {
  const auto now = self_.executor().now();
  if (!suspects_watches_ || now < next_rewatch_) return;
  suspects_watches_ = false;
  next_rewatch_ = now + min_rewatch_gap;
  for (const auto& watched : watched_) {
    if (watched.actor) watched.actor.send(WatchActor::Rewatch{});
  }
}

Task<> ShardActor::watch_health() {
  auto& executor = self_.executor();
  auto retry = first_retry;
  for (;;) {
    probing_ = true;
    const auto problem = co_await probe();
    set_health(problem);
    if (problem) {
      co_await sleep_for(executor.between(retry, retry * 2));
      retry = std::min(retry * 2, longest_retry);
      continue;
    }
    retry = first_retry;
    rewatch_if_due();
    co_await sleep_for(min_probe_gap);
    probing_ = false;
    for (;;) {
      auto quiet_until = client_->requester().last_answer() + options_.probe_interval;
      if (suspects_watches_) quiet_until = std::min(quiet_until, next_rewatch_);
      if (quiet_until <= executor.now()) break;
      co_await sleep_for(quiet_until - executor.now());
    }
  }
}

Task<std::optional<Error>> ShardActor::probe() {
  const Call call{.request = {.target = "/version"},
                  .options = {.urgent = true, .timeout = options_.probe_timeout}};
  const auto deadline = self_.executor().now() + options_.probe_timeout;
  auto reply = co_await attempt(client_->requester().send(call));
  // A quick failure may be no more than one dead pooled connection.
  if (!reply && healthy_.value_or(false) && self_.executor().now() < deadline) {
    reply = co_await attempt(client_->requester().send(call));
  }
  if (reply) co_return std::nullopt;
  const Error& error = reply.error();
  const int code = error.status().code;
  const bool alive = error.kind() == ErrorKind::unserved || (code >= 400 && code < 500 && code != 401);
  if (alive) co_return std::nullopt;
  co_return Error(ErrorKind::unreachable, error.what());
}

void ShardActor::set_health(const std::optional<Error>& problem) {
  const auto was_healthy = std::exchange(healthy_, !problem);
  if (was_healthy == !problem) return;
  if (problem) {
    suspects_watches_ = false;  // All reconnect when it is back.
    log::error("a cluster is unreachable; retrying",
               {{"cluster", options_.name}, {"error", problem->what()}});
  } else if (was_healthy.has_value()) {
    log::info("a cluster is reachable again", {{"cluster", options_.name}});
    for (const auto& watched : watched_) {
      if (watched.actor) watched.actor.send(WatchActor::Reconnect{});
    }
  }
  if (options_.on_health) options_.on_health(problem);
}

}  // namespace troupe
