// Running a Task from a test, on the virtual executor or on a live one.
#pragma once

#include <future>
#include <memory>
#include <utility>

#include <troupe/base/task.hpp>

namespace troupe::test {

/// A task that runs on a strand of its own. Dropping this cancels it, and waits until that is done.
template <class T, class AnyExecutor>
class Running {
 public:
  Running(AnyExecutor& executor, Task<T> task) : executor_(executor) {
    std::promise<Result<T>> promise;
    result_ = promise.get_future().share();
    strand_->post([this, task = report(std::move(task), std::move(promise))]() mutable {
      fiber_ = Fiber(strand_, std::move(task));
    });
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() {
    std::promise<void> cancelled;
    const auto future = cancelled.get_future();
    strand_->post([this, cancelled = std::move(cancelled)]() mutable {
      fiber_.cancel();
      cancelled.set_value();
    });
    while (!wait(future)) {
    }
  }

  bool done() const { return is_ready(result_); }
  /// Waits for the task's end. Throws Error if none comes.
  Result<T> result() {
    if (!wait(result_)) throw Error("the task did not end");
    return result_.get();
  }
  /// Also throws what the task threw.
  T get() {
    auto outcome = result();
    if (!outcome) throw Error(outcome.error());
    if constexpr (!std::is_void_v<T>) return std::move(*outcome);
  }
  /// Throws Error if the task succeeds.
  Error error() {
    const auto outcome = result();
    if (outcome) throw Error("the task did not fail");
    return outcome.error();
  }

 private:
  static Task<> report(Task<T> task, std::promise<Result<T>> promise) {
    promise.set_value(co_await attempt(std::move(task)));
  }
  static bool is_ready(const auto& future) { return future.wait_for(0s) == std::future_status::ready; }
  bool wait(const auto& future) {
    if constexpr (requires { executor_.next_timer(); }) {
      return executor_.run_until([&] { return is_ready(future); }, 1h);
    } else {
      return future.wait_for(2min) == std::future_status::ready;
    }
  }

  AnyExecutor& executor_;
  std::shared_ptr<Strand> strand_ = make_strand(executor_);
  std::shared_future<Result<T>> result_;
  Fiber fiber_;
};

/// The task's value, or its exception.
template <class T, class AnyExecutor>
T run(AnyExecutor& executor, Task<T> task) {
  return Running(executor, std::move(task)).get();
}

/// The Error that the task fails with.
template <class T, class AnyExecutor>
Error failure_of(AnyExecutor& executor, Task<T> task) {
  return Running(executor, std::move(task)).error();
}

}  // namespace troupe::test
