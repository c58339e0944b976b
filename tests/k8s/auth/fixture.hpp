#pragma once

#include <map>
#include <mutex>

#include <catch2/catch.hpp>

#include <troupe/k8s/auth/authenticator.hpp>
#include <troupe/k8s/auth/live_network.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/http.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

using Catch::Contains;

/// Time that passes only when the test says so. Unlike the simulator's, any thread may use it.
class FakeClock final : public Executor {
 public:
  void post(Job job) override { after(0s, std::move(job)).detach(); }
  void offload(Job job) override { post(std::move(job)); }
  std::uint64_t random() override { return 0; }
  Instant now() const override { return Instant(elapsed_.load()); }
  /// Starts at 2030-01-01T00:00:00Z.
  MicroTime wall_time() const override {
    return std::chrono::sys_days(std::chrono::year(2030) / 1 / 1) +
           std::chrono::floor<std::chrono::microseconds>(elapsed_.load());
  }

  Handle after(Duration delay, Job job) override {
    const std::scoped_lock lock(mutex_);
    const Key key(now() + delay, made_++);
    timers_.emplace(key, std::move(job));
    return Handle([this, key] {
      const std::scoped_lock held(mutex_);
      timers_.erase(key);
    });
  }

  void advance(Duration duration) {
    std::unique_lock lock(mutex_);
    elapsed_ = elapsed_.load() + duration;
    while (!timers_.empty() && timers_.begin()->first.first <= now()) {
      auto timer = timers_.extract(timers_.begin());
      lock.unlock();
      timer.mapped()();
      lock.lock();
    }
  }

  std::size_t timers() {
    const std::scoped_lock lock(mutex_);
    return timers_.size();
  }

 private:
  using Key = std::pair<Instant, int>;

  std::atomic<Duration> elapsed_;
  std::mutex mutex_;
  std::map<Key, Job> timers_;
  int made_ = 0;
};

/// A TLS server that echoes the Authorization header, and refuses tokens that hold "revoked".
struct Cluster {
  TempDir folder;
  FakeClock clock;  // Before the executor, whose last jobs may still use it.
  LiveExecutor executor{3};
  Certificate certificate = self_signed_certificate({"127.0.0.1"});
  RecordingServer server{executor, serving(certificate), [](const HttpRequest& request) {
                           const std::string who(find_header(request.headers, "Authorization"));
                           return HttpResponse{.status = who.contains("revoked") ? 401 : 200, .body = who};
                         }};
  ClusterConfig config{.server = server.url(), .ca_data = certificate.certificate_pem};
  StringMap environment;

  std::shared_ptr<Transport> connect() {
    return make_authenticated_client(executor, clock, config, std::make_shared<StringMap>(environment));
  }
};

}  // namespace troupe::test
