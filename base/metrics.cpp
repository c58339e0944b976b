#include <algorithm>
#include <functional>
#include <list>
#include <mutex>

#include <prometheus/check_names.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/summary.h>
#include <prometheus/text_serializer.h>

#include <troupe/base/error.hpp>
#include <troupe/base/metrics.hpp>

namespace troupe {

void Counter::add(double amount) const { series_->Increment(amount); }
void Gauge::set(double value) const { series_->Set(value); }
void Gauge::add(double amount) const { series_->Increment(amount); }
void Histogram::observe(double value) const { series_->Observe(value); }
void Summary::observe(double value) const { series_->Observe(value); }

// The library's own registry owns its series and scans a family to remove one, so they are kept here.
struct Metrics::Registry : std::enable_shared_from_this<Registry> {
  struct Series {
    std::weak_ptr<void> shared;
    const void* identity = nullptr;
    std::function<prometheus::ClientMetric()> collect;
  };
  struct Family {
    std::string help;
    prometheus::MetricType type;
    std::map<Labels, Series> series;
  };

  std::mutex mutex;
  std::map<std::string, Family> families;
  std::mutex refresh_mutex;
  std::list<std::function<void()>> refreshers;

  template <class T, class... Arguments>
  std::shared_ptr<T> find_or_add(const std::string& name, const std::string& help, const Labels& labels,
                                 const Arguments&... arguments) {
    if (!prometheus::CheckMetricName(name)) throw Error('"' + name + "\" is not a valid metric name");
    for (const auto& [label, value] : labels) {
      if (!prometheus::CheckLabelName(label)) throw Error(name + ": \"" + label + "\" is not a valid label");
    }
    const auto type = T::metric_type;
    const std::scoped_lock lock(mutex);
    auto& family = families.try_emplace(name, help, type).first->second;
    if (family.type != type) throw Error(name + " is already a metric of another type");
    auto& series = family.series[labels];
    if (auto existing = series.shared.lock()) return std::static_pointer_cast<T>(existing);

    std::shared_ptr<T> made(new T(arguments...), [registry = weak_from_this(), name, labels](T* dropped) {
      if (const auto self = registry.lock()) self->remove(name, labels, dropped);
      delete dropped;
    });
    series = {made, made.get(), [source = made.get()] { return source->Collect(); }};
    return made;
  }

  void remove(const std::string& name, const Labels& labels, const void* identity) {
    const std::scoped_lock lock(mutex);
    auto& series = families.at(name).series;
    // Another thread may have put a new series there since the last copy of this one went.
    const auto found = series.find(labels);
    if (found != series.end() && found->second.identity == identity) series.erase(found);
  }

  std::vector<prometheus::MetricFamily> collect() {
    std::vector<prometheus::MetricFamily> all;
    const std::scoped_lock lock(mutex);
    for (const auto& [name, family] : families) {
      if (family.series.empty()) continue;
      auto& samples = all.emplace_back(name, family.help, family.type).metric;
      for (const auto& [labels, series] : family.series) {
        auto& sample = samples.emplace_back(series.collect());
        for (const auto& [label, value] : labels) sample.label.push_back({label, value});
      }
    }
    return all;
  }
};

Metrics::Metrics() : registry_(std::make_shared<Registry>()) {}

Counter Metrics::counter(const std::string& name, const std::string& help, const Labels& labels) {
  return Counter(registry_->find_or_add<prometheus::Counter>(name, help, labels));
}

Gauge Metrics::gauge(const std::string& name, const std::string& help, const Labels& labels) {
  return Gauge(registry_->find_or_add<prometheus::Gauge>(name, help, labels));
}

Summary Metrics::summary(const std::string& name, const std::string& help, const Labels& labels) {
  const prometheus::Summary::Quantiles with_errors{{0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}};
  return Summary(
      registry_->find_or_add<prometheus::Summary>(name, help, labels, with_errors, std::chrono::minutes(10)));
}

Histogram Metrics::histogram(const std::string& name, const std::string& help, const Labels& labels,
                             const std::vector<double>& bucket_bounds) {
  if (std::ranges::adjacent_find(bucket_bounds, std::greater_equal()) != bucket_bounds.end()) {
    throw Error(name + ": bucket bounds must rise");
  }
  return Histogram(registry_->find_or_add<prometheus::Histogram>(name, help, labels, bucket_bounds));
}

Handle Metrics::before_render(std::function<void()> refresh) {
  const std::scoped_lock lock(registry_->refresh_mutex);
  auto& all = registry_->refreshers;
  return Handle([registry = registry_, entry = all.insert(all.end(), std::move(refresh))] {
    const std::scoped_lock ending(registry->refresh_mutex);
    registry->refreshers.erase(entry);
  });
}

std::string Metrics::render() const {
  const std::scoped_lock lock(registry_->refresh_mutex);
  for (const auto& refresh : registry_->refreshers) refresh();
  return prometheus::TextSerializer().Serialize(registry_->collect());
}

}  // namespace troupe
