#pragma once

#include <string>

namespace troupe::log {

/// What this thread is working on, such as "widget default/w-1", for the report of a fatal signal.
/// The text must last as long as this does. Never keep one across a co_await.
class Activity {
 public:
  explicit Activity(const std::string& description);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  /// Null if there is none. Safe in a signal handler.
  static const char* current();

 private:
  const char* outer_;
};

}  // namespace troupe::log
