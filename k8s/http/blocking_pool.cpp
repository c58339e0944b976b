#include <troupe/base/error.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/http/blocking_pool.hpp>

namespace troupe {

void log_failed_job() { log::error("a job ended with an exception", {{"error", current_error().what()}}); }

BlockingPool::~BlockingPool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

void BlockingPool::post(Job job) {
  const std::scoped_lock lock(mutex_);
  if (unfinished_ >= threads_.size() && threads_.size() < max_threads_) {
    threads_.emplace_back([this] { work(); });
  }
  queue_.push_back(std::move(job));
  ++unfinished_;
  wake_.notify_one();
}

bool BlockingPool::busy() const {
  const std::scoped_lock lock(mutex_);
  return unfinished_ > 0;
}

void BlockingPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    auto job = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    try {
      job();
    } catch (...) {
      log_failed_job();
    }
    job = nullptr;  // What it captured may post again when destroyed.
    lock.lock();
    --unfinished_;
  }
}

}  // namespace troupe
