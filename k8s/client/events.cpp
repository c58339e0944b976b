#include <deque>
#include <list>
#include <mutex>
#include <unordered_map>

#include <fmt/core.h>

#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/client/event_writes.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe {
namespace {

// The API server's limits.
constexpr std::size_t max_note_bytes = 1024;
constexpr std::size_t max_word_bytes = 128;
constexpr Duration event_lifetime = 1h;

// client-go's numbers.
constexpr std::size_t max_queued = 1000;
constexpr std::size_t max_remembered = 4096;
constexpr int max_tries = 12;
constexpr Duration retry_interval = 10s;
constexpr Duration series_quiet = 6min;
constexpr Duration series_refresh = 30min;
constexpr int burst_per_object = 25;
constexpr Duration interval_per_object = 5min;

struct Series {
  std::string identity;
  detail::EventRecord event;
  Instant last_seen;
  Instant last_queued;
  int reported = 0;  ///< The count that was last taken to be written.
  bool created = false;
  bool queued = false;
  Handle flush_timer;
};
using SeriesPtr = std::shared_ptr<Series>;

bool worth_retrying(const Error& error) {
  return error.no_answer() || error.status().code >= 500 || error.status().code == 429;
}

}  // namespace

struct EventRecorder::State : std::enable_shared_from_this<State> {
  State(std::shared_ptr<Client> api, EventOptions settings)
      : client(std::move(api)), options(std::move(settings)) {}

  std::shared_ptr<Client> client;
  EventOptions options;
  Executor& executor = client->executor();
  std::shared_ptr<Strand> strand = make_strand(executor);

  std::mutex gate_mutex;  ///< Held during `before_send`, which must not outlive the recorder.
  bool stopped = false;

  std::mutex mutex;
  std::list<SeriesPtr> oldest_first;
  std::unordered_map<std::string_view, std::list<SeriesPtr>::iterator> open;
  std::unordered_map<std::string, Instant> allowance_full_at;  ///< By object.
  std::deque<SeriesPtr> queue;
  bool writing = false;
  std::uint64_t last_stamp = 0;

  // Only on the strand.
  std::string last_failure;
  Fiber writer;

  bool core() const { return options.api == EventApi::core_v1; }

  void record(detail::EventRecord event) {
    // With the type, so that routine Events cannot use up the allowance of warnings.
    const auto object = fmt::format("{} {} {} {}", event.regarding_kind.name, event.regarding.str(),
                                    event.regarding_uid, static_cast<int>(event.type));
    auto identity = fmt::format("{}\n{}\n{}", object, event.reason, core() ? event.note : event.action);
    const std::scoped_lock lock(mutex);
    forget_quiet_series();
    if (const auto found = open.find(identity); found != open.end()) {
      const auto& known = (*found->second)->event;
      // A series keeps its first note, so news about a changed object starts another.
      if (known.note == event.note || known.regarding_version == event.regarding_version) {
        oldest_first.splice(oldest_first.end(), oldest_first, found->second);
        repeat(oldest_first.back(), object);
        return;
      }
      close(found->second);
    }
    if (queue.size() >= max_queued || (core() && !take_allowance(object))) return;
    if (open.size() >= max_remembered) close(oldest_first.begin());
    event.key = {event.regarding.ns.empty() ? "default" : event.regarding.ns, new_name(event.regarding.name)};
    oldest_first.push_back(std::make_shared<Series>(std::move(identity), std::move(event), executor.now()));
    open.emplace(oldest_first.back()->identity, std::prev(oldest_first.end()));
    enqueue(oldest_first.back());
  }

  void repeat(const SeriesPtr& series, const std::string& object) {
    ++series->event.count;
    series->event.last_seen = executor.wall_time();
    series->last_seen = executor.now();
    if (series->queued) return;
    if (core() ? take_allowance(object) : series->reported < 2) {
      enqueue(series);
    } else if (!series->flush_timer) {
      flush_when_due(series);
    }
  }

  void flush_when_due(const SeriesPtr& series) {
    const auto due = std::min(series->last_seen + series_quiet, series->last_queued + series_refresh);
    if (due <= executor.now()) {
      enqueue(series);
      return;
    }
    series->flush_timer =
        executor.after(due - executor.now(), [weak_self = weak_from_this(), weak = std::weak_ptr(series)] {
          const auto self = weak_self.lock();
          if (!self) return;
          const std::scoped_lock lock(self->mutex);
          if (const auto waiting = weak.lock()) self->flush_when_due(waiting);
        });
  }

  void forget_quiet_series() {
    const auto since = executor.now() - (core() ? event_lifetime : series_quiet);
    while (!oldest_first.empty() && oldest_first.front()->last_seen <= since) close(oldest_first.begin());
  }

  void close(std::list<SeriesPtr>::iterator series) {
    enqueue(*series);
    open.erase((*series)->identity);
    oldest_first.erase(series);
  }

  bool take_allowance(const std::string& object) {
    if (allowance_full_at.size() >= max_remembered) allowance_full_at.clear();
    auto& full_at = allowance_full_at[object];
    const auto next = std::max(full_at, executor.now()) + interval_per_object;
    if (next > executor.now() + burst_per_object * interval_per_object) return false;
    full_at = next;
    return true;
  }

  // Names sort by time, as client-go's do. The jitter keeps those of two recorders apart.
  std::string new_name(const std::string& regarding) {
    const Duration time = executor.wall_time().time_since_epoch() + executor.between(0ms, 1ms);
    last_stamp = std::max(last_stamp + 1, static_cast<std::uint64_t>(time.count()));
    auto name = fmt::format("{}.{:x}", regarding, last_stamp);
    return is_dns_subdomain(name) ? name : fmt::format("{:016x}.{:x}", executor.random(), last_stamp);
  }

  void enqueue(const SeriesPtr& series) {
    series->flush_timer.cancel();
    if (series->queued || series->reported == series->event.count || queue.size() >= max_queued) return;
    series->queued = true;
    series->last_queued = executor.now();
    queue.push_back(series);
    if (std::exchange(writing, true)) return;
    strand->post([self = shared_from_this()] { self->writer = Fiber(self->strand, self->write_queue()); });
  }

  /// The next series to write, and a copy of its Event that is safe to read without the lock.
  std::pair<SeriesPtr, detail::EventRecord> take_next() {
    const std::scoped_lock lock(mutex);
    writing = !queue.empty();
    if (!writing) return {};
    const auto series = std::move(queue.front());
    queue.pop_front();
    series->queued = false;
    series->reported = series->event.count;
    return {series, series->event};
  }

  Task<> write_queue() {
    for (auto next = take_next(); next.first; next = take_next()) {
      auto written = co_await attempt(write(*next.first, next.second));
      for (int tries = 1; !written && worth_retrying(written.error()) && tries < max_tries; ++tries) {
        co_await sleep_for(retry_interval);
        written = co_await attempt(write(*next.first, next.second));
      }
      if (!written) report(written.error());
    }
  }

  Task<> write(Series& series, const detail::EventRecord& event) {
    const CallOptions gated{.before_send = [this] { pass_gate(); }};
    if (series.created) {
      const auto patched = co_await attempt(client->write(detail::event_patch(event, options), gated));
      if (patched) co_return;
      if (!patched.error().not_found()) throw Error(patched.error());
    }
    const auto created = co_await attempt(client->write(detail::event_creation(event, options), gated));
    if (!created && !created.error().already_exists()) throw Error(created.error());
    series.created = true;
  }

  void pass_gate() {
    const std::scoped_lock lock(gate_mutex);
    try {
      if (stopped) throw Error("the recorder has stopped");
      if (options.before_send) options.before_send();
    } catch (...) {
      throw Error(ErrorKind::not_leader, current_error().what());
    }
  }

  void report(const Error& error) {
    if (error.kind() == ErrorKind::not_leader || error.has_cause("NamespaceTerminating")) return;
    if (std::exchange(last_failure, error.what()) == error.what()) return;
    log::warn("dropped an Event", {{"controller", options.controller}, {"error", error.what()}});
  }

  void stop() {
    const std::scoped_lock lock(gate_mutex, mutex);
    stopped = true;
    open.clear();
    oldest_first.clear();
    queue.clear();
    writing = true;  // So that no other writer starts.
    strand->post([self = shared_from_this()] { self->writer.cancel(); });
  }
};

EventRecorder::EventRecorder(std::shared_ptr<Client> client, EventOptions options)
    : state_(std::make_shared<State>(std::move(client), std::move(options))) {}

EventRecorder::~EventRecorder() { state_->stop(); }

void EventRecorder::record(const Object& regarding, EventType type, std::string reason, std::string note,
                           std::string action) {
  const auto now = state_->executor.wall_time();
  state_->record({.regarding_kind = regarding.kind(),
                  .regarding = regarding.key(),
                  .regarding_uid = std::string(regarding.uid()),
                  .regarding_version = std::string(regarding.resource_version()),
                  .type = type,
                  .reason = detail::fit_text(reason, max_word_bytes),
                  .note = detail::fit_text(note, max_note_bytes),
                  .action = detail::fit_text(action, max_word_bytes),
                  .first_seen = now,
                  .last_seen = now});
}

bool EventRecorder::idle() const {
  const std::scoped_lock lock(state_->mutex);
  return !state_->writing;
}

}  // namespace troupe
