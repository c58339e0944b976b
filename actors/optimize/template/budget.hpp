#pragma once

#include <troupe/actors/optimize/template/template.hpp>
#include <troupe/base/error.hpp>

namespace troupe::optimize::tmpl {

/// Counts the work of one rendering or one query, so that nested loops cannot hold a thread.
class Budget {
 public:
  void spend(std::size_t steps = 1) {
    spent_ += steps;
    if (spent_ > max_template_steps) throw Error("over " + std::to_string(max_template_steps) + " steps");
  }
  void spend_bytes(std::size_t bytes) { spend(1 + bytes / 64); }

  /// `object[name]`, at the price of the text that was scanned for it.
  JsonView look_up(JsonView object, std::string_view name) {
    const auto found = object[name];
    const auto text = found.text();
    spend_bytes(text.empty() ? object.text().size() : text.size() + (&text.front() - &object.text().front()));
    return found;
  }

 private:
  std::size_t spent_ = 0;
};

inline void check_output_size(std::size_t bytes) {
  if (bytes > max_rendered_bytes) throw Error("output over " + std::to_string(max_rendered_bytes) + " bytes");
}

}  // namespace troupe::optimize::tmpl
