#pragma once

#include <mutex>

#include <troupe/k8s/sim/server/cluster.hpp>
#include <troupe/k8s/sim/server/watch.hpp>

namespace troupe::sim {

/// The open watches of one server: their timers, and the delivery of their events as jobs of the executor.
/// Callers hold the mutex. Its streams and jobs take it themselves, and may outlive the server.
class WatchHub : public std::enable_shared_from_this<WatchHub> {
 public:
  WatchHub(Executor& executor, std::shared_ptr<std::mutex> mutex)
      : executor_(executor), mutex_(std::move(mutex)) {}

  /// The stream must not be dropped while the mutex is held.
  std::shared_ptr<BodyStream> open(Watch watch, Duration timeout);
  void observe(const std::string& collection, const Change& change);
  /// Ends the watches of a collection cleanly.
  void end(std::string_view collection);
  void break_all();
  std::size_t size() const;

 private:
  class Stream;
  struct Entry {
    Watch watch;
    BodyStream::OnData reader;
    Handle timer;
    Instant deadline;
    bool delivery_posted = false;
    bool broken = false;
  };

  void wake(std::uint64_t id, Entry& entry);
  void deliver(std::uint64_t id);
  void arm(std::uint64_t id, Entry& entry);
  void tick(std::uint64_t id);

  Executor& executor_;
  std::shared_ptr<std::mutex> mutex_;
  std::map<std::uint64_t, Entry> entries_;
  std::uint64_t last_id_ = 0;
};

}  // namespace troupe::sim
