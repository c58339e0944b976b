#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include <troupe/base/time.hpp>

namespace troupe {

using Job = std::move_only_function<void()>;

/// Owns something under way (a timer, a request, a registration) and cancels it when dropped.
/// Cancelling what has finished does nothing. A callback that another thread has begun may still end later.
class [[nodiscard]] Handle {
 public:
  Handle() = default;
  explicit Handle(Job cancel) : cancel_(std::move(cancel)) {}
  Handle(Handle&& other) noexcept : cancel_(std::exchange(other.cancel_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    cancel();
    cancel_ = std::exchange(other.cancel_, nullptr);
    return *this;
  }
  ~Handle() { cancel(); }

  void cancel() noexcept {
    if (auto job = std::exchange(cancel_, nullptr)) job();
  }
  /// Lets the operation run on with no owner.
  void detach() { cancel_ = nullptr; }
  explicit operator bool() const { return static_cast<bool>(cancel_); }

 private:
  Job cancel_;
};

/// Scheduling, clocks and randomness: all that differs between a live run and a simulated one, but the
/// network.
///
/// Any thread may call any method. Jobs run in no promised order, perhaps several at once, and never inside
/// the call that was given them. An executor outlives all that uses it. When destroyed it drops its timers
/// and runs the jobs that are ready until none is left, which lets stopped actors end.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual void post(Job job) = 0;
  virtual Handle after(Duration delay, Job job) = 0;
  /// Runs a job that may block, on a bounded pool apart from the scheduler's threads.
  virtual void offload(Job job) = 0;

  virtual Instant now() const = 0;
  virtual MicroTime wall_time() const = 0;
  /// For jitter and names; not for secrets.
  virtual std::uint64_t random() = 0;

  /// A uniformly random duration from `low` up to `high`.
  Duration between(Duration low, Duration high) {
    if (high <= low) return low;
    return low + Duration(random() % static_cast<std::uint64_t>((high - low).count()));
  }
};

/// Runs jobs one at a time, in the order posted. Every actor is one.
class Strand {
 public:
  virtual ~Strand() = default;
  virtual void post(Job job) = 0;
  virtual Executor& executor() const = 0;
};

}  // namespace troupe
