#pragma once

#include <deque>
#include <mutex>

#include <troupe/actors/core/api/pass_record.hpp>

namespace troupe {

/// The latest passes of the process, in bounded memory. Safe on any thread.
class History {
 public:
  static constexpr std::size_t capacity = 1024;
  static constexpr std::size_t max_writes_per_pass = 32;
  static constexpr std::size_t max_read_bytes_per_pass = 1024;

  void add(PassRecord record);
  /// Oldest first.
  std::vector<PassRecord> recent() const;

 private:
  mutable std::mutex mutex_;
  std::deque<PassRecord> records_;
};

}  // namespace troupe
