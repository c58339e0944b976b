#pragma once

// Go's text/template, as experiments use it. docs/optimiser.md lists the language and its functions.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <troupe/base/json_view.hpp>

namespace troupe::optimize {

inline constexpr std::size_t max_template_bytes = std::size_t{256} << 10;
/// Of blocks and parentheses together.
inline constexpr std::size_t max_template_depth = 64;
/// Also the limit of any one string that a function returns.
inline constexpr std::size_t max_rendered_bytes = std::size_t{1} << 20;
/// A step is a command, a turn of a loop, or 64 bytes that either reads or makes.
inline constexpr std::size_t max_template_steps = 2'000'000;

/// What `.Target` is in a metric's query.
struct TemplateTarget {
  enum class Form : std::uint8_t {
    none,    ///< The metric is not of type kubernetes.
    trial,   ///< The Trial itself; `json` is not read.
    object,  ///< `json` is a fetched object, the run Job included.
    list,    ///< `json` is an array of objects, or a list reply with `items`.
  };
  Form form = Form::none;
  JsonView json;
};

// Both take the whole Trial as JSON, and throw Error with the line and the cause.

/// For a patch or a Helm value: sees `.Values` and the Trial's metadata. The result is text, not yet parsed.
std::string render_patch_template(std::string_view text, JsonView trial);
/// For a metric's `query` or `errorQuery`: also sees the Trial's spec, status and times.
std::string render_metric_template(std::string_view text, JsonView trial, const TemplateTarget& target = {});

}  // namespace troupe::optimize
