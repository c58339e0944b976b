#include <fmt/format.h>

#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

// Keeps the answer to a hostile object small.
constexpr std::size_t max_causes = 100;

void set_if_any(Json& object, const char* name, const std::string& text) {
  if (!text.empty()) object[name] = text;
}

std::string with_detail(std::string_view summary, std::string_view detail) {
  return detail.empty() ? std::string(summary) : fmt::format("{}: {}", summary, detail);
}

}  // namespace

std::string Subject::str() const {
  return fmt::format("{}{}{} \"{}\"", kind, group.empty() ? "" : ".", group, name);
}

Refusal::Refusal(int code, std::string reason, const std::string& message, Subject subject,
                 std::vector<Cause> causes)
    : Error(Status{.code = code, .reason = std::move(reason)}, message),
      subject_(std::move(subject)),
      causes_(std::move(causes)) {}

std::string Refusal::body() const {
  Json details;
  set_if_any(details, "group", subject_.group);
  set_if_any(details, "kind", subject_.kind);
  set_if_any(details, "name", subject_.name);
  for (const Cause& cause : causes_) {
    Json& entry = details["causes"].emplace_back(Json{{"reason", cause.reason}, {"message", cause.message}});
    set_if_any(entry, "field", cause.field);
  }
  if (status().code == 504) details["retryAfterSeconds"] = 1;
  Json body{{"kind", "Status"},    {"apiVersion", "v1"}, {"metadata", Json::object()},
            {"status", "Failure"}, {"message", what()},  {"code", status().code}};
  set_if_any(body, "reason", status().reason);
  if (!details.is_null()) body["details"] = std::move(details);
  return to_text(body);
}

Refusal bad_request(const std::string& message) { return {400, "BadRequest", message}; }

Refusal not_modelled(std::string_view what) {
  return bad_request(fmt::format("the simulated API does not model {}", what));
}

Refusal not_found(const Subject& subject) { return {404, "NotFound", subject.str() + " not found", subject}; }

Refusal conflict(const Subject& subject, std::string_view why) {
  return {409, "Conflict", fmt::format("Operation cannot be fulfilled on {}: {}", subject.str(), why),
          subject};
}

Refusal forbidden(const Subject& subject, std::string_view why, std::vector<Cause> causes) {
  return {403, "Forbidden", fmt::format("{} is forbidden: {}", subject.str(), why), subject,
          std::move(causes)};
}

Refusal method_not_allowed() {
  return {405, "MethodNotAllowed", "the server does not allow this method on the requested resource"};
}

Refusal unsupported_media_type(std::string_view accepted) {
  return {415, "UnsupportedMediaType",
          fmt::format("the body of the request was in an unknown format - accepted media types include: {}",
                      accepted)};
}

Refusal unclassified(const std::string& message) { return {500, "", message}; }

void Problems::add(std::string reason, std::string field, std::string message) {
  if (causes_.size() < max_causes)
    causes_.emplace_back(std::move(reason), std::move(field), std::move(message));
}

void Problems::required(std::string field, std::string_view detail) {
  add("FieldValueRequired", std::move(field), with_detail("Required value", detail));
}

void Problems::invalid(std::string field, std::string_view detail) {
  add("FieldValueInvalid", std::move(field), with_detail("Invalid value", detail));
}

void Problems::forbidden(std::string field, std::string_view detail) {
  add("FieldValueForbidden", std::move(field), with_detail("Forbidden", detail));
}

void Problems::duplicate(std::string field) {
  add("FieldValueDuplicate", std::move(field), "Duplicate value");
}

void Problems::unsupported(std::string field, std::string_view supported) {
  add("FieldValueNotSupported", std::move(field),
      with_detail("Unsupported value: supported values", supported));
}

void Problems::too_long(std::string field, std::size_t limit) {
  add("FieldValueTooLong", std::move(field), fmt::format("Too long: may not be more than {} bytes", limit));
}

void Problems::throw_if_any(const Subject& subject) const {
  if (causes_.empty()) return;
  std::string list;
  for (const Cause& cause : causes_) {
    list += fmt::format("{}{}: {}", list.empty() ? "" : ", ", cause.field, cause.message);
  }
  if (causes_.size() > 1) list = "[" + list + "]";
  throw Refusal(422, "Invalid", subject.str() + " is invalid: " + list, subject, causes_);
}

}  // namespace troupe::sim
