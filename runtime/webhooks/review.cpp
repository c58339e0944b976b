#include <nlohmann/json.hpp>

#include <troupe/runtime/webhooks/review.hpp>

namespace troupe {
namespace {

constexpr std::string_view review_version = "admission.k8s.io/v1";

AdmissionRequest::Operation operation_of(JsonView name) {
  using enum AdmissionRequest::Operation;
  if (name.is("CREATE")) return create;
  if (name.is("UPDATE")) return update;
  if (name.is("DELETE")) return remove;
  if (name.is("CONNECT")) return connect;
  throw Error("request.operation must be CREATE, UPDATE, DELETE or CONNECT");
}

Object object_in(JsonView request, const std::string& field) {
  const auto object = request[field];
  if (object && !object.is_object()) throw Error("request." + field + " must be an object");
  return object ? Object::from_compact(object.text()) : Object();
}

}  // namespace

Review parse_review(std::string_view text) {
  const auto compact = minify_json(text);
  const JsonView review(compact);
  const auto request = review["request"];
  if (!review["apiVersion"].is(review_version) || !review["kind"].is("AdmissionReview") ||
      request["uid"].string().empty()) {
    throw Error("expected an AdmissionReview of admission.k8s.io/v1, with request.uid");
  }
  const auto kind = request["kind"];
  const auto group = kind["group"].string();
  Review parsed{
      request["uid"].string(),
      {.operation = operation_of(request["operation"]),
       .kind = {group + (group.empty() ? "" : "/") + kind["version"].string(), kind["kind"].string()},
       .key = {request["namespace"].string(), request["name"].string()},
       .subresource = request["subResource"].string(),
       .user = request["userInfo"]["username"].string(),
       .dry_run = request["dryRun"].boolean().value_or(false),
       .object = object_in(request, "object"),
       .old_object = object_in(request, "oldObject")}};
  for (const auto name : request["userInfo"]["groups"].elements())
    parsed.request.groups.push_back(name.string());
  return parsed;
}

std::string answer_review(const Review& review, const AdmissionResponse& response) {
  Json answer{{"uid", review.uid}, {"allowed", response.allowed}};
  if (!response.allowed) {
    answer["status"] = {{"code", response.code == 0 ? 403 : response.code}, {"message", response.message}};
  }
  if (!response.warnings.empty()) answer["warnings"] = response.warnings;
  if (response.allowed && response.changed && review.request.object) {
    const auto patch = Json::diff(review.request.object.tree(), response.changed.tree());
    if (!patch.empty()) {
      answer["patch"] = base64_encode(to_text(patch));
      answer["patchType"] = "JSONPatch";
    }
  }
  return to_text({{"apiVersion", review_version}, {"kind", "AdmissionReview"}, {"response", answer}});
}

}  // namespace troupe
