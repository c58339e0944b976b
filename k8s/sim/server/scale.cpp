#include <troupe/k8s/objects/selector.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/scale.hpp>

namespace troupe::sim {

const Resource& scale_resource() {
  static const Resource resource{
      .kind = {"autoscaling/v1", "Scale"},
      .schema = {std::shared_ptr<void>(), &builtin_schema("autoscaling/v1.Scale")}};
  return resource;
}

Json scale_of(const Json& object, const Resource& resource) {
  Json scale{{"apiVersion", "autoscaling/v1"}, {"kind", "Scale"}, {"spec", Json::object()}};
  for (const char* name : {"name", "namespace", "uid", "resourceVersion", "creationTimestamp"}) {
    copy_member(at(object, "metadata"), scale["metadata"], name);
  }
  const Json& wanted = at_path(object, resource.spec_replicas_path);
  if (wanted.is_number() && wanted != 0) scale["spec"]["replicas"] = wanted;
  const Json& running = at_path(object, resource.status_replicas_path);
  scale["status"]["replicas"] = running.is_number() ? running : Json(0);
  const Json& selector = at_path(object, resource.selector_path);
  if (!resource.is(Resource::custom)) {
    scale["status"]["selector"] = Selector::from_label_selector(JsonView(to_text(selector))).str();
  } else if (selector.is_string()) {
    scale["status"]["selector"] = selector;
  }
  return scale;
}

void set_scale(Json& object, const Json& scale, const Resource& resource) {
  const Json& replicas = at(scale, "spec", "replicas");
  Problems problems;
  if (replicas.is_number() && replicas < 0)
    problems.invalid("spec.replicas", "must be greater than or equal to 0");
  problems.throw_if_any(scale_resource().invalid_subject(text_at(scale, "metadata", "name")));
  Json* target = &object;
  for (const auto name : split(resource.spec_replicas_path, '.')) {
    if (name.empty()) continue;
    if (!target->is_object()) *target = Json::object();
    target = &(*target)[name];
  }
  *target = replicas.is_null() ? Json(0) : replicas;
  for (const char* name : {"uid", "resourceVersion"}) {
    if (at(scale, "metadata").contains(name)) object["metadata"][name] = at(scale, "metadata", name);
  }
}

}  // namespace troupe::sim
