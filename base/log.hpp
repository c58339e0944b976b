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

}  // namespace troupe::log
