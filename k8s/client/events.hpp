#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <troupe/k8s/client/event_types.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe {

class Client;

struct EventOptions {
  std::string controller;  ///< The reporting controller, or source component; also the field manager.
  std::string instance;
  EventApi api = EventApi::events_v1;
  /// Called before each attempt to write. If it throws, the Event is dropped.
  std::function<void()> before_send;
};

/// Writes Events in the background, folding repeats into a series. Safe on any thread.
class EventRecorder {
 public:
  EventRecorder(std::shared_ptr<Client> client, EventOptions options);
  EventRecorder(const EventRecorder&) = delete;
  EventRecorder& operator=(const EventRecorder&) = delete;
  /// Drops what is not yet written.
  ~EventRecorder();

  /// Never blocks and never throws: past the limits of queue and rate, the Event is dropped.
  void record(const Object& regarding, EventType type, std::string reason, std::string note,
              std::string action = "Reconcile");
  /// Nothing is waiting to be written.
  bool idle() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace troupe
