#include <algorithm>
#include <random>

#include <boost/asio/post.hpp>

#include <troupe/base/census.hpp>
#include <troupe/base/error.hpp>
#include <troupe/k8s/http/event_loop.hpp>

namespace troupe {
namespace {

/// Calls one of Asio's run functions, which a job's exception leaves. Returns whether any job ran.
template <class Run>
bool run_jobs(Run run) {
  try {
    return run() > 0;
  } catch (...) {
    log_failed_job();
    return true;
  }
}

BlockingPool new_pool() { return BlockingPool(LiveExecutor::max_blocking_threads); }

}  // namespace

Handle TimerQueue::add(Instant due, Job job) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return {};
  const Key key(due, added_++);
  jobs_.emplace(key, std::move(job));
  ++census::timers;
  set_alarm();
  return Handle([this, key] {
    std::unique_lock held(mutex_);
    const auto dropped = jobs_.extract(key);
    if (dropped) --census::timers;
    held.unlock();  // The job may own other timers.
  });
}

void TimerQueue::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto dropped = std::exchange(jobs_, {});
  census::timers -= std::ssize(dropped);
  lock.unlock();
}

// The alarm only ever moves earlier. One left by a cancelled timer rings once, for nothing.
void TimerQueue::set_alarm() {
  if (jobs_.empty() || jobs_.begin()->first.first >= alarm_due_) return;
  alarm_due_ = jobs_.begin()->first.first;
  alarm_.expires_at(alarm_due_);
  alarm_.async_wait([this](const boost::system::error_code& moved) {
    if (!moved) run_next();
  });
}

// One at a time, so that a job can still cancel another that is due at the same moment.
void TimerQueue::run_next() {
  const auto now = Instant::clock::now();
  const auto any_due = [&] { return !jobs_.empty() && jobs_.begin()->first.first <= now; };
  std::unique_lock lock(mutex_);
  alarm_due_ = Instant::max();
  Job job = any_due() ? std::move(jobs_.extract(jobs_.begin()).mapped()) : nullptr;
  if (job) --census::timers;
  if (any_due()) {
    alarm_due_ = Instant::min();
    boost::asio::post(alarm_.get_executor(), [this] { run_next(); });
  } else {
    set_alarm();
  }
  lock.unlock();
  if (job) job();
}

EventLoop::EventLoop(int threads)
    : io_(threads),
      keep_running_(io_.get_executor()),
      timers_(io_),
      pools_{new_pool(), new_pool(), new_pool(), new_pool()} {}

void EventLoop::start(int threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      while (!io_.stopped()) run_jobs([this] { return io_.run(); });
    });
  }
}

void EventLoop::drain() {
  timers_.close();
  io_.stop();
  threads_.clear();
  io_.restart();
  while (true) {
    const bool blocked = std::ranges::any_of(pools_, &BlockingPool::busy);
    if (run_jobs([this] { return io_.poll(); })) continue;
    if (!blocked) return;
    run_jobs([this] { return io_.run_one_for(2ms); });
  }
}

LiveExecutor::LiveExecutor(int threads) {
  if (threads < 1) throw Error(ErrorKind::usage, "an executor needs at least one thread");
  loop_ = std::make_unique<EventLoop>(threads);
  try {
    loop_->start(threads);
  } catch (...) {
    loop_->drain();
    throw current_error().during("cannot start the scheduler's threads");
  }
}

LiveExecutor::~LiveExecutor() { loop_->drain(); }

void LiveExecutor::post(Job job) { boost::asio::post(loop_->io(), std::move(job)); }

Handle LiveExecutor::after(Duration delay, Job job) {
  const auto start = now();
  return loop_->timers().add(start + std::clamp(delay, Duration::zero(), Instant::max() - start),
                             std::move(job));
}

void LiveExecutor::offload_to(Pool pool, Job job) { loop_->pool(pool).post(std::move(job)); }

Instant LiveExecutor::now() const { return Instant::clock::now(); }

MicroTime LiveExecutor::wall_time() const {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
}

std::uint64_t LiveExecutor::random() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator();
}

}  // namespace troupe
