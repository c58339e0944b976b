#include <troupe/actors/core/supervision/controller_metrics.hpp>

namespace troupe {
namespace {

constexpr Duration refresh_period = 500ms;

std::vector<double> reconcile_buckets() {
  return {0.005, 0.01, 0.025, 0.05, 0.1,  0.15, 0.2,  0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6,
          0.7,   0.8,  0.9,   1,    1.25, 1.5,  1.75, 2,    2.5, 3,    3.5, 4,    4.5, 5,
          6,     7,    8,     9,    10,   15,   20,   25,   30,  40,   50,  60};
}

std::vector<double> queue_buckets() {
  return {1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000};
}

Metrics::Labels of(const std::string& controller) { return {{"controller", controller}}; }
Metrics::Labels of_queue(const std::string& controller) {
  return {{"controller", controller}, {"name", controller}};
}

Counter result_counter(Metrics& metrics, const std::string& controller, const char* result) {
  return metrics.counter("controller_runtime_reconcile_total", "Passes, by result.",
                         {{"controller", controller}, {"result", result}});
}

Gauge depth_gauge(Metrics& metrics, const std::string& controller, const char* priority) {
  return metrics.gauge("workqueue_depth", "Objects waiting for a pass.",
                       {{"controller", controller}, {"name", controller}, {"priority", priority}});
}

}  // namespace

ControllerMetrics::ControllerMetrics(Executor& executor, Metrics& metrics, const std::string& controller,
                                     int workers)
    : executor_(executor),
      metrics_(metrics),
      controller_(controller),
      results_{result_counter(metrics, controller, "success"), result_counter(metrics, controller, "error"),
               result_counter(metrics, controller, "requeue"),
               result_counter(metrics, controller, "requeue_after")},
      errors_(metrics.counter("controller_runtime_reconcile_errors_total", "Passes that failed.",
                              of(controller))),
      terminal_errors_(metrics.counter("controller_runtime_terminal_reconcile_errors_total",
                                       "Passes that failed and are not retried.", of(controller))),
      panics_(metrics.counter("controller_runtime_reconcile_panics_total",
                              "Passes ended by an exception other than troupe::Error.", of(controller))),
      timeouts_(metrics.counter("controller_runtime_reconcile_timeouts_total",
                                "Passes cancelled at their deadline.", of(controller))),
      adds_(
          metrics.counter("workqueue_adds_total", "Times that an object was queued.", of_queue(controller))),
      retries_(metrics.counter("workqueue_retries_total", "Retries scheduled.", of_queue(controller))),
      contested_(metrics.counter("troupe_contested_writes_total",
                                 "Writes put off because they keep being undone.", of(controller))),
      reconcile_time_(metrics.histogram("controller_runtime_reconcile_time_seconds", "How long a pass takes.",
                                        of(controller), reconcile_buckets())),
      queue_time_(metrics.histogram("workqueue_queue_duration_seconds",
                                    "How long an object waits for its pass.", of_queue(controller),
                                    queue_buckets())),
      work_time_(metrics.histogram("workqueue_work_duration_seconds", "How long a pass takes.",
                                   of_queue(controller), queue_buckets())),
      max_workers_(metrics.gauge("controller_runtime_max_concurrent_reconciles",
                                 "How many passes may run at once on one cluster.", of(controller))),
      active_workers_(
          metrics.gauge("controller_runtime_active_workers", "Passes running now.", of(controller))),
      fresh_depth_(depth_gauge(metrics, controller, "0")),
      backlog_depth_(depth_gauge(metrics, controller, "-100")),
      unfinished_(metrics.gauge("workqueue_unfinished_work_seconds", "The summed age of running passes.",
                                of_queue(controller))),
      longest_(metrics.gauge("workqueue_longest_running_processor_seconds",
                             "The age of the oldest running pass.", of_queue(controller))) {
  max_workers_.set(workers);
}

void ControllerMetrics::deleted(const std::string& kind) {
  const std::scoped_lock lock(mutex_);
  auto series = deletes_.find(kind);
  if (series == deletes_.end()) {
    const Metrics::Labels labels{{"controller", controller_}, {"kind", kind}};
    series =
        deletes_.emplace(kind, metrics_.counter("troupe_deletes_total", "Objects deleted.", labels)).first;
  }
  series->second.add();
}

Handle ControllerMetrics::running() {
  active_workers_.add(1);
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(refreshing_, true)) {
    executor_.after(refresh_period, [self = shared_from_this()] { self->refresh_unfinished(); }).detach();
  }
  return Handle([self = shared_from_this(), start = starts_.insert(executor_.now())] {
    self->active_workers_.add(-1);
    const std::scoped_lock lock(self->mutex_);
    self->starts_.erase(start);
  });
}

// The timer lapses with the last pass, so an idle controller has none.
void ControllerMetrics::refresh_unfinished() {
  const std::scoped_lock lock(mutex_);
  const auto now = executor_.now();
  double sum = 0;
  for (const auto start : starts_) sum += to_seconds(now - start);
  unfinished_.set(sum);
  longest_.set(starts_.empty() ? 0 : to_seconds(now - *starts_.begin()));
  refreshing_ = !starts_.empty();
  if (refreshing_)
    executor_.after(refresh_period, [self = shared_from_this()] { self->refresh_unfinished(); }).detach();
}

void ControllerMetrics::ended(PassResult result, Duration took) const {
  const auto& [success, error, requeue, requeue_after] = results_;
  reconcile_time_.observe(to_seconds(took));
  work_time_.observe(to_seconds(took));
  switch (result) {
    case PassResult::done: return success.add();
    case PassResult::again:
    case PassResult::stale: return requeue.add();
    case PassResult::after: return requeue_after.add();
    case PassResult::failed_for_good: terminal_errors_.add(); break;
    case PassResult::timed_out: timeouts_.add(); break;
    case PassResult::cancelled:
    case PassResult::failed: break;
  }
  error.add();
  errors_.add();
}

}  // namespace troupe
