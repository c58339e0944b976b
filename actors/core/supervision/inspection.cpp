#include <algorithm>

#include <troupe/actors/core/supervision/inspection.hpp>
#include <troupe/base/await.hpp>

namespace troupe {
namespace {

constexpr Duration longest_wait = 10s;

using Reports = std::vector<SupervisorReport>;

/// Answers when the last supervisor has let go of it.
class Gathering {
 public:
  explicit Gathering(Reply<Reports> reply) : reply_(std::move(reply)) {}
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;
  ~Gathering() { reply_(std::move(reports_)); }

  void add(SupervisorReport report) {
    const std::scoped_lock lock(mutex_);
    reports_.push_back(std::move(report));
  }

 private:
  Reply<Reports> reply_;
  std::mutex mutex_;
  Reports reports_;
};

}  // namespace

Task<Reports> Inspectors::supervisors(Inquiry inquiry) const {
  const auto ask_all = [&](const Reply<Reports>& reply) {
    const auto gathering = std::make_shared<Gathering>(reply);
    const std::scoped_lock lock(mutex_);
    for (const auto& ask : supervisors_)
      ask(inquiry, [gathering](SupervisorReport report) { gathering->add(std::move(report)); });
    return Handle();
  };
  auto reports = co_await wait_for<Reports>(ask_all, longest_wait);
  std::ranges::sort(reports, {}, [](const SupervisorReport& report) {
    return std::tie(report.family, report.on_shard, report.cluster);
  });
  co_return reports;
}

std::vector<ShardHealth> Inspectors::shards() const {
  std::vector<ShardHealth> all;
  const std::scoped_lock lock(mutex_);
  for (const auto& fleet : fleets_) std::ranges::move(fleet(), std::back_inserter(all));
  return all;
}

}  // namespace troupe
