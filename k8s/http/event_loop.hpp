// The only header that includes Asio. Nothing outside this folder includes it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <troupe/k8s/http/blocking_pool.hpp>
#include <troupe/k8s/http/live_executor.hpp>

namespace troupe {

/// All timers share one Asio timer, so cancelling one is an erase from a map, from any thread.
class TimerQueue {
 public:
  explicit TimerQueue(boost::asio::io_context& io) : alarm_(io) {}

  Handle add(Instant due, Job job);
  /// Drops every timer, and those added later.
  void close();

 private:
  using Key = std::pair<Instant, std::uint64_t>;

  void set_alarm();
  void run_next();

  std::mutex mutex_;
  std::map<Key, Job> jobs_;
  std::uint64_t added_ = 0;
  bool closed_ = false;
  boost::asio::steady_timer alarm_;
  Instant alarm_due_ = Instant::max();
};

/// The threads, queues and timers behind a LiveExecutor.
class EventLoop {
 public:
  explicit EventLoop(int threads);

  boost::asio::io_context& io() { return io_; }
  TimerQueue& timers() { return timers_; }
  BlockingPool& pool(LiveExecutor::Pool pool) { return pools_.at(std::to_underlying(pool)); }

  void post(Job job);
  /// For a handler of Asio's: runs `first`, and then the jobs that follow from it.
  void run_turn(Job first);

  void start(int threads, Duration busy_interval);
  /// Ends the threads, then runs what is ready on this one. Waiting sockets are not waited for.
  void drain();

 private:
  void run_in_batches(Duration interval);

  boost::asio::io_context io_;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keep_running_;
  const bool single_threaded_;
  std::deque<Job> follow_ups_;
  TimerQueue timers_;
  std::array<BlockingPool, 4> pools_;
  std::vector<std::jthread> threads_;
};

}  // namespace troupe
