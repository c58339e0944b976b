#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace troupe {

/// Inflates gzip as it comes, through any number of members: API servers send lists as several.
class Gunzip {
 public:
  Gunzip();
  ~Gunzip();

  /// Throws Error if the data is damaged, or would inflate to more than `max_bytes`.
  std::string inflate(std::string_view compressed, std::size_t max_bytes);
  /// Throws Error if the data stopped inside a member.
  void finish() const;

 private:
  std::unique_ptr<z_stream_s> stream_;
  bool inside_member_ = false;
};

}  // namespace troupe
