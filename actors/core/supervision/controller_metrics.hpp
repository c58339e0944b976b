#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include <troupe/actors/core/api/pass_record.hpp>
#include <troupe/base/executor.hpp>
#include <troupe/base/metrics.hpp>

namespace troupe {

/// One controller's series, under controller-runtime's names, summed over clusters. Safe on any thread.
class ControllerMetrics : public std::enable_shared_from_this<ControllerMetrics> {
 public:
  ControllerMetrics(Executor& executor, Metrics& metrics, const std::string& controller, int workers);

  void added() const { adds_.add(); }
  void depth(bool backlog, int change) const {
    (backlog ? backlog_depth_ : fresh_depth_).add(change);
    if (named_depth_) named_depth_->add(change);
  }
  /// Before any pass.
  void publish_depth_as(Gauge gauge) { named_depth_ = std::move(gauge); }
  void waited(Duration time) const { queue_time_.observe(to_seconds(time)); }
  void retried() const { retries_.add(); }
  void panicked() const { panics_.add(); }
  void contested() const { contested_.add(); }
  void deleted(const std::string& kind);
  /// The pass counts as running until the Handle is dropped.
  Handle running();
  void ended(PassResult result, Duration took) const;

 private:
  void refresh_unfinished();

  Executor& executor_;
  Metrics metrics_;
  std::string controller_;
  std::array<Counter, 4> results_;  ///< success, error, requeue, requeue_after
  Counter errors_, terminal_errors_, panics_, timeouts_, adds_, retries_, contested_;
  Histogram reconcile_time_, queue_time_, work_time_;
  Gauge max_workers_, active_workers_, fresh_depth_, backlog_depth_, unfinished_, longest_;
  std::optional<Gauge> named_depth_;

  std::mutex mutex_;
  std::map<std::string, Counter> deletes_;  ///< By kind.
  std::multiset<Instant> starts_;
  bool refreshing_ = false;
};

}  // namespace troupe
