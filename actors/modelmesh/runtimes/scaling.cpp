
#include <fmt/format.h>

#include <troupe/actors/modelmesh/runtimes/ownership.hpp>
#include <troupe/actors/modelmesh/runtimes/scaling.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/parse_number.hpp>

namespace troupe::modelmesh {
namespace {

constexpr auto class_key = "serving.kserve.io/autoscalerClass";
constexpr auto metric_key = "serving.kserve.io/metrics";
constexpr auto utilization_key = "serving.kserve.io/targetUtilizationPercentage";
constexpr auto least_key = "serving.kserve.io/min-scale";
constexpr auto most_key = "serving.kserve.io/max-scale";

/// `absent` if there is no such annotation, and nothing if it is not an integer.
template <class Integer>
std::optional<Integer> number_in(const Runtime& runtime, std::string_view key, Integer absent) {
  const auto annotation = runtime.annotation(key);
  if (!annotation) return absent;
  std::string_view text = *annotation;
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return parse_number<Integer>(text);
}

std::string objection_to_bounds(const Runtime& runtime) {
  if (runtime.spec.replicas)
    return "Autoscaler is enabled and also replicas variable set. You can not set both.";
  const auto least = number_in<std::int64_t>(runtime, least_key, 1);
  const auto most = number_in<std::int64_t>(runtime, most_key, 1);
  if (!least) return "The min replicas should be a integer.";
  if (*least < 1) return "The min replicas should be more than 0";
  if (!most) return "The max replicas should be a integer.";
  if (*least > *most) return "The max replicas should be same or bigger than min replicas.";
  return "";
}

}  // namespace

std::optional<Duration> GracePeriod::left(bool has_models, Instant now, Duration period) {
  if (has_models) {
    had_models_ = true;
    idle_since_.reset();
    return std::nullopt;
  }
  if (!had_models_) return 0s;
  if (!idle_since_) idle_since_ = now;
  return std::max<Duration>(*idle_since_ + period - now, 0s);
}

std::optional<Autoscaling> autoscaling_of(const Runtime& runtime) {
  const auto name = runtime.annotation(class_key).value_or("none");
  if (name == "none") return std::nullopt;
  if (name != "hpa") refuse_runtime(fmt::format("its autoscaler class {:?} is not hpa", name));
  Autoscaling autoscaling;
  const auto read = [&](std::string_view key, int& value) {
    const auto number = number_in(runtime, key, value);
    if (!number) autoscaling.is_guessed = true;
    value = number.value_or(value);
  };
  read(least_key, autoscaling.least);
  read(most_key, autoscaling.most);
  read(utilization_key, autoscaling.utilization);
  autoscaling.most = std::max(autoscaling.most, autoscaling.least);
  autoscaling.metric = runtime.annotation(metric_key).value_or(autoscaling.metric);
  return autoscaling;
}

Json wanted_autoscaler(const Runtime& runtime, const Autoscaling& autoscaling, const Key& deployment) {
  auto labels = runtime.metadata.labels;
  labels["serving.kserve.io/inferenceservice"] = runtime.metadata.name;
  labels["component"] = "predictor";
  auto wanted = owned_object(kinds::horizontal_pod_autoscaler, deployment, labels, runtime.metadata.origin);
  wanted["metadata"]["annotations"] = runtime.metadata.annotations;
  const Json target{{"type", "Utilization"}, {"averageUtilization", autoscaling.utilization}};
  const Json metric{{"type", "Resource"}, {"resource", {{"name", autoscaling.metric}, {"target", target}}}};
  wanted["spec"] = {
      {"scaleTargetRef", {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", deployment.name}}},
      {"minReplicas", autoscaling.least},
      {"maxReplicas", autoscaling.most},
      {"metrics", Json::array({metric})},
      {"behavior", Json::object()}};
  return wanted;
}

bool scales_alike(const Object& live, const Json& wanted) {
  const auto other = Object::from(wanted);
  for (const auto* field : {"minReplicas", "maxReplicas", "metrics"}) {
    if (live["spec"][field] != other["spec"][field]) return false;
  }
  return live.controller()["uid"] == other.controller()["uid"];
}

// The messages are the original's, since users' scripts match them.
std::string objection_to(const Runtime& runtime) {
  if (!runtime.spec.multi_model) return "";
  const auto name = runtime.annotation(class_key);
  if (name == "external") return "unknown autoscaler class [external]";
  if (name && name != "hpa") return fmt::format("[{}] is not a supported autoscaler class type.\n", *name);
  const auto metric = runtime.annotation(metric_key).value_or("cpu");
  if (name && metric != "cpu" && metric != "memory")
    return fmt::format("[{}] is not a supported metric.\n", metric);
  const auto utilization = number_in(runtime, utilization_key, 1).value_or(0);
  if (utilization < 1 || utilization > 100)
    return "The target utilization percentage should be a [1-100] integer.";
  return name ? objection_to_bounds(runtime) : "";
}

}  // namespace troupe::modelmesh
