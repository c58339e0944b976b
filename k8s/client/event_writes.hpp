// What an Event looks like on the wire, in each of the two APIs.
#pragma once

#include <troupe/base/time.hpp>
#include <troupe/k8s/client/events.hpp>
#include <troupe/k8s/client/write.hpp>

namespace troupe::detail {

/// One Event with its repeats so far.
struct EventRecord {
  Key key;
  Kind regarding_kind;
  Key regarding;
  std::string regarding_uid;
  std::string regarding_version;
  EventType type = EventType::normal;
  std::string reason;
  std::string note;
  std::string action;
  MicroTime first_seen;
  MicroTime last_seen;
  int count = 1;
};

/// Valid UTF-8 of at most `max_bytes`.
std::string fit_text(std::string_view text, std::size_t max_bytes);

Write event_creation(const EventRecord& event, const EventOptions& options);
/// Brings the count and the last time up to date.
Write event_patch(const EventRecord& event, const EventOptions& options);

}  // namespace troupe::detail
