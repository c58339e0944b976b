#pragma once

#include <string_view>

#include <troupe/base/json_view.hpp>

namespace troupe {

/// Reads compact JSON from left to right. A JsonView must first find where each value ends, so it scans a
/// nested value once for each level; this scans it once. On text that is not JSON it still comes to an end.
class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  /// Goes into the next value if it opens with this bracket.
  bool enter(char bracket) {
    const bool opens = at_ != end_ && *at_ == bracket;
    if (opens) ++at_;
    return opens;
  }
  /// Skips to a member of the object that was entered, and goes into it if it is an object too.
  bool enter_member(std::string_view name);
  /// Whether what was entered has a further entry. If not, this leaves it.
  bool more() {
    if (at_ != end_ && *at_ == ',') ++at_;
    if (at_ == end_) {
      cut_short_ = true;
      return false;
    }
    if (*at_ != '}' && *at_ != ']') return true;
    ++at_;
    return false;
  }
  /// The name of a member, which its value follows.
  JsonView take_name();
  JsonView take_value();

  const char* position() const { return at_; }
  /// The text ended inside something that was entered.
  bool cut_short() const { return cut_short_; }

 private:
  const char* at_;
  const char* end_;
  bool cut_short_ = false;
};

}  // namespace troupe
