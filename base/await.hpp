// The bridge from callbacks, timers and blocking calls to coroutines.
#pragma once

#include <type_traits>
#include <variant>

#include <troupe/base/task.hpp>

namespace troupe {
namespace detail {

template <class T>
struct Rendezvous {
  std::shared_ptr<Strand> strand;
  std::weak_ptr<FiberState> fiber;
  std::coroutine_handle<> waiter;
  std::optional<Result<T>> result;
};

}  // namespace detail

/// Ends a wait. Any thread may call it; the first call counts, and one after a cancellation is dropped.
template <class T>
class Reply {
 public:
  explicit Reply(std::shared_ptr<detail::Rendezvous<T>> meeting) : meeting_(std::move(meeting)) {}

  void operator()(Result<T> result) const {
    meeting_->strand->post([meeting = meeting_, result = std::move(result)]() mutable {
      const auto fiber = meeting->fiber.lock();
      if (!fiber || fiber->cancelled || !meeting->waiter) return;
      meeting->result.emplace(std::move(result));
      fiber->resume(std::exchange(meeting->waiter, {}));
    });
  }

 private:
  std::shared_ptr<detail::Rendezvous<T>> meeting_;
};

namespace detail {

/// `start(Reply<T>, FiberState&)` begins the operation and returns the Handle that cancels it.
template <class T, class Start>
class [[nodiscard]] Waiting : public std::suspend_always {
 public:
  Waiting(Start start, Duration timeout) : start_(std::move(start)), timeout_(timeout) {}

  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> waiter) {
    FiberState& fiber = *waiter.promise().fiber;
    meeting_ = std::make_shared<Rendezvous<T>>(fiber.strand, fiber.weak_from_this());
    const Reply<T> reply(meeting_);
    operation_ = start_(reply, fiber);
    meeting_->waiter = waiter;
    if (timeout_ == Duration::zero()) return;
    timer_ = fiber.strand->executor().after(timeout_, [reply, timeout = timeout_] {
      reply(std::unexpected(Error(ErrorKind::interrupted, "no answer in " + format_duration(timeout))));
    });
  }

  T await_resume() {
    timer_.cancel();
    operation_.cancel();
    auto result = std::move(*meeting_->result);
    if (!result) throw Error(std::move(result.error()));
    if constexpr (!std::is_void_v<T>) return std::move(*result);
  }

 private:
  Start start_;
  Duration timeout_;
  std::shared_ptr<Rendezvous<T>> meeting_;
  Handle operation_;
  Handle timer_;
};

template <class T, class Start>
Waiting<T, Start> waiting(Start start, Duration timeout = {}) {
  return {std::move(start), timeout};
}

}  // namespace detail

/// Awaits a callback API. `start(Reply<T>)` returns a Handle, which is dropped when the wait ends in any way.
/// Throws the Error that it is answered with, or ErrorKind::interrupted after `timeout` unless that is zero.
template <class T, class Start>
auto wait_for(Start start, Duration timeout = {}) {
  return detail::waiting<T>(
      [start = std::move(start)](const Reply<T>& reply, detail::FiberState&) mutable { return start(reply); },
      timeout);
}

inline auto sleep_for(Duration delay) {
  return detail::waiting<void>([delay](const Reply<void>& reply, detail::FiberState& fiber) {
    return fiber.strand->executor().after(delay, [reply] { reply({}); });
  });
}

/// Runs `call` on the blocking pool. It may refer to the caller's locals: they last until it returns.
template <class Call>
Task<std::invoke_result_t<Call&>> offload(Call call) {
  using T = std::invoke_result_t<Call&>;
  std::exception_ptr failure;
  std::optional<std::conditional_t<std::is_void_v<T>, std::monostate, T>> value;
  const auto run = [&] {
    try {
      if constexpr (std::is_void_v<T>) {
        call();
      } else {
        value.emplace(call());
      }
    } catch (...) {
      failure = std::current_exception();
    }
  };
  co_await detail::waiting<void>([&run](const Reply<void>& reply, detail::FiberState& fiber) {
    fiber.strand->executor().offload([&run, reply, frames = fiber.shared_from_this()]() mutable {
      run();
      reply({});
      const auto strand = frames->strand;
      strand->post([let_go_on_strand = std::move(frames)] {});
    });
    return Handle();
  });
  if (failure) std::rethrow_exception(failure);
  if constexpr (!std::is_void_v<T>) co_return std::move(*value);
}

}  // namespace troupe
