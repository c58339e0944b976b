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

// Sockets and timers are polled at least after this many jobs.
constexpr int jobs_per_turn = 32;
constexpr int wake_ups_in_a_burst = 50;
thread_local const EventLoop* loop_in_turn = nullptr;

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
      single_threaded_(threads == 1),
      timers_(io_),
      pools_{new_pool(), new_pool(), new_pool(), new_pool()} {}

// Asio polls the sockets between a job and the next one that it posts, which is a system call for each
// message. So a lone thread queues those itself. Among several, that would keep work from idle ones.
void EventLoop::post(Job job) {
  if (loop_in_turn == this) return follow_ups_.push_back(std::move(job));
  boost::asio::post(io_, [this, job = std::move(job)]() mutable { run_turn(std::move(job)); });
}

void EventLoop::run_turn(Job first) {
  if (!single_threaded_) return first();
  follow_ups_.push_back(std::move(first));
  const auto* outer = std::exchange(loop_in_turn, this);
  for (int left = jobs_per_turn; left > 0 && !follow_ups_.empty(); --left) {
    auto job = std::move(follow_ups_.front());
    follow_ups_.pop_front();
    try {
      job();
    } catch (...) {
      log_failed_job();
    }
  }
  loop_in_turn = outer;
  if (!follow_ups_.empty()) post([] {});
}

void EventLoop::start(int threads, Duration busy_interval) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this, busy_interval] {
      if (busy_interval > Duration::zero()) run_in_batches(busy_interval);
      while (!io_.stopped()) run_jobs([this] { return io_.run(); });
    });
  }
}

void EventLoop::run_in_batches(Duration interval) {
  for (Instant paid_until{}; !io_.stopped();) {
    run_jobs([this] { return io_.run_one(); });
    run_jobs([this] { return io_.poll(); });
    paid_until = std::max(paid_until, Instant::clock::now()) + interval;
    std::this_thread::sleep_until(paid_until - wake_ups_in_a_burst * interval);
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

LiveExecutor::LiveExecutor(int threads, Duration busy_interval) {
  if (threads < 1) throw Error(ErrorKind::usage, "an executor needs at least one thread");
  loop_ = std::make_unique<EventLoop>(threads);
  try {
    loop_->start(threads, busy_interval);
  } catch (...) {
    loop_->drain();
    throw current_error().during("cannot start the scheduler's threads");
  }
}

LiveExecutor::~LiveExecutor() { loop_->drain(); }

void LiveExecutor::post(Job job) { loop_->post(std::move(job)); }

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
