// Keeps a sink equal to what a query selects, by listing and then watching. It never gives up.
//
// The sink sees whole, consistent lists, and between them each change once and in order. A list may be older
// than what came before it only if the cluster itself went back, as after a restore.
#pragma once

#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/client/trim.hpp>

namespace troupe {

class WatchSink {
 public:
  virtual ~WatchSink() = default;

  /// A list comes item by item, and counts only once listed() is called: it may be begun afresh at any point.
  virtual void begin_list() = 0;
  virtual void list_item(const Object& object) = 0;
  /// `went_back` says that versions seen before this list no longer mean anything.
  virtual void listed(std::string_view version, bool went_back) = 0;
  /// Asked before stored(), which is not called if the answer is yes.
  virtual bool already_has(const Key& /*key*/, std::string_view /*version*/) { return false; }
  virtual void stored(Object object) = 0;
  /// Under a selector this may only mean that the object no longer matches.
  virtual void deleted(Object last_state) = 0;
  /// Nothing has changed up to this version.
  virtual void reached(std::string_view /*version*/) {}
  virtual void unserved() = 0;
  /// Why the sink is falling behind; null once it no longer is.
  virtual void trouble(const Error* error) = 0;
};

struct ReflectorOptions {
  /// Get the first state through the watch, which spares the server. Falls back to lists where that fails.
  bool streaming_lists = false;
};

class Reflector {
 public:
  Reflector(Client& client, Query query, Trim trim, WatchSink& sink, ReflectorOptions options = {});

  /// Never returns. If cancelled it may be run again, and carries on where it was.
  Task<> run();

 private:
  struct Round;

  Task<> sync_and_watch();
  Task<> list();
  Task<bool> try_streaming_list();
  Task<> watch(Round& round);
  void handle_event(std::string_view line, Round& round);
  void commit(std::string version);
  Duration next_back_off();

  Client& client_;
  Query query_;
  Trim trim_;
  WatchSink& sink_;
  bool streaming_lists_;

  std::string version_;  ///< The last that the sink has seen.
  bool must_list_ = true;
  bool after_outage_ = false;
  int page_size_;
  Duration back_off_{};
  Instant last_back_off_{};
};

}  // namespace troupe
