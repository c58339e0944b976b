#include <fmt/format.h>

#include <troupe/k8s/sim/server/verbs.hpp>
#include <troupe/k8s/sim/server/watch.hpp>

namespace troupe::sim {

Watch::Watch(const Request& request, const Store& store, bool streaming_lists, std::size_t backlog)
    : resource_(request.resource),
      filter_(request),
      presenter_(request),
      wants_bookmarks_(request.flag("allowWatchBookmarks")),
      told_(request.resource_version()),
      seen_(told_) {
  check_list_options(request);
  const Collection& objects = store.collection(collection());
  const bool streaming = request.flag("sendInitialEvents");
  if (streaming && !streaming_lists) {
    fail({500, "InternalError",
          "a watch stream was requested by the client but the required storage feature RequestWatchProgress "
          "is disabled"});
  } else if (streaming || told_ == 0) {
    told_ = seen_ = store.revision();
    if (streaming || !request.query.contains("sendInitialEvents")) {
      objects.scan(seen_, request.key.ns, {}, [this](const Object& object) {
        if (filter_.matches(object)) events_.emplace_back("ADDED", object);
        return true;
      });
    }
    if (streaming && wants_bookmarks_) queue_bookmark(seen_, true);
  } else if (store.remembers(collection(), told_)) {
    for (auto change = objects.first_after(told_); change != objects.history.end(); ++change)
      observe(*change);
  } else {
    fail({410, "Expired", fmt::format("too old resource version: {} ({})", told_, store.revision())});
  }
  max_events_ = events_.size() + backlog;
}

void Watch::fail(const Refusal& refusal) {
  events_.push_back({.type = "ERROR", .text = refusal.body()});
  end();
}

void Watch::observe(const Change& change) {
  if (ended_ || change.revision <= seen_) return;
  seen_ = change.revision;
  const bool was_in = filter_.matches(change.before);
  const bool is_in = filter_.matches(change.after);
  if (!was_in && !is_in) return;
  told_ = seen_;
  if (is_in) {
    events_.emplace_back(was_in ? "MODIFIED" : "ADDED", change.after);
  } else {
    events_.emplace_back("DELETED", change.before, change.revision);
  }
  if (events_.size() > max_events_) end();
}

void Watch::bookmark() {
  if (wants_bookmarks_ && !ended_ && seen_ > told_) queue_bookmark(told_ = seen_, false);
}

void Watch::queue_bookmark(Revision revision, bool ends_initial_events) {
  const char* annotations =
      ends_initial_events ? R"(,"annotations":{"k8s.io/initial-events-end":"true"})" : "";
  events_.push_back(
      {.type = "BOOKMARK",
       .text = presenter_.bookmark(fmt::format(R"({{"resourceVersion":"{}"{}}})", revision, annotations))});
}

std::string Watch::take(Time now) {
  constexpr std::size_t chunk_bytes = std::size_t{64} << 10U;
  std::string lines;
  for (; !events_.empty() && lines.size() < chunk_bytes; events_.pop_front()) {
    Event& event = events_.front();
    if (event.revision != 0) event.object = with_version(event.object, event.revision);
    lines += fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", event.type,
                         event.object ? presenter_.one(event.object, now) : event.text);
  }
  return lines;
}

}  // namespace troupe::sim
