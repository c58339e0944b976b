#include <algorithm>
#include <string>

#include <troupe/base/error.hpp>
#include <troupe/k8s/sim/virtual_executor.hpp>

namespace troupe::sim {
namespace {

// Far from zero, so that a default-made Instant is long past, as on a real machine.
constexpr Instant first_instant{1000h};

// SplitMix64. The standard's distributions differ between libraries.
std::uint64_t draw(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

Instant saturating_add(Instant start, Duration delay) {
  return start + std::clamp(delay, Duration::zero(), Instant::max() - start);
}

template <class T>
T take_at(std::vector<T>& items, std::size_t index) {
  std::swap(items[index], items.back());
  T item = std::move(items.back());
  items.pop_back();
  return item;
}

}  // namespace

VirtualExecutor::VirtualExecutor(std::uint64_t seed)
    : order_state_(seed), random_state_(draw(order_state_)), now_(first_instant) {}

VirtualExecutor::~VirtualExecutor() {
  // Dropping a job can post a job, or make or cancel a timer, so each leaves its container first.
  for (std::uint64_t jobs = 0; !timers_.empty() || !ready_.empty();) {
    if (!timers_.empty()) {
      const auto dropped = timers_.extract(timers_.begin());
      continue;
    }
    try {
      Job job = take_ready();
      if (job && ++jobs <= job_limit_) job();
    } catch (...) {  // NOLINT(bugprone-empty-catch): a destructor has nobody to tell.
    }
  }
}

void VirtualExecutor::post(Job job) { ready_.push_back(std::move(job)); }

Handle VirtualExecutor::after(Duration delay, Job job) {
  const TimerKey key(saturating_add(now_, delay), ++timers_made_);
  timers_.emplace(key, std::move(job));
  if (key.first == now_) due_.push_back(key);
  return Handle([this, key] { const auto dropped = timers_.extract(key); });
}

MicroTime VirtualExecutor::wall_time() const {
  return start_time + std::chrono::floor<std::chrono::microseconds>(now_ - first_instant);
}

std::uint64_t VirtualExecutor::random() { return draw(random_state_); }

Job VirtualExecutor::take_ready() {
  while (!ready_.empty() || !due_.empty()) {
    const std::size_t index = draw(order_state_) % (ready_.size() + due_.size());
    if (index < ready_.size()) return take_at(ready_, index);
    if (auto timer = timers_.extract(take_at(due_, index - ready_.size()))) return std::move(timer.mapped());
  }
  return nullptr;
}

bool VirtualExecutor::step() {
  Job job = take_ready();
  if (!job) return false;
  if (++jobs_at_this_instant_ > job_limit_) {
    jobs_at_this_instant_ = 0;
    post(std::move(job));
    throw Error("endless loop: " + std::to_string(job_limit_) + " jobs ran with no time passing");
  }
  job();
  return true;
}

void VirtualExecutor::run_ready() {
  while (step()) {
  }
}

std::optional<Instant> VirtualExecutor::next_timer() const {
  if (timers_.empty()) return std::nullopt;
  return timers_.begin()->first.first;
}

void VirtualExecutor::move_clock(Instant to) {
  now_ = to;
  jobs_at_this_instant_ = 0;
  for (auto timer = timers_.begin(); timer != timers_.end() && timer->first.first <= to; ++timer) {
    due_.push_back(timer->first);
  }
}

void VirtualExecutor::advance(Duration duration) {
  run_until([] { return false; }, duration);
}

bool VirtualExecutor::run_until(const std::function<bool()>& done, Duration limit) {
  const Instant end = saturating_add(now_, limit);
  while (!done()) {
    if (step()) continue;
    if (now_ >= end) return false;
    move_clock(std::min(next_timer().value_or(end), end));
  }
  return true;
}

}  // namespace troupe::sim
