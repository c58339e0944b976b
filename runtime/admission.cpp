#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/k8s/objects/carry.hpp>
#include <troupe/runtime/admission.hpp>

namespace troupe {

void Webhooks::add(std::string path, Handler handler) {
  if (!path.starts_with('/')) throw Error(fmt::format("the webhook path {:?} must begin with a slash", path));
  if (handlers_.contains(path)) throw Error(fmt::format("there are two webhooks at {:?}", path));
  handlers_.emplace(std::move(path), std::move(handler));
}

void Webhooks::add(std::string path, std::function<AdmissionResponse(const AdmissionRequest&)> handler) {
  add(std::move(path),
      [handler = std::move(handler)](const AdmissionRequest& request) -> Task<AdmissionResponse> {
        co_return handler(request);
      });
}

Object Webhooks::with_edit(const Object& sent, const std::string& before, const std::string& after) {
  if (before == after) return {};
  return Object::from(carry_unknown_fields(sent.tree(), parse_json(before), parse_json(after)));
}

}  // namespace troupe
