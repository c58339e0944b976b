#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <troupe/base/executor.hpp>

namespace troupe::sim {

/// Runs everything on the calling thread, in virtual time, in an order drawn from a seed. The same seed gives
/// the same order on any platform. Unlike other executors it must be used from one thread only.
///
/// An exception that a job throws comes out of the call that ran it.
class VirtualExecutor final : public Executor {
 public:
  /// What wall_time() gives before any time has passed.
  static constexpr MicroTime start_time{std::chrono::sys_days(std::chrono::year(2030) / 1 / 1)};

  explicit VirtualExecutor(std::uint64_t seed);
  VirtualExecutor(const VirtualExecutor&) = delete;
  VirtualExecutor& operator=(const VirtualExecutor&) = delete;
  ~VirtualExecutor() override;

  void post(Job job) override;
  Handle after(Duration delay, Job job) override;
  void offload(Job job) override { post(std::move(job)); }
  Instant now() const override { return now_; }
  MicroTime wall_time() const override;
  std::uint64_t random() override;

  /// Runs one job that is ready, which a timer is once it is due. False if there is none. No time passes.
  bool step();
  /// Steps until no job is ready.
  void run_ready();
  /// When the earliest timer that has not run is due.
  std::optional<Instant> next_timer() const;
  /// Lets time pass, stopping at each timer to run all that becomes ready.
  void advance(Duration duration);
  /// Like advance(limit), but stops after the first job that makes `done` true. Returns whether it is.
  bool run_until(const std::function<bool()>& done, Duration limit);

  /// step() throws Error once this many jobs have run with no time passing: something is in an endless loop.
  void set_job_limit(std::uint64_t jobs) { job_limit_ = jobs; }

 private:
  using TimerKey = std::pair<Instant, std::uint64_t>;

  Job take_ready();
  void move_clock(Instant to);

  std::uint64_t order_state_;
  std::uint64_t random_state_;
  Instant now_;
  std::vector<Job> ready_;
  std::map<TimerKey, Job> timers_;
  std::vector<TimerKey> due_;  ///< Those cancelled since are no longer in `timers_`.
  std::uint64_t timers_made_ = 0;
  std::uint64_t jobs_at_this_instant_ = 0;
  std::uint64_t job_limit_ = 1'000'000;
};

}  // namespace troupe::sim
