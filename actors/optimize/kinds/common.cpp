#include <algorithm>
#include <array>

#include <troupe/actors/optimize/kinds/common.hpp>
#include <troupe/actors/optimize/kinds/keys.hpp>

namespace troupe::optimize {
namespace {

constexpr std::size_t max_condition_message_bytes = 2048;

std::ptrdiff_t stored_position(std::string_view type) {
  using namespace conditions;
  static constexpr std::array<std::string_view, 7> order{setup_created, setup_deleted, patched, ready,
                                                         observed,      complete,      failed};
  return std::ranges::find(order, type) - order.begin();
}

}  // namespace

Selector LabelSelector::compiled() const { return Selector::from_label_selector(JsonView(encode(*this))); }

const ProbedCondition* condition_in(const Conditions& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &ProbedCondition::type);
  return found == conditions.end() ? nullptr : &*found;
}

ConditionStatus status_in(const Conditions& conditions, std::string_view type) {
  const auto* found = condition_in(conditions, type);
  return found == nullptr ? ConditionStatus::Unknown : found->status;
}

void apply_condition(Conditions& conditions, std::string_view type, ConditionStatus status, Time now,
                     std::string_view reason, std::string_view message) {
  ProbedCondition fresh{.type = std::string(type),
                        .status = status,
                        .last_probe_time = now,
                        .last_transition_time = now,
                        .reason = std::string(truncate_utf8(reason, 256)),
                        .message = std::string(truncate_utf8(message, max_condition_message_bytes))};
  const auto stored = std::ranges::find(conditions, type, &ProbedCondition::type);
  if (stored == conditions.end()) {
    const auto later = std::ranges::find_if(conditions, [&](const ProbedCondition& other) {
      return stored_position(other.type) > stored_position(type);
    });
    conditions.insert(later, std::move(fresh));
    return;
  }
  if (stored->status == status) {
    fresh.last_transition_time = stored->last_transition_time;
    if (stored->reason == reason) fresh.message = stored->message;
  }
  *stored = std::move(fresh);
}

std::string_view blocked_by(const Conditions& conditions) {
  const auto* stored = condition_in(conditions, conditions::blocked);
  return stored == nullptr ? std::string_view() : stored->reason;
}

bool set_blocked(Conditions& conditions, std::string_view reason, std::string_view message, Time now) {
  const auto stored = std::ranges::find(conditions, conditions::blocked, &ProbedCondition::type);
  if (stored != conditions.end() && stored->reason == reason) {
    if (!message.empty() && stored->message == truncate_utf8(message, max_condition_message_bytes))
      return false;
    conditions.erase(stored);
  } else if (message.empty()) {
    return false;
  }
  if (!message.empty())
    apply_condition(conditions, conditions::blocked, ConditionStatus::True, now, reason, message);
  return true;
}

bool is_deleting(const Metadata& metadata) { return metadata.deletion_timestamp.has_value(); }

bool holds(const Metadata& metadata, std::string_view finalizer) {
  return std::ranges::find(metadata.finalizers, finalizer) != metadata.finalizers.end();
}

void hold(Metadata& metadata, std::string_view finalizer) {
  if (!is_deleting(metadata) && !holds(metadata, finalizer)) metadata.finalizers.emplace_back(finalizer);
}

void release(Metadata& metadata, std::string_view finalizer) { std::erase(metadata.finalizers, finalizer); }

std::string text_of(const IntOrString& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : std::to_string(std::get<std::int32_t>(value));
}

}  // namespace troupe::optimize
