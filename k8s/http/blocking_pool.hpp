#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include <troupe/base/executor.hpp>

namespace troupe {

/// Logs the exception being handled as one that left a job.
void log_failed_job();

/// Runs jobs in order on threads that start when all the others are busy. Finishes its jobs when destroyed.
class BlockingPool {
 public:
  explicit BlockingPool(std::size_t max_threads) : max_threads_(max_threads) {}
  ~BlockingPool();

  void post(Job job);
  bool busy() const;

 private:
  void work();

  const std::size_t max_threads_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> queue_;
  std::size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace troupe
