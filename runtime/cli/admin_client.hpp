// What `troupe status` and `troupe why` share.
#pragma once

#include <troupe/base/json_view.hpp>
#include <troupe/config/settings.hpp>

namespace troupe::cli {

class AdminClient {
 public:
  /// Declares --admin and -o.
  explicit AdminClient(Settings& settings);

  /// The JSON at that path. Throws Error.
  std::string get(const std::string& target) const;
  /// Prints the text and returns true if JSON was asked for.
  bool print_if_json(const std::string& text) const;

 private:
  std::string address_;
  std::string output_ = "text";
};

/// Users' text with no control characters, which a terminal would act on.
std::string printable(JsonView value);
/// Columns as kubectl prints them.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace troupe::cli
