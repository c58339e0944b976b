#include <deque>
#include <mutex>

#include <troupe/base/log.hpp>
#include <troupe/base/log_activity.hpp>
#include <troupe/base/task.hpp>

namespace troupe {
namespace {

Task<> rethrow_on_strand(Task<> task, Strand& strand) {
  try {
    co_await std::move(task);
  } catch (...) {
    strand.post([failure = std::current_exception()] { std::rethrow_exception(failure); });
  }
}

class QueueStrand final : public Strand, public std::enable_shared_from_this<QueueStrand> {
 public:
  explicit QueueStrand(Executor& executor) : executor_(executor) {}

  void post(Job job) override {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    if (!std::exchange(scheduled_, true)) schedule();
  }
  Executor& executor() const override { return executor_; }

 private:
  void schedule() {
    executor_.post([self = shared_from_this()] { self->run_one(); });
  }

  void run_one() {
    const Handle schedule_next([this] {
      const std::scoped_lock lock(mutex_);
      scheduled_ = !jobs_.empty();
      if (scheduled_) schedule();
    });
    std::unique_lock lock(mutex_);
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }

  Executor& executor_;
  std::mutex mutex_;
  std::deque<Job> jobs_;
  bool scheduled_ = false;
};

}  // namespace

void detail::FiberState::resume(std::coroutine_handle<> frame) const {
  std::optional<log::Activity> named;
  if (!activity.empty()) named.emplace(activity);
  frame.resume();
}

Fiber::Fiber(std::shared_ptr<Strand> strand, Task<> task, std::string activity)
    : state_(std::make_shared<detail::FiberState>()) {
  auto root = rethrow_on_strand(std::move(task), *strand);
  root.frame_.promise().fiber = state_.get();
  state_->strand = std::move(strand);
  state_->root = std::exchange(root.frame_, {});
  state_->activity = std::move(activity);
  state_->resume(state_->root);
}

Fiber& Fiber::operator=(Fiber&& other) noexcept {
  cancel();
  state_ = std::move(other.state_);
  return *this;
}

void Fiber::cancel() noexcept {
  if (auto state = std::exchange(state_, nullptr)) state->cancelled = true;
}

std::shared_ptr<Strand> make_strand(Executor& executor) { return std::make_shared<QueueStrand>(executor); }

}  // namespace troupe
