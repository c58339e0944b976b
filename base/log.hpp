// Structured logs, through spdlog. Values are quoted or escaped, so users' text cannot forge a line.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <troupe/base/executor.hpp>

namespace troupe::log {

enum class Level : std::uint8_t { debug, info, warn, error, off };
enum class Format : std::uint8_t { text, json };

struct Field {
  std::string_view key;
  std::string_view value;
};
using Fields = std::initializer_list<Field>;

/// Logs go to standard output; until this is called, as text from `info` up.
void configure(Level level, Format format);
bool enabled(Level level);
/// Sends each line to `sink` instead, until the Handle is dropped.
Handle redirect(std::function<void(std::string_view line)> sink);

void write(Level level, std::string_view message, std::span<const Field> fields);
inline void debug(std::string_view message, Fields fields = {}) { write(Level::debug, message, fields); }
inline void info(std::string_view message, Fields fields = {}) { write(Level::info, message, fields); }
inline void warn(std::string_view message, Fields fields = {}) { write(Level::warn, message, fields); }
inline void error(std::string_view message, Fields fields = {}) { write(Level::error, message, fields); }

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
