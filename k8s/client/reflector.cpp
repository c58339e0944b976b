#include <troupe/base/await.hpp>
#include <troupe/base/json_scan.hpp>
#include <troupe/k8s/client/line_reader.hpp>
#include <troupe/k8s/client/reflector.hpp>
#include <troupe/k8s/client/status.hpp>

namespace troupe {
namespace {

constexpr int full_page = 500;
constexpr int smallest_page = 20;
constexpr Duration first_back_off = 800ms;
constexpr Duration longest_back_off = 30s;
constexpr Duration back_off_memory = 2min;
// With no pings in HTTP/1.1, this bounds how long a stalled proxy goes unnoticed.
constexpr Duration shortest_watch = 4min;
constexpr Duration longest_watch = 5min;
constexpr Duration watch_overrun = 5s;
constexpr Duration streaming_list_silence = 10s;

bool version_is_lost(const Error& error) {
  return error.status().code == 410 || error.has_cause("ResourceVersionTooLarge");
}

struct Identity {
  Key key;
  std::string_view version;
};

Identity identity_of(JsonView object) {
  Identity identity;
  JsonCursor cursor(object.text());
  if (!cursor.enter('{') || !cursor.enter_member("metadata")) return identity;
  // Servers put these three ahead of the bulk of the metadata.
  while ((identity.key.ns.empty() || identity.key.name.empty() || identity.version.empty()) &&
         cursor.more()) {
    const auto name = cursor.take_name().raw_string();
    const auto value = cursor.take_value().raw_string();
    if (name == "namespace") identity.key.ns = value;
    if (name == "name") identity.key.name = value;
    if (name == "resourceVersion") identity.version = value;
  }
  return identity;
}

}  // namespace

/// One watch request.
struct Reflector::Round {
  bool listing = false;  ///< A streaming list is coming in.
  Instant last_progress;
  bool eventful = false;
};

Reflector::Reflector(Client& client, Query query, Trim trim, WatchSink& sink, ReflectorOptions options)
    : client_(client),
      query_(std::move(query)),
      trim_(std::move(trim)),
      sink_(sink),
      streaming_lists_(options.streaming_lists),
      page_size_(full_page) {
  query_.metadata_only = trim_.needs_only_metadata();
}

Task<> Reflector::run() {
  after_outage_ = true;
  back_off_ = {};
  for (;;) {
    const bool began_with_list = must_list_;
    const auto round = co_await attempt(sync_and_watch());
    if (round) continue;
    const Error& error = round.error();
    after_outage_ = true;
    if (version_is_lost(error)) {
      must_list_ = true;
      if (!began_with_list) continue;  // Routine: the server has compacted its history.
    } else if (error.kind() == ErrorKind::unserved) {
      must_list_ = true;
      sink_.unserved();
    } else {
      sink_.trouble(&error);
    }
    const auto wait = next_back_off();
    // A kind that arrives late is noticed within the longest back-off, jitter included.
    co_await sleep_for(error.kind() == ErrorKind::unserved ? wait / 2 : wait);
  }
}

Duration Reflector::next_back_off() {
  auto& executor = client_.executor();
  if (executor.now() - last_back_off_ > back_off_memory) back_off_ = {};
  last_back_off_ = executor.now();
  back_off_ = std::clamp(back_off_ * 2, first_back_off, longest_back_off);
  return executor.between(back_off_, back_off_ * 2);
}

Task<> Reflector::sync_and_watch() {
  // After a restore, a watch from our version would be accepted and stay silent.
  if (after_outage_ && !must_list_)
    must_list_ = compare_versions(co_await client_.latest_version(query_), version_) < 0;
  after_outage_ = false;
  if (must_list_ && streaming_lists_ && co_await try_streaming_list()) co_return;
  if (must_list_) co_await list();

  Round round;
  const auto began = client_.executor().now();
  co_await watch(round);
  if (!round.eventful && client_.executor().now() - began < 1s) {
    must_list_ = true;  // Some proxies close a stale watch instead of passing on its 410.
    throw Error("the watch ended at once");
  }
}

Task<> Reflector::list() {
  sink_.begin_list();
  auto version = co_await attempt(client_.list(
      query_, page_size_, [&](JsonView item) { sink_.list_item(trim_.keep(item)); },
      [&] { sink_.begin_list(); }));
  if (!version) {
    // Pages of large objects may be what is too slow or too big.
    if (version.error().kind() == ErrorKind::interrupted)
      page_size_ = std::max(page_size_ / 2, smallest_page);
    throw Error(version.error());
  }
  commit(std::move(*version));
}

void Reflector::commit(std::string version) {
  if (version.empty()) throw Error("the server's list has no resourceVersion");
  const bool went_back = compare_versions(version, version_) < 0;
  version_ = std::move(version);
  must_list_ = false;
  sink_.listed(version_, went_back);
}

Task<bool> Reflector::try_streaming_list() {
  sink_.begin_list();
  Round round{.listing = true};
  const auto watched = co_await attempt(watch(round));
  if (round.listing) {
    // An outage says nothing of what the server can do.
    const bool outage =
        !watched && (watched.error().kind() == ErrorKind::unreachable ||
                     watched.error().kind() == ErrorKind::unserved || watched.error().status().code == 404);
    streaming_lists_ = outage;
    co_return false;
  }
  if (!watched) throw Error(watched.error());
  co_return true;
}

Task<> Reflector::watch(Round& round) {
  auto& executor = client_.executor();
  const auto length =
      std::chrono::floor<std::chrono::seconds>(executor.between(shortest_watch, longest_watch));
  StringMap parameters{{"allowWatchBookmarks", "true"}, {"timeoutSeconds", std::to_string(length.count())}};
  if (round.listing) {
    parameters.insert({{"sendInitialEvents", "true"}, {"resourceVersionMatch", "NotOlderThan"}});
  } else {
    parameters["resourceVersion"] = version_;
  }
  const auto stream = co_await client_.watch(query_, parameters);
  if (!round.listing) sink_.trouble(nullptr);
  round.last_progress = executor.now();
  const auto deadline = executor.now() + length + watch_overrun;

  LineReader lines;
  for (;;) {
    const auto limit = round.listing ? round.last_progress + streaming_list_silence : deadline;
    auto chunk = co_await wait_for<std::string>(
        [&](const Reply<std::string>& reply) {
          stream->read(reply);
          return Handle();
        },
        std::max<Duration>(limit - executor.now(), 1ms));
    if (chunk.empty()) break;
    lines.add(std::move(chunk));
    try {
      while (const auto line = lines.next()) handle_event(*line, round);
    } catch (const Error& error) {
      if (error.status().code != 429) must_list_ = true;
      throw;
    }
  }
  // A server that closes a watch early is going down, and may come back with other data.
  after_outage_ = executor.now() < deadline - 2 * watch_overrun;
}

void Reflector::handle_event(std::string_view line, Round& round) {
  std::string text(line);
  strip_json_space(text);
  if (text.empty()) return;
  const JsonView event(text);
  JsonView type;
  JsonView object;
  for (const auto& [name, value] : event.members()) {
    if (name.is("type")) type = value;
    if (name.is("object")) object = value;
  }
  if (type.is("ERROR")) throw error_from_status(object);
  round.eventful = true;

  if (type.is("BOOKMARK")) {
    auto version = object["metadata"]["resourceVersion"].string();
    if (!round.listing) {
      if (version.empty()) return;
      version_ = std::move(version);
      sink_.reached(version_);
    } else if (object["metadata"]["annotations"]["k8s.io/initial-events-end"].is("true")) {
      commit(std::move(version));
      round.listing = false;
      sink_.trouble(nullptr);
    }
    return;
  }
  if (round.listing) {
    if (!type.is("ADDED")) throw Error("the streaming list did not end");
    sink_.list_item(trim_.keep(object));
    round.last_progress = client_.executor().now();
    return;
  }
  if (!type.is("ADDED") && !type.is("MODIFIED") && !type.is("DELETED"))
    throw Error("a watch event has no known type");
  if (const auto identity = identity_of(object);
      !type.is("DELETED") && sink_.already_has(identity.key, identity.version)) {
    version_ = identity.version;
    return;
  }
  auto kept = trim_.keep(object);
  version_ = kept.resource_version();
  if (type.is("DELETED")) {
    sink_.deleted(std::move(kept));
  } else {
    sink_.stored(std::move(kept));
  }
}

}  // namespace troupe
