#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/redaction.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/client/requester.hpp>
#include <troupe/k8s/client/status.hpp>

namespace troupe {
namespace {

constexpr int max_attempts = 11;
constexpr std::size_t max_remembered_warnings = 1000;

bool succeeded(const HttpResponse& response) { return response.status / 100 == 2 || response.status == 304; }

std::optional<Duration> wait_before_resending(const Call& call, const HttpResponse& response) {
  if (response.status == 429) return retry_after(response).value_or(1s);
  if (response.status >= 500 && call.repeatable) return retry_after(response);
  return std::nullopt;
}

// The last attempt's error must not hide that an earlier one may have been stored.
Error with_doubt(const Error& last) {
  if (last.outcome_unknown() || last.status().code == 404 || last.status().code == 409) return last;
  return {ErrorKind::interrupted, std::string(last.what()) + " (an earlier attempt may have taken effect)"};
}

}  // namespace

Requester::Requester(Executor& executor, std::shared_ptr<Transport> transport, Metrics metrics,
                     ClientOptions options)
    : executor_(executor),
      transport_(std::move(transport)),
      metrics_(std::move(metrics)),
      options_(std::move(options)),
      budget_(options_.max_in_flight) {}

Task<HttpResponse> Requester::send(Call call) {
  auto& headers = call.request.headers;
  headers.emplace_back("User-Agent", options_.user_agent);
  if (find_header(headers, "Accept").empty()) headers.emplace_back("Accept", "application/json");
  const auto timeout = call.options.timeout > 0s ? call.options.timeout : options_.request_timeout;
  bool in_doubt = false;
  bool redialled = false;

  for (int attempt = 1;; ++attempt) {
    const auto started = executor_.now();
    auto reply = co_await send_once(call, timeout);
    if (reply && succeeded(*reply)) co_return std::move(*reply);

    const Error error =
        reply ? error_from_response(*reply, call.request.target, call.holds_secret) : reply.error();
    in_doubt = in_doubt || (call.request.method != "GET" && error.outcome_unknown());
    std::optional<Duration> wait;
    if (reply) {
      // A server that has lost our version may never reach it: the caller must start again without one.
      if (!error.has_cause("ResourceVersionTooLarge")) wait = wait_before_resending(call, *reply);
    } else if (error.no_answer()) {
      transport_->close_idle_connections();
      // One more try at once gets past a pooled connection that had died. Longer outages are the caller's.
      const bool safe = call.repeatable || error.kind() == ErrorKind::unreachable;
      if (safe && executor_.now() - started < timeout && !std::exchange(redialled, true)) wait = 0s;
    }
    if (!wait || call.options.urgent || attempt == max_attempts) {
      if (error.no_answer() && options_.on_no_answer) options_.on_no_answer();
      throw in_doubt ? with_doubt(error) : error;
    }
    log::debug("resending a request", {{"host", options_.host}, {"error", error.what()}});
    co_await sleep_for(executor_.between(*wait, *wait + *wait / 4));
  }
}

Task<Result<HttpResponse>> Requester::send_once(const Call& call, Duration timeout) {
  Handle permit;
  if (!call.options.urgent) {
    permit = co_await budget_.acquire();
    if (const auto wait = wait_for_turn(); wait > 0s) co_await sleep_for(wait);
  }
  try {
    if (call.options.before_send) call.options.before_send();
    auto response = co_await wait_for<HttpResponse>(
        [&](const Reply<HttpResponse>& reply) { return transport_->send(call.request, reply); }, timeout);
    if (response.status != 401 && response.status < 500) last_answer_ = executor_.now();
    count(call.request.method, response.status);
    log_warnings(response, call.holds_secret);
    co_return response;
  } catch (const Error& error) {
    if (error.no_answer()) count(call.request.method, 0);
    co_return std::unexpected(error);
  }
}

Duration Requester::wait_for_turn() {
  const auto& [per_second, burst] = options_.rate;
  if (per_second <= 0) return 0s;
  // Bounded, so that no rate or burst overflows the clock.
  const auto time_for = [&](double tokens) {
    return std::chrono::duration_cast<Duration>(std::min(tokens / per_second, 1e8) * 1.0s);
  };
  const auto now = executor_.now();
  const std::scoped_lock lock(mutex_);
  bucket_full_at_ = std::max(bucket_full_at_, now) + time_for(1);
  return bucket_full_at_ - now - time_for(burst);
}

void Requester::count(const std::string& method, int code) {
  const std::scoped_lock lock(mutex_);
  auto series = requests_.find({method, code});
  if (series == requests_.end()) {
    auto counter = metrics_.counter("rest_client_requests_total",
                                    "HTTP requests to API servers, by status code, method and host.",
                                    {{"code", code == 0 ? "<error>" : std::to_string(code)},
                                     {"method", method},
                                     {"host", options_.host}});
    series = requests_.emplace(std::pair(method, code), std::move(counter)).first;
  }
  series->second.add();
}

void Requester::log_warnings(const HttpResponse& response, bool about_secret) {
  for (const auto& [name, value] : response.headers) {
    if (!equal_ignoring_case(name, "Warning")) continue;
    for (const auto& text : parse_warnings(value)) {
      const std::scoped_lock lock(mutex_);
      if (warnings_seen_.size() == max_remembered_warnings) warnings_seen_.clear();
      if (!warnings_seen_.insert(std::hash<std::string>()(text)).second) continue;
      // An admission policy may quote the object.
      const auto shown = about_secret ? "(withheld, since it is about a Secret)" : redact(text);
      log::warn("the API server warns", {{"host", options_.host}, {"warning", shown}});
    }
  }
}

}  // namespace troupe
