#include <troupe/base/error.hpp>
#include <troupe/k8s/client/line_reader.hpp>

namespace troupe {

void LineReader::add(std::string chunk) {
  if (buffer_.empty()) {
    buffer_ = std::move(chunk);
  } else {
    buffer_ += chunk;
  }
}

std::optional<std::string_view> LineReader::next() {
  const auto end = buffer_.find('\n', searched_);
  if (end != std::string::npos) {
    const auto line = std::string_view(buffer_).substr(line_start_, end - line_start_);
    line_start_ = searched_ = end + 1;
    return line;
  }
  if (line_start_ > 0) {
    // A new string, so that a waiting watch holds no memory of its last burst.
    auto rest = buffer_.substr(line_start_);
    buffer_.swap(rest);
    line_start_ = 0;
  }
  searched_ = buffer_.size();
  if (buffer_.size() > max_line_bytes) throw Error("a watch event is over the limit of 32 MiB");
  return std::nullopt;
}

}  // namespace troupe
