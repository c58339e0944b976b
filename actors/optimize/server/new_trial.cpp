
#include <fmt/format.h>

#include <troupe/actors/optimize/kinds/state.hpp>
#include <troupe/actors/optimize/server/new_trial.hpp>
#include <troupe/base/parse_number.hpp>

namespace troupe::optimize {
namespace {

std::string_view last_segment(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#"));
  while (url.ends_with('/')) url.remove_suffix(1);
  return url.substr(url.rfind('/') + 1);
}

std::string name_prefix(const Experiment& experiment) {
  const auto& prefix = experiment.spec.trial_template.metadata.generate_name;
  return prefix.empty() ? experiment.metadata.name + "-" : prefix;
}

}  // namespace

std::optional<std::int64_t> trial_number(std::string_view report_url) {
  return parse_number<std::uint32_t>(last_segment(report_url));
}

std::string trial_name(const Experiment& experiment, std::string_view report_url) {
  const auto& fixed_name = experiment.spec.trial_template.metadata.name;
  if (!fixed_name.empty() || report_url.empty()) return fixed_name;
  const auto number = trial_number(report_url);
  return name_prefix(experiment) +
         (number ? fmt::format("{:03}", *number) : std::string(last_segment(report_url)));
}

Trial new_trial(const Experiment& experiment, const Suggestion& suggestion) {
  Trial trial{.metadata = experiment.spec.trial_template.metadata,
              .spec = experiment.spec.trial_template.spec};
  auto& metadata = trial.metadata;
  if (metadata.name.empty()) metadata.generate_name = name_prefix(experiment);
  metadata.name = suggestion.name;
  metadata.ns = suggestion.ns;
  for (const auto& [key, value] : suggestion.labels) {
    metadata.labels[key] = value;
    if (value.empty()) metadata.labels.erase(key);
  }
  metadata.labels[labels::experiment] = experiment.metadata.name;
  metadata.annotations[annotations::report_trial_url] = suggestion.report_url;
  hold(metadata, finalizers::server);

  auto& spec = trial.spec;
  spec.experiment_ref = {.ns = experiment.metadata.ns, .name = experiment.metadata.name};
  for (const auto& parameter : experiment.spec.parameters) {
    if (const auto constant = parameter.constant()) spec.assignments.push_back({parameter.name, *constant});
  }
  spec.assignments.insert(spec.assignments.end(), suggestion.assignments.begin(),
                          suggestion.assignments.end());
  if (!spec.ttl_seconds_after_finished && !spec.ttl_seconds_after_failure) {
    spec.ttl_seconds_after_finished = std::chrono::seconds(4h).count();
    spec.ttl_seconds_after_failure = std::chrono::seconds(48h).count();
  }
  summarise(trial);
  return trial;
}

}  // namespace troupe::optimize
