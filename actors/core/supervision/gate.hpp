#pragma once

#include <atomic>

#include <troupe/actors/core/supervision/host.hpp>

namespace troupe {

/// Every change that a family makes passes here, at the last moment. It reads the clock itself, since a
/// process that was paused wakes up believing that it leads. Safe on any thread.
class Gate {
 public:
  Gate(const Host& host, Instant open_until) : host_(host), open_until_(open_until) {}

  void open_until(Instant deadline) { open_until_ = deadline; }
  void close() { open_until_ = Instant::min(); }
  void check() const {
    if (host_.killed || host_.executor.now() >= open_until_.load())
      throw Error(ErrorKind::not_leader, "this replica no longer holds the Lease");
  }

 private:
  const Host& host_;
  std::atomic<Instant> open_until_;
};

}  // namespace troupe
