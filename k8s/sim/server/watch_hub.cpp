#include <algorithm>

#include <troupe/k8s/sim/server/watch_hub.hpp>

namespace troupe::sim {

class WatchHub::Stream final : public BodyStream {
 public:
  Stream(std::shared_ptr<WatchHub> hub, std::uint64_t id) : hub_(std::move(hub)), id_(id) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ~Stream() override {
    std::unique_lock lock(*hub_->mutex_);
    const auto entry = hub_->entries_.extract(id_);
    lock.unlock();  // The entry holds the reader's callback.
  }

  void read(OnData on_data) override {
    const std::scoped_lock lock(*hub_->mutex_);
    Entry& entry = hub_->entries_.at(id_);
    std::swap(entry.reader, on_data);
    hub_->wake(id_, entry);
  }

 private:
  std::shared_ptr<WatchHub> hub_;
  std::uint64_t id_;
};

std::shared_ptr<BodyStream> WatchHub::open(Watch watch, Duration timeout) {
  const std::uint64_t id = ++last_id_;
  arm(id, entries_.emplace(id, Entry{.watch = std::move(watch), .deadline = executor_.now() + timeout})
              .first->second);
  return std::make_shared<Stream>(shared_from_this(), id);
}

void WatchHub::observe(const std::string& collection, const Change& change) {
  for (auto& [id, entry] : entries_) {
    if (entry.watch.collection() != collection) continue;
    entry.watch.observe(change);
    wake(id, entry);
  }
}

void WatchHub::end(std::string_view collection) {
  for (auto& [id, entry] : entries_) {
    if (entry.watch.collection() != collection) continue;
    entry.watch.end();
    wake(id, entry);
  }
}

void WatchHub::break_all() {
  for (auto& [id, entry] : entries_) {
    entry.broken = true;
    entry.watch.end();
    wake(id, entry);
  }
}

std::size_t WatchHub::size() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(entries_, [](const auto& entry) { return !entry.second.watch.ended(); }));
}

void WatchHub::wake(std::uint64_t id, Entry& entry) {
  if (entry.watch.ended()) entry.timer.cancel();
  if (!entry.reader || !entry.watch.readable() || std::exchange(entry.delivery_posted, true)) return;
  executor_.post([hub = shared_from_this(), id] { hub->deliver(id); });
}

void WatchHub::deliver(std::uint64_t id) {
  std::unique_lock lock(*mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.delivery_posted = false;
  auto reader = std::exchange(entry.reader, nullptr);
  Result<std::string> data =
      std::unexpected(Error(ErrorKind::interrupted, "the watch's connection was lost"));
  if (!entry.broken) data = entry.watch.take(std::chrono::floor<std::chrono::seconds>(executor_.wall_time()));
  lock.unlock();
  reader(std::move(data));
}

void WatchHub::arm(std::uint64_t id, Entry& entry) {
  if (entry.watch.ended()) return;
  constexpr Duration bookmark_period = 1min;
  entry.timer = executor_.after(std::min(bookmark_period, entry.deadline - executor_.now()),
                                [weak = weak_from_this(), id] {
                                  if (const auto hub = weak.lock()) hub->tick(id);
                                });
}

void WatchHub::tick(std::uint64_t id) {
  const std::scoped_lock lock(*mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.watch.bookmark();
  if (executor_.now() >= entry.deadline) entry.watch.end();
  arm(id, entry);
  wake(id, entry);
}

}  // namespace troupe::sim
