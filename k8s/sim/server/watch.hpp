#pragma once

#include <deque>

#include <troupe/k8s/sim/server/filter.hpp>
#include <troupe/k8s/sim/server/presenter.hpp>

namespace troupe::sim {

/// The events that one watch has yet to send. It knows nothing of threads or timers.
class Watch {
 public:
  /// Queues the opening events. Throws Refusal for bad options. It ends once `backlog` later events wait.
  Watch(const Request& request, const Store& store, bool streaming_lists, std::size_t backlog);

  const std::string& collection() const { return resource_->collection; }
  bool ended() const { return ended_; }
  /// take() has something to give, if only the end.
  bool readable() const { return ended_ || !events_.empty(); }

  void observe(const Change& change);
  /// Queues one if the client allows them and the collection has changed since the last event.
  void bookmark();
  void end() { ended_ = true; }
  /// Some whole lines; empty at the end.
  std::string take(Time now);

 private:
  struct Event {
    const char* type;
    Object object;
    Revision revision = 0;  ///< Replaces the object's, unless zero.
    std::string text;       ///< In place of an object.
  };

  void fail(const Refusal& refusal);
  void queue_bookmark(Revision revision, bool ends_initial_events);

  ResourcePtr resource_;
  Filter filter_;
  Presenter presenter_;
  bool wants_bookmarks_;
  std::deque<Event> events_;
  std::size_t max_events_ = SIZE_MAX;
  Revision told_;  ///< How far the client knows itself to be.
  Revision seen_;  ///< The collection's latest change.
  bool ended_ = false;
};

}  // namespace troupe::sim
