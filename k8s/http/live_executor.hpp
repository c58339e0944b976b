#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <troupe/base/executor.hpp>

namespace troupe {

class EventLoop;

/// The Executor of a live run: real clocks, and scheduler threads that also serve the sockets.
/// An exception that leaves a job is logged, and the thread goes on. Never destroy it from one of its jobs.
class LiveExecutor final : public Executor {
 public:
  /// Each sort of blocking work has its own pool, so that none can starve another.
  enum class Pool : std::uint8_t { user, dns, files, plugins };
  /// The size of each pool. Its threads start when first needed.
  static constexpr int max_blocking_threads = 8;

  /// A wake-up finds the processor's caches cold, and costs more than the event that caused it. So a thread
  /// that keeps being woken more often than `busy_interval` sleeps that long, and takes events in batches.
  explicit LiveExecutor(int threads = 1, Duration busy_interval = {});
  ~LiveExecutor() override;

  void post(Job job) override;
  Handle after(Duration delay, Job job) override;
  void offload(Job job) override { offload_to(Pool::user, std::move(job)); }
  void offload_to(Pool pool, Job job);

  Instant now() const override;
  MicroTime wall_time() const override;
  std::uint64_t random() override;

  /// For the HTTP client and server.
  EventLoop& loop() { return *loop_; }

 private:
  std::unique_ptr<EventLoop> loop_;
};

}  // namespace troupe
