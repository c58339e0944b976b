// What an Experiment and a Trial both contain.
#pragma once

#include <troupe/base/lookup.hpp>
#include <troupe/k8s/objects/condition.hpp>
#include <troupe/k8s/objects/metadata.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe::optimize {

struct ObjectReference {
  std::string api_version;
  std::string kind;
  std::string ns;
  std::string name;

  static void schema(Schema<ObjectReference>& s);
};
TROUPE_FIELDS(ObjectReference, api_version, kind, ns, name)

struct LabelRequirement {
  std::string key;
  std::string operator_;
  std::vector<std::string> values;

  static void schema(Schema<LabelRequirement>& s);
};
TROUPE_FIELDS(LabelRequirement, key, operator_, values)

struct LabelSelector {
  StringMap match_labels;
  std::vector<LabelRequirement> match_expressions;

  /// Throws Error if it is malformed.
  Selector compiled() const;
};
TROUPE_FIELDS(LabelSelector, match_labels, match_expressions)

struct ProbedCondition {
  std::string type;
  ConditionStatus status = ConditionStatus::Unknown;
  Time last_probe_time;
  Time last_transition_time;
  std::string reason;
  std::string message;

  static void schema(Schema<ProbedCondition>& s);
};
TROUPE_FIELDS(ProbedCondition, type, status, last_probe_time, last_transition_time, reason, message)

using Conditions = std::vector<ProbedCondition>;

/// Null if there is none.
const ProbedCondition* condition_in(const Conditions& conditions, std::string_view type);
/// An absent condition reads as Unknown.
ConditionStatus status_in(const Conditions& conditions, std::string_view type);
/// While the status stays, only the probe time moves, and the message changes only with the reason.
void apply_condition(Conditions& conditions, std::string_view type, ConditionStatus status, Time now,
                     std::string_view reason = {}, std::string_view message = {});
/// The reason for which it is blocked; empty if it is not.
std::string_view blocked_by(const Conditions& conditions);
/// An empty message lifts a block of that reason, and leaves any other. Says whether anything changed.
bool set_blocked(Conditions& conditions, std::string_view reason, std::string_view message, Time now);

bool is_deleting(const Metadata& metadata);
bool holds(const Metadata& metadata, std::string_view finalizer);
/// Does nothing to an object that is being deleted, since the server would refuse it.
void hold(Metadata& metadata, std::string_view finalizer);
void release(Metadata& metadata, std::string_view finalizer);

std::string text_of(const IntOrString& value);

}  // namespace troupe::optimize
