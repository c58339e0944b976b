#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <troupe/base/executor.hpp>

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
class Summary;
}  // namespace prometheus

namespace troupe {

/// These are cheap to copy and safe on any thread. A series is published, from zero, while a copy exists.
class Counter {
 public:
  explicit Counter(std::shared_ptr<prometheus::Counter> series) : series_(std::move(series)) {}
  void add(double amount = 1) const;

 private:
  std::shared_ptr<prometheus::Counter> series_;
};

class Gauge {
 public:
  explicit Gauge(std::shared_ptr<prometheus::Gauge> series) : series_(std::move(series)) {}
  void set(double value) const;
  void add(double amount) const;

 private:
  std::shared_ptr<prometheus::Gauge> series_;
};

class Histogram {
 public:
  explicit Histogram(std::shared_ptr<prometheus::Histogram> series) : series_(std::move(series)) {}
  void observe(double value) const;

 private:
  std::shared_ptr<prometheus::Histogram> series_;
};

/// The median, 90th and 99th percentile of the last ten minutes.
class Summary {
 public:
  explicit Summary(std::shared_ptr<prometheus::Summary> series) : series_(std::move(series)) {}
  void observe(double value) const;

 private:
  std::shared_ptr<prometheus::Summary> series_;
};

/// A registry. Asking twice for one name and labels gives the same series. Series may outlive it.
class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;

  Metrics();

  Counter counter(const std::string& name, const std::string& help, const Labels& labels = {});
  Gauge gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  Summary summary(const std::string& name, const std::string& help, const Labels& labels = {});
  Histogram histogram(const std::string& name, const std::string& help, const Labels& labels,
                      const std::vector<double>& bucket_bounds);

  /// Calls `refresh` before each render, for gauges that are cheaper to work out than to keep current.
  Handle before_render(std::function<void()> refresh);
  /// Prometheus' text format.
  std::string render() const;

 private:
  struct Registry;
  std::shared_ptr<Registry> registry_;
};

}  // namespace troupe
