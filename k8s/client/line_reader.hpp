#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

/// Cuts a stream that arrives in arbitrary chunks into lines, in linear time.
class LineReader {
 public:
  /// Far above the 3 MiB that an API server takes for one object.
  static constexpr std::size_t max_line_bytes = std::size_t{32} << 20;

  void add(std::string chunk);
  /// The next whole line, which lasts until the next call. Throws Error once a line is over the limit.
  std::optional<std::string_view> next();

 private:
  std::string buffer_;
  std::size_t line_start_ = 0;
  std::size_t searched_ = 0;
};

}  // namespace troupe
