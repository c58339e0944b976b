#include <algorithm>

#include <troupe/k8s/objects/condition.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_reason_size = 1024;
constexpr std::size_t max_message_size = 32768;

/// Cut, and with invalid UTF-8 replaced as encoding does: text that came back different from the server
/// would count as a change on every pass.
std::string as_stored(std::string_view text, std::size_t max_size) {
  std::string literal;
  append_json_string(literal, truncate_utf8(text, max_size));
  return std::string(truncate_utf8(JsonView(literal).string(), max_size));
}

}  // namespace

void Condition::schema(Schema<Condition>& s) {
  s.describe("One aspect of the current state of the resource.");
  s.keyed_by({"type"});
  s.field(&Condition::type)
      .describe("The aspect, in CamelCase or as example.com/CamelCase.")
      .required()
      .max_length(316)
      .pattern(R"(^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?)"
               R"((([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$)");
  s.field(&Condition::status).describe("Whether it holds.").required();
  s.field(&Condition::reason)
      .describe("The cause of the last transition, in CamelCase, for programs.")
      .required()
      .min_length(1)
      .max_length(max_reason_size)
      .pattern("^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$");
  s.field(&Condition::message).describe("Details, for people.").required().max_length(max_message_size);
  s.field(&Condition::observed_generation)
      .describe("The metadata.generation that this was based on.")
      .minimum(0);
  s.field(&Condition::last_transition_time).describe("When the status last changed.").required();
}

const Condition* find_condition(const std::vector<Condition>& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

bool set_condition(std::vector<Condition>& conditions, Condition condition, Time now) {
  condition.reason = as_stored(condition.reason, max_reason_size);
  condition.message = as_stored(condition.message, max_message_size);
  condition.last_transition_time = now;
  const auto old = std::ranges::find(conditions, condition.type, &Condition::type);
  if (old == conditions.end()) {
    conditions.push_back(std::move(condition));
    return true;
  }
  if (old->status == condition.status) condition.last_transition_time = old->last_transition_time;
  if (*old == condition) return false;
  *old = std::move(condition);
  return true;
}

bool remove_condition(std::vector<Condition>& conditions, std::string_view type) {
  return std::erase_if(conditions, [&](const Condition& condition) { return condition.type == type; }) > 0;
}

}  // namespace troupe
