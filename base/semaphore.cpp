#include <map>
#include <mutex>

#include <troupe/base/await.hpp>
#include <troupe/base/semaphore.hpp>

namespace troupe {

struct Semaphore::State : std::enable_shared_from_this<State> {
  std::mutex mutex;
  std::size_t free = 0;
  std::uint64_t next_ticket = 0;
  std::map<std::uint64_t, Reply<Handle>> waiters;

  Handle permit() {
    return Handle([self = shared_from_this()] { self->release(); });
  }

  bool take() {
    const std::scoped_lock lock(mutex);
    if (free == 0) return false;
    --free;
    return true;
  }

  Handle wait(const Reply<Handle>& reply) {
    std::unique_lock lock(mutex);
    if (free > 0) {
      --free;
      lock.unlock();
      reply(permit());
      return {};
    }
    waiters.emplace(next_ticket, reply);
    return Handle([self = shared_from_this(), ticket = next_ticket++] {
      const std::scoped_lock lock(self->mutex);
      self->waiters.erase(ticket);
    });
  }

  // A permit sent to a waiter that has since been cancelled is dropped, and so comes back here.
  void release() {
    std::unique_lock lock(mutex);
    if (waiters.empty()) {
      ++free;
      return;
    }
    const auto first = waiters.extract(waiters.begin());
    lock.unlock();
    first.mapped()(permit());
  }
};

Semaphore::Semaphore(std::size_t permits) : state_(std::make_shared<State>()) { state_->free = permits; }

Task<Handle> Semaphore::acquire() {
  const auto state = state_;
  if (state->take()) co_return state->permit();
  co_return co_await wait_for<Handle>([&state](const Reply<Handle>& reply) { return state->wait(reply); });
}

}  // namespace troupe
