#include <troupe/actors/core/fleet/shard_metrics.hpp>

namespace troupe {
namespace {

class ShardSeries {
 public:
  ShardSeries(Metrics& metrics, const Metrics::Labels& labels)
      : up_(metrics.gauge("troupe_shard_up", "1 unless the shard is unreachable or cannot be watched.",
                          labels)),
        waiting_(
            metrics.gauge("troupe_shard_queue_depth", "Keys whose latest work is not answered yet.", labels)),
        failing_(metrics.gauge("troupe_shard_failing", "Keys whose latest work has failed.", labels)),
        lag_(metrics.gauge("troupe_shard_lag_seconds", "How long the oldest unfinished work has waited.",
                           labels)),
        errors_(metrics.counter("troupe_shard_errors_total", "Failed passes and outages.", labels)) {}

  void set(const ShardHealth& health) {
    up_.set(health.problem.empty() ? 1 : 0);
    waiting_.set(static_cast<double>(health.waiting));
    failing_.set(static_cast<double>(health.failing));
    lag_.set(to_seconds(health.lag));
    // One that left and came back since the last scrape counts from zero again.
    errors_.add(static_cast<double>(health.errors - (health.errors < counted_ ? 0 : counted_)));
    counted_ = health.errors;
  }

 private:
  Gauge up_;
  Gauge waiting_;
  Gauge failing_;
  Gauge lag_;
  Counter errors_;
  std::uint64_t counted_ = 0;
};

}  // namespace

Handle publish_shard_metrics(Metrics metrics, Inspectors::Fleet fleet) {
  return metrics.before_render(
      [metrics, fleet = std::move(fleet), series = std::map<std::string, ShardSeries>()] mutable {
        auto earlier = std::exchange(series, {});
        for (const auto& health : fleet()) {
          series.insert(earlier.extract(health.name));
          const Metrics::Labels labels{{"family", health.family}, {"shard", health.name}};
          series.try_emplace(health.name, metrics, labels).first->second.set(health);
        }
      });
}

Handle publish_brake_metrics(Metrics metrics, const std::string& family, std::shared_ptr<const Brake> brake) {
  const Metrics::Labels labels{{"family", family}};
  const auto tripped =
      metrics.gauge("troupe_brake_tripped", "1 while the brake holds back deletions on shards.", labels);
  const auto held =
      metrics.gauge("troupe_brake_held_copies", "Copies whose deletion the brake holds back.", labels);
  return metrics.before_render([tripped, held, brake = std::move(brake)] {
    std::size_t copies = 0;
    for (const auto& report : brake->reports()) copies += report.held;
    tripped.set(copies > 0 ? 1 : 0);
    held.set(static_cast<double>(copies));
  });
}

}  // namespace troupe
