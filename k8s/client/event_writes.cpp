#include <nlohmann/json.hpp>

#include <troupe/k8s/client/event_writes.hpp>

namespace troupe::detail {
namespace {

constexpr std::size_t max_instance_bytes = 128;

Kind event_kind(EventApi api) { return {api == EventApi::core_v1 ? "v1" : "events.k8s.io/v1", "Event"}; }

std::string whole_seconds(MicroTime time) {
  return format_time(std::chrono::floor<std::chrono::seconds>(time));
}

Json repeats(const EventRecord& event, EventApi api) {
  if (api == EventApi::core_v1) {
    return {{"count", event.count}, {"lastTimestamp", whole_seconds(event.last_seen)}};
  }
  if (event.count == 1) return Json::object();
  return {{"series", {{"count", event.count}, {"lastObservedTime", format_micro_time(event.last_seen)}}}};
}

Json reference(const EventRecord& event) {
  Json object{{"apiVersion", event.regarding_kind.api_version},
              {"kind", event.regarding_kind.name},
              {"name", event.regarding.name},
              {"uid", event.regarding_uid},
              {"resourceVersion", event.regarding_version}};
  if (!event.regarding.ns.empty()) object["namespace"] = event.regarding.ns;
  return object;
}

Write event_write(Verb verb, const EventRecord& event, const EventOptions& options, const Json& body) {
  return {.verb = verb,
          .kind = event_kind(options.api),
          .key = event.key,
          .body = to_text(body),
          .field_manager = options.controller};
}

}  // namespace

std::string fit_text(std::string_view text, std::size_t max_bytes) {
  // Each invalid byte grows to three, so cut again after replacing them.
  std::string literal;
  append_json_string(literal, truncate_utf8(text, max_bytes));
  return std::string(truncate_utf8(JsonView(literal).string(), max_bytes));
}

Write event_creation(const EventRecord& event, const EventOptions& options) {
  Json body = repeats(event, options.api);
  body["apiVersion"] = event_kind(options.api).api_version;
  body["kind"] = "Event";
  body["metadata"] = {{"name", event.key.name}, {"namespace", event.key.ns}};
  body["type"] = event.type == EventType::warning ? "Warning" : "Normal";
  body["reason"] = event.reason;
  body["reportingInstance"] =
      fit_text(options.instance.empty() ? options.controller : options.instance, max_instance_bytes);
  if (options.api == EventApi::core_v1) {
    body["involvedObject"] = reference(event);
    body["message"] = event.note;
    body["source"] = {{"component", options.controller}};
    body["reportingComponent"] = options.controller;
    body["firstTimestamp"] = whole_seconds(event.first_seen);
  } else {
    body["regarding"] = reference(event);
    body["note"] = event.note;
    body["action"] = event.action;
    body["reportingController"] = options.controller;
    body["eventTime"] = format_micro_time(event.first_seen);
  }
  return event_write(Verb::create, event, options, body);
}

Write event_patch(const EventRecord& event, const EventOptions& options) {
  return event_write(Verb::merge_patch, event, options, repeats(event, options.api));
}

}  // namespace troupe::detail
