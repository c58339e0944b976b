#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include <troupe/base/metrics.hpp>
#include <troupe/base/semaphore.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// A token bucket.
struct RequestRate {
  double per_second = 0;  ///< 0 for no limit.
  int burst = 1;
};

struct ClientOptions {
  std::string host;  ///< For metrics and logs.
  std::string user_agent = "troupe";
  /// Just past the 60 s at which the server ends a request itself.
  Duration request_timeout = 65s;
  /// With HTTP/1.1, also the bound on connections other than watches.
  std::size_t max_in_flight = 32;
  RequestRate rate;
  /// Called, on any thread, when a request gets no answer.
  std::function<void()> on_no_answer;
};

struct CallOptions {
  /// Called just before each attempt goes out; it refuses by throwing. This is where the gate stands.
  std::function<void()> before_send;
  /// For Lease renewals and probes: does not wait for the request budget, and is tried once.
  bool urgent = false;
  Duration timeout{};  ///< For each attempt; zero for the client's own.
};

struct Call {
  HttpRequest request;
  /// Sending it twice does no harm: a read, or a write that is named or guarded.
  bool repeatable = false;
  bool holds_secret = false;
  CallOptions options;
};

/// Sends requests to one API server, with a budget, deadlines, retries, warnings and metrics. Safe on any
/// thread.
class Requester {
 public:
  Requester(Executor& executor, std::shared_ptr<Transport> transport, Metrics metrics, ClientOptions options);

  /// A 2xx or 304 reply. Throws Error otherwise. If an attempt may have taken effect, so says the error:
  /// it is `outcome_unknown()`, or a 404 or 409 that the earlier attempt may have caused.
  Task<HttpResponse> send(Call call);

  Executor& executor() const { return executor_; }
  const ClientOptions& options() const { return options_; }
  Instant last_answer() const { return last_answer_; }

 private:
  Task<Result<HttpResponse>> send_once(const Call& call, Duration timeout);
  Duration wait_for_turn();
  void count(const std::string& method, int code);
  void log_warnings(const HttpResponse& response, bool about_secret);

  Executor& executor_;
  std::shared_ptr<Transport> transport_;
  Metrics metrics_;
  ClientOptions options_;
  Semaphore budget_;
  std::atomic<Instant> last_answer_{Instant::min()};

  std::mutex mutex_;
  Instant bucket_full_at_ = Instant::min();
  std::map<std::pair<std::string, int>, Counter> requests_;
  std::set<std::size_t> warnings_seen_;
};

}  // namespace troupe
