#include <nlohmann/json.hpp>

#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/runtime/elector.hpp>

namespace troupe {
namespace {

constexpr int max_release_tries = 3;

Kind lease_kind() { return {"coordination.k8s.io/v1", "Lease"}; }

std::string holder_of(const Object& lease) { return lease["spec"]["holderIdentity"].string(); }

template <class T>
Task<> answer_with(Task<T> task, Reply<T> reply) {
  reply(co_await attempt(std::move(task)));
}

/// Cancels `task` after `limit`. A request's own timeout covers neither discovery nor the request after it.
template <class T>
Task<Result<T>> attempt_within(Duration limit, Task<T> task) {
  Fiber child;
  const auto start = [&](const Reply<T>& reply, const detail::FiberState& caller) {
    child = Fiber(caller.strand, answer_with(std::move(task), reply));
    return Handle();
  };
  try {
    co_return co_await detail::waiting<T>(start, std::max<Duration>(limit, 1ns));
  } catch (const Error& error) {
    co_return std::unexpected(error);
  }
}

/// Such as for want of a right or of the namespace, as opposed to a race or a busy server.
bool is_refusal(const Error& error) {
  const int code = error.status().code;
  return code >= 400 && code < 500 && code != 409 && code != 429;
}

}  // namespace

void LeaseOptions::validate() const {
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw Error(ErrorKind::usage, message);
  };
  require(retry_period > 0s, "the Lease's retry period must be above zero");
  require(duration > renew_deadline, "the Lease's duration (" + format_duration(duration) +
                                         ") must be longer than its renew deadline (" +
                                         format_duration(renew_deadline) + ")");
  require(renew_deadline > retry_period + retry_period / 5,
          "the Lease's renew deadline (" + format_duration(renew_deadline) +
              ") must be longer than 1.2 times its retry period (" + format_duration(retry_period) + ")");
}

struct Elector::State {
  std::shared_ptr<Client> client;
  LeaseOptions options;
  Gauge leading;
  Counter slow_renewals;

  Object lease;           ///< As last read or written.
  Instant changed_at;     ///< When its record was first seen. The times inside it are another clock's.
  Instant valid_until;    ///< Of our last successful write.
  bool may_hold = false;  ///< A claim has been sent, whatever came of it.
  bool gives_way = false;
  std::string last_failure;

  Instant now() const { return client->executor().now(); }
  std::string timestamp() const { return format_micro_time(client->executor().wall_time()); }
  CallOptions call_options() const { return {.urgent = true, .timeout = options.renew_deadline / 2}; }
  bool ours() const { return holder_of(lease) == options.identity; }
  bool held_by_another() const { return !ours() && !holder_of(lease).empty(); }

  bool has_run_out() const {
    const std::chrono::seconds duration(lease["spec"]["leaseDurationSeconds"].integer().value_or(0));
    return now() - changed_at >= duration;
  }

  void observe(Object latest) {
    if (latest["spec"] != lease["spec"]) changed_at = now();
    lease = std::move(latest);
  }

  Task<> read() {
    observe((co_await client->get(lease_kind(), options.lease, call_options())).value_or(Object()));
  }

  /// Changes these fields of the spec and keeps all others. Fails unless `lease` is current.
  Task<> write(Json spec) {
    Json object = lease ? lease.tree()
                        : Json{{"apiVersion", lease_kind().api_version},
                               {"kind", lease_kind().name},
                               {"metadata", {{"name", options.lease.name}, {"namespace", options.lease.ns}}}};
    object["spec"].update(spec);
    observe(co_await client->write({.verb = lease ? Verb::update : Verb::create,
                                    .kind = lease_kind(),
                                    .key = options.lease,
                                    .body = to_text(object)},
                                   call_options()));
  }

  Task<> claim() {
    const auto sent = now();
    Json spec{{"holderIdentity", options.identity},
              {"leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(options.duration).count()},
              {"renewTime", timestamp()}};
    if (!ours()) {
      spec["acquireTime"] = spec["renewTime"];
      spec["leaseTransitions"] = lease ? lease["spec"]["leaseTransitions"].integer().value_or(0) + 1 : 0;
    }
    may_hold = true;
    co_await write(std::move(spec));
    valid_until = sent + options.renew_deadline;
    last_failure.clear();
  }

  Task<bool> try_acquire() {
    co_await read();
    if (held_by_another() && !has_run_out()) co_return false;
    // A Lease that runs out was last changed a duration before it became free.
    if (gives_way && !ours() && now() < changed_at + options.duration * (held_by_another() ? 2 : 1))
      co_return false;
    co_await claim();
    co_return true;
  }

  /// False if another holds the Lease.
  Task<bool> renew() {
    if (ours() && co_await attempt(claim())) co_return true;
    co_await read();
    if (held_by_another()) co_return false;
    co_await claim();
    slow_renewals.add();
    co_return true;
  }

  /// False if the Lease was not ours.
  Task<bool> hand_back() {
    for (int tries = 1;; ++tries) {
      // A renewal that was cancelled may have been stored, or may yet be.
      co_await read();
      if (!ours()) co_return false;
      const auto written = co_await attempt(write({{"holderIdentity", ""},
                                                   {"leaseDurationSeconds", 1},
                                                   {"acquireTime", timestamp()},
                                                   {"renewTime", timestamp()}}));
      if (written) co_return true;
      if (!written.error().conflict() || tries == max_release_tries) throw Error(written.error());
    }
  }

  void report(std::string_view message, const Error& error) {
    if (std::exchange(last_failure, error.what()) == error.what()) return;
    log::warn(message, {{"lease", options.lease.str()}, {"error", error.what()}});
  }
};

Elector::Elector(std::shared_ptr<Client> client, LeaseOptions options, Metrics metrics) {
  options.validate();
  // An empty holder means that the Lease is free.
  if (options.identity.empty()) throw Error(ErrorKind::usage, "a Lease's holder needs an identity");
  const Metrics::Labels labels{{"name", options.lease.name}};
  state_ = std::make_unique<State>(
      std::move(client), std::move(options),
      metrics.gauge("leader_election_master_status", "1 while this process holds the Lease, else 0.", labels),
      metrics.counter("leader_election_slowpath_total", "Renewals that had to read the Lease again.",
                      labels));
}

Elector::~Elector() = default;

Task<Instant> Elector::acquire(std::function<void(const std::optional<Error>&)> on_wait) {
  State& state = *state_;
  const auto period = state.options.retry_period;
  for (;;) {
    const auto taken = co_await attempt_within(2 * state.options.renew_deadline, state.try_acquire());
    if (taken && *taken && state.now() < state.valid_until) break;
    // Losing the race to another candidate is routine.
    if (!taken && taken.error().status().code != 409) state.report("cannot acquire the Lease", taken.error());
    if (on_wait && taken && !*taken) on_wait(std::nullopt);
    if (on_wait && !taken && is_refusal(taken.error())) on_wait(taken.error());
    // Within the period, where client-go waits up to 2.2 of them, so that it bounds a fail-over.
    co_await sleep_for(state.client->executor().between(period * 3 / 4, period * 19 / 20));
  }
  state.leading.set(1);
  co_return state.valid_until;
}

void Elector::give_way(bool on) { state_->gives_way = on; }

Task<std::string> Elector::hold(std::function<void(Instant)> extend) {
  State& state = *state_;
  state.leading.set(1);
  const Handle step_down([leading = state.leading] { leading.set(0); });
  for (;;) {
    const auto deadline = state.valid_until;
    co_await sleep_for(std::min(state.options.retry_period, deadline - state.now()));
    if (state.now() >= deadline) break;
    const auto renewed = co_await attempt_within(deadline - state.now(), state.renew());
    if (renewed && !*renewed) co_return "the Lease is now held by " + holder_of(state.lease);
    if (!renewed) state.report("cannot renew the Lease", renewed.error());
    // Even after a success: a process that was paused has had a gap in its term.
    if (state.now() >= deadline) break;
    if (renewed) extend(state.valid_until);
  }
  co_return "the Lease was not renewed within " + format_duration(state.options.renew_deadline) +
      (state.last_failure.empty() ? "" : ": " + state.last_failure);
}

Task<> Elector::release() {
  State& state = *state_;
  state.leading.set(0);
  state.valid_until = {};
  if (!state.may_hold) co_return;
  const auto released = co_await attempt_within(state.options.renew_deadline, state.hand_back());
  state.may_hold = !released;
  if (!released) state.report("cannot release the Lease", released.error());
}

}  // namespace troupe
