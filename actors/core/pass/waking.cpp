// What lets state in memory, and work that outlasts a pass, wake reconcilers as a cache does.
#include <fmt/format.h>

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe {
namespace {

Topic topic_of(const Router& router, std::string_view signal) {
  return make_topic(&router, TopicType::key, signal);
}

Task<> logging_failure(Task<> task, std::string name) {
  if (const auto ended = co_await attempt(std::move(task)); !ended)
    log::error("a background task failed", {{"task", name}, {"error", ended.error().what()}});
}

}  // namespace

void Waker::raise(std::string_view signal) const {
  router_->notify(topic_of(*router_, signal), {CauseType::change, fmt::format("{} changed", signal)});
}

void Waker::wake(std::string_view controller, Key key, std::string why) const {
  std::size_t index = 0;
  for (const auto& each : family_->controllers()) {
    if (each.spec().on_shards != on_shard_) continue;
    if (each.spec().name == controller)
      return router_->deliver(
          {.cause = {CauseType::outside, std::move(why)}, .keys = {{index, std::move(key)}}});
    ++index;
  }
  throw Error(ErrorKind::terminal, fmt::format(R"(there is no controller "{}" to wake)", controller));
}

void Context::subscribe(std::string_view signal) {
  pass().reader().subscribe(topic_of(*pass().workplace().router, signal));
}

Waker Context::waker() const {
  return {pass().workplace().router, pass().family().shared_family(), pass().workplace().shard_id != 0};
}

bool Context::dry_run() const { return pass().host().dry_run; }

Handle Context::background(std::string name, Task<> task) {
  const auto strand = make_strand(pass().host().executor);
  const auto fiber = std::make_shared<Fiber>();
  strand->post([strand, fiber, name = std::move(name), task = std::move(task)] mutable {
    *fiber = Fiber(strand, logging_failure(std::move(task), name), name);
  });
  return Handle([strand, fiber] { strand->post([fiber] { fiber->cancel(); }); });
}

}  // namespace troupe
