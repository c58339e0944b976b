// Coroutines. A Task starts when it is awaited. The outermost one is owned by a Fiber and always resumes on
// that fiber's strand. Dropping the Fiber cancels it: the frames are destroyed where they wait, destructors
// run, and no `catch` can keep it going.
#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include <troupe/base/error.hpp>
#include <troupe/base/executor.hpp>

namespace troupe {

template <class T = void>
class Task;

namespace detail {

struct FiberState : std::enable_shared_from_this<FiberState> {
  std::shared_ptr<Strand> strand;
  std::coroutine_handle<> root;
  std::string activity;
  bool cancelled = false;

  void resume(std::coroutine_handle<> frame) const;

  ~FiberState() {
    if (root) root.destroy();
  }
};

struct PromiseBase {
  FiberState* fiber = nullptr;
  std::coroutine_handle<> caller = std::noop_coroutine();
  std::exception_ptr failure;

  struct ResumeCaller : std::suspend_always {
    template <class Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> self) noexcept {
      return self.promise().caller;
    }
  };
  std::suspend_always initial_suspend() noexcept { return {}; }
  ResumeCaller final_suspend() noexcept { return {}; }
  void unhandled_exception() noexcept { failure = std::current_exception(); }
};

template <class T>
struct Promise : PromiseBase {
  std::optional<T> value;
  Task<T> get_return_object();
  void return_value(T result) { value.emplace(std::move(result)); }
};

template <>
struct Promise<void> : PromiseBase {
  Task<void> get_return_object();
  void return_void() {}
};

}  // namespace detail

/// Await a task in the expression that makes it, since it may refer to that expression's temporaries.
template <class T>
class [[nodiscard]] Task {
 public:
  using promise_type = detail::Promise<T>;

  explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}
  Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (frame_) frame_.destroy();
  }

  bool await_ready() const noexcept { return false; }
  template <class Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> caller) noexcept {
    frame_.promise().fiber = caller.promise().fiber;
    frame_.promise().caller = caller;
    return frame_;
  }
  T await_resume() {
    if (frame_.promise().failure) std::rethrow_exception(frame_.promise().failure);
    if constexpr (!std::is_void_v<T>) return std::move(*frame_.promise().value);
  }

 private:
  friend class Fiber;
  std::coroutine_handle<promise_type> frame_;
};

template <class T>
Task<T> detail::Promise<T>::get_return_object() {
  return Task<T>(std::coroutine_handle<Promise>::from_promise(*this));
}
inline Task<void> detail::Promise<void>::get_return_object() {
  return Task<void>(std::coroutine_handle<Promise>::from_promise(*this));
}

/// Owns a running task. Make it and drop it on its strand.
class Fiber {
 public:
  Fiber() = default;
  /// Runs `task` up to its first wait. An exception that leaves it is thrown again from a job on the strand.
  /// `activity` names the work in the report of a fatal signal.
  Fiber(std::shared_ptr<Strand> strand, Task<> task, std::string activity = {});
  Fiber(Fiber&&) noexcept = default;
  Fiber& operator=(Fiber&& other) noexcept;
  ~Fiber() { cancel(); }

  /// The frames go at once, or, during a blocking call that may refer to them, when that returns.
  void cancel() noexcept;
  bool running() const { return state_ && !state_->root.done(); }

 private:
  std::shared_ptr<detail::FiberState> state_;
};

/// A strand for code that is not an actor.
std::shared_ptr<Strand> make_strand(Executor& executor);

/// Gives a task's failure as a value, for callers that must go on to await something else.
template <class T>
Task<Result<T>> attempt(Task<T> task) {
  try {
    if constexpr (std::is_void_v<T>) {
      co_await std::move(task);
      co_return Result<void>();
    } else {
      co_return co_await std::move(task);
    }
  } catch (...) {
    co_return std::unexpected(current_error());
  }
}

}  // namespace troupe
