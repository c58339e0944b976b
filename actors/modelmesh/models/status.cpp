#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/models/status.hpp>

namespace troupe::modelmesh {
namespace {

using enum ModelState;

constexpr std::string_view no_home =
    "There are no running instances that meet the label requirements of type ";
// A time that moved with every poll would be a write with every poll.
constexpr auto failure_time_lasts = 20s;
// The last that RFC 3339 can write.
constexpr std::uint64_t latest_epoch_ms = 253'402'300'799'999;

struct Reading {
  ModelState state = Pending;
  FailureReason reason = FailureReason::none;
  std::string message;
};

ModelState state_of(LoadStatus status) {
  switch (status) {
    case LoadStatus::not_loaded: return Standby;
    case LoadStatus::loading: return Loading;
    case LoadStatus::loaded: return Loaded;
    case LoadStatus::loading_failed: return FailedToLoad;
    default: return ModelState::none;
  }
}

Reading read(const std::optional<ModelReport>& model) {
  if (!model) return {};
  const auto state = state_of(model->status);
  if (model->errors.empty())
    return {state, state == FailedToLoad ? FailureReason::ModelLoadFailed : FailureReason::none};
  const auto& error = model->errors.front();
  if (state != FailedToLoad || !error.starts_with(no_home))
    return {state, FailureReason::ModelLoadFailed, error};
  if (!error.ends_with(fmt::format("[{}]", no_runtime_label)))
    return {Loading, FailureReason::RuntimeUnhealthy,
            "Waiting for supporting runtime Pod to become available"};
  if (error.substr(no_home.size()).starts_with("rt:"))
    return {FailedToLoad, FailureReason::RuntimeNotRecognized, "Specified runtime name not recognized"};
  return {FailedToLoad, FailureReason::NoSupportingRuntime,
          "No ServingRuntime supports specified model type and/or protocol"};
}

const std::optional<ModelReport>& target_of(const VModelReport& report) {
  return report.active_id == report.target_id ? report.active : report.target;
}

void count_copies(const std::optional<ModelReport>& model, PredictorStatus& status) {
  // With nowhere to load a model, the mesh reports a copy that never was.
  const auto reason = read(model).reason;
  if (!model || (reason != FailureReason::none && reason != FailureReason::ModelLoadFailed)) return;
  for (const auto& copy : model->copies) {
    ++status.total_copies;
    if (copy.status == LoadStatus::loading_failed) ++status.failed_copies;
  }
}

Transition transition_of(const VModelReport& report, Transition before) {
  const auto& target = target_of(report);
  switch (report.phase) {
    case VModelPhase::defined: return Transition::UpToDate;
    case VModelPhase::transitioning: return Transition::InProgress;
    case VModelPhase::transition_failed:
      return target && target->status == LoadStatus::loading ? Transition::InProgress
                                                             : Transition::BlockedByFailedLoad;
    default: return before;
  }
}

std::optional<Failure> failure_of(const VModelReport& report, const PredictorStatus& before, Time now) {
  const auto& target = target_of(report);
  if (!target || target->status == LoadStatus::loaded) return std::nullopt;
  const auto& earlier = before.last_failure_info;
  auto [state, reason, message] = read(target);
  if (reason == FailureReason::none) return before.waiting() && state == Loading ? earlier : std::nullopt;

  Failure failure{reason, std::move(message), report.target_id};
  if (reason != FailureReason::ModelLoadFailed) {
    const bool recent = earlier && earlier->time && *earlier->time >= now - failure_time_lasts;
    failure.time = recent ? *earlier->time : now;
    return failure;
  }
  const auto copy = std::ranges::find(target->copies, LoadStatus::loading_failed, &ModelCopy::status);
  if (copy == target->copies.end()) return failure;
  failure.location = copy->location;
  if (copy->epoch_ms != 0 && copy->epoch_ms <= latest_epoch_ms)
    failure.time = Time(std::chrono::seconds(copy->epoch_ms / 1000));
  return failure;
}

bool can_serve(const PredictorStatus& status) {
  const auto state = status.active_model_state;
  return (state == Standby || state == Loading || state == Loaded) && !status.waiting();
}

}  // namespace

PredictorStatus with_states(PredictorStatus status, const VModelReport& report, const InferenceUrls& urls) {
  if (const auto state = read(report.active).state; state != ModelState::none)
    status.active_model_state = state;
  status.total_copies = status.failed_copies = 0;
  count_copies(report.active, status);
  if (report.active_id == report.target_id) {
    status.target_model_state = ModelState::none;
  } else if (report.target) {
    status.target_model_state = read(report.target).state;
    count_copies(report.target, status);
  }
  status.grpc_endpoint = urls.grpc;
  status.http_endpoint = urls.http;
  return status;
}

PredictorStatus with_report(PredictorStatus status, const VModelReport& report, const InferenceUrls& urls,
                            Time now) {
  status = with_states(std::move(status), report, urls);
  status.transition_status = transition_of(report, status.transition_status);
  status.last_failure_info = failure_of(report, status, now);
  status.available = can_serve(status);
  return status;
}

PredictorStatus without_pods(PredictorStatus status, std::string model_id) {
  status.last_failure_info = {FailureReason::RuntimeUnhealthy, "Waiting for runtime Pod to become available",
                              std::move(model_id)};
  status.available = false;
  return status;
}

PredictorStatus with_name_taken(PredictorStatus status) {
  status.last_failure_info = {FailureReason::InvalidPredictorSpec,
                              "Predictor already exists with the same name from a different source"};
  status.available = false;
  return status;
}

PredictorStatus with_invalid_spec(PredictorStatus status, std::string problem, std::string model_id,
                                  bool served) {
  status.transition_status = Transition::InvalidSpec;
  status.last_failure_info = {FailureReason::InvalidPredictorSpec, std::move(problem), std::move(model_id)};
  status.available = served && can_serve(status);
  return status;
}

}  // namespace troupe::modelmesh
