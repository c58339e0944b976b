// A Go template. If its first line is a JSON object, that is `.Target` instead.

#include <troupe/actors/optimize/template/literals.hpp>
#include <troupe/actors/optimize/template/template.hpp>

#include "tests/fuzz/support/fuzz.hpp"

namespace troupe::fuzz {
namespace {

using optimize::TemplateTarget;

const std::string trial = minify_json(R"({
  "metadata": {"name": "t", "namespace": "perf", "labels": {"team": "web"}, "finalizers": ["one", "two"]},
  "spec": {"assignments": [{"name": "cpu", "value": 1500}, {"name": "zero", "value": 0}, {"name": "offset", "value": -7},
    {"name": "gc", "value": "G1"}, {"name": "ratio", "value": "0.75"}, {"name": "big", "value": 2147483647}]},
  "status": {"startTime": "2024-03-01T10:00:00Z", "completionTime": "2024-03-01T10:05:30Z"}})");
constexpr std::string_view deployment =
    R"({"spec":{"replicas":4,"paused":false,"ratio":0.25,"nothing":null,"ports":[80,443],"grid":[[1],[null]]}})";

}  // namespace

void check_input(std::string_view input) {
  std::string target(deployment);
  auto rest = input;
  if (const auto tree = reference_json(take_line(rest)); tree && tree->is_object()) {
    target = tree->dump();
    input = rest;
  }
  const auto form = JsonView(target)["items"] ? TemplateTarget::Form::list : TemplateTarget::Form::object;
  const auto render = [&](std::string_view text) {
    return result_of(
        [&] { return optimize::render_metric_template(text, JsonView(trial), {form, JsonView(target)}); });
  };

  const auto output = render(input);
  require(output.value_or("").size() <= optimize::max_rendered_bytes, "the output is within its limit");
  require(input.contains("{{") || (output && *output == input), "plain text is left as it is");
  const auto literal = render("{{ " + optimize::tmpl::quote(input) + " }}");
  require(literal && *literal == input, "a quoted string reads back");
  if (!output || input.ends_with('{')) return;

  // One level and one step more may be over a limit.
  const auto nested = render("{{if true}}" + std::string(input) + "{{end}}");
  require(nested ? *nested == *output : std::string_view(nested.error().what()).contains("over "),
          "a template gives the same inside a block");
}

}  // namespace troupe::fuzz
