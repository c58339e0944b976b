#include <algorithm>

#include <fmt/format.h>

#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/constraints.hpp>
#include <troupe/k8s/sim/schema/decode.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/commit.hpp>

namespace troupe::sim {
namespace {

// etcd's default limit.
constexpr std::size_t max_stored_bytes = std::size_t{1536} << 10U;

std::string new_uid(Executor& executor) {
  const std::uint64_t high = executor.random();
  const std::uint64_t low = executor.random();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32U, (high >> 16U) & 0xffffU,
                     high & 0xfffU, (low >> 50U) | 0x8000U, low & 0xffff'ffff'ffffU);
}

std::string generate_name(const Cluster& cluster, const Request& request, const std::string& prefix) {
  constexpr std::string_view alphabet = "bcdfghjklmnpqrstvwxz2456789";
  std::string name;
  for (int attempt = 0; attempt < 8; ++attempt) {
    name = truncate_utf8(prefix, 58);
    for (int i = 0; i < 5; ++i) name += alphabet[cluster.executor.random() % alphabet.size()];
    if (!cluster.store.get(request.resource->collection, {request.key.ns, name})) break;
  }
  return name;
}

void check_room_for(const Cluster& cluster, const Request& request) {
  const Resource& resource = *request.resource;
  if (resource.is(Resource::custom) &&
      cluster.store.get(definition_collection, {"", resource.collection}).terminating()) {
    throw Refusal(403, "Forbidden", "create not allowed while custom resource definition is terminating");
  }
  if (!resource.namespaced()) return;
  const std::string& ns = request.key.ns;
  const Object space = cluster.store.get(namespace_collection, {"", ns});
  if (!space) throw not_found({"", "namespaces", ns});
  if (!space.terminating()) return;
  throw forbidden(
      resource.subject(request.key.name),
      "unable to create new content in namespace " + ns + " because it is being terminated",
      {{"NamespaceTerminating", "metadata.namespace", "namespace " + ns + " is being terminated"}});
}

void validate_replicas(const Json& object, const Resource& resource, Problems& problems) {
  for (const std::string& path : {resource.spec_replicas_path, resource.status_replicas_path}) {
    const Json& replicas = at_path(object, path);
    if (!replicas.is_null() && (!replicas.is_number_integer() || replicas < 0))
      problems.invalid(path, "should be a non-negative integer");
  }
}

void admit(Cluster& cluster, const Request& request, Json& object, const Json& old) {
  const Resource& resource = *request.resource;
  Problems problems;
  Admission admission{object, old, problems, cluster.allocations};
  validate_metadata(admission, resource);
  if (resource.is(Resource::custom)) {
    validate_custom(object, admission.creating() ? nullptr : &old, *resource.schema, "", problems);
    if (resource.is(Resource::has_scale)) validate_replicas(object, resource, problems);
  } else if (resource.admit != nullptr && request.subresource != "status") {
    resource.admit(admission);
  }
  problems.throw_if_any(resource.invalid_subject(request.key.name));
}

Object save(Cluster& cluster, const Request& request, Json& object) {
  if (request.dry_run) return to_object(object);
  // Measuring costs a serialisation, which only a large body or a large object can call for.
  const Object old = cluster.store.get(request.resource->collection, request.key);
  const bool may_be_large = request.content_type == "application/json-patch+json" ||
                            request.body.size() + old.view().text().size() > max_stored_bytes / 8;
  if (may_be_large && to_text(object).size() > max_stored_bytes)
    throw unclassified("etcdserver: request is too large");
  return cluster.store.put(request.resource->collection, object);
}

void check_version(const Request& request, Json& metadata, const Json& old_metadata) {
  const Resource& resource = *request.resource;
  const std::string& version = text_at(metadata, "resourceVersion");
  if (version.empty() || version == "0") {
    Problems problems;
    if (resource.is(Resource::update_needs_version) && request.method == "PUT") {
      problems.invalid("metadata.resourceVersion", "must be specified for an update");
    }
    problems.throw_if_any(resource.subject(request.key.name));
    copy_member(old_metadata, metadata, "resourceVersion");
  } else if (version.find_first_not_of("0123456789") != std::string::npos) {
    throw unclassified("the resourceVersion of the object is not a number");
  } else if (version != text_at(old_metadata, "resourceVersion")) {
    throw conflict(
        resource.subject(request.key.name),
        "the object has been modified; please apply your changes to the latest version and try again");
  }
}

// Each endpoint changes its own part of the object only.
void keep_other_parts(const Request& request, Json& object, const Json& old) {
  const Resource& resource = *request.resource;
  if (request.subresource != "status") {
    if (resource.is(Resource::has_status)) copy_member(old, object, "status");
    if (resource.is("Namespace") && request.subresource != "finalize") copy_member(old, object, "spec");
  } else if (resource.is(Resource::custom)) {
    Json sent = std::exchange(object, old);
    copy_member(sent, object, "status");
    copy_member(sent["metadata"], object["metadata"], "managedFields");
  } else {
    copy_member(old, object, "spec");
    if (resource.is("Deployment")) copy_member(at(old, "metadata"), object["metadata"], "labels");
  }
}

void keep_system_metadata(Json& metadata, const Json& old_metadata) {
  copy_member(old_metadata, metadata, "generation");
  for (const char* name : {"creationTimestamp", "deletionTimestamp"}) {
    if (old_metadata.contains(name)) copy_member(old_metadata, metadata, name);
  }
  for (const char* name : {"uid", "deletionGracePeriodSeconds"}) {
    if (!metadata.contains(name)) copy_member(old_metadata, metadata, name);
  }
}

bool is_new_generation(const Request& request, const Json& object, const Json& old) {
  const Resource& resource = *request.resource;
  if (!resource.is(Resource::has_generation) || request.subresource == "status") return false;
  if (resource.is("Deployment") &&
      at(object, "metadata", "annotations") != at(old, "metadata", "annotations"))
    return true;
  const auto differs = [&](const auto& member) {
    const std::string& name = member.first;
    if (name == "metadata" || (name == "status" && resource.is(Resource::has_status))) return false;
    return at(object, name) != at(old, name);
  };
  return std::ranges::any_of(members(object), differs) || std::ranges::any_of(members(old), differs);
}

// A write that moves nothing but the times in managedFields is not stored.
bool changes_nothing(Json& object, const Json& old) {
  const auto timeless = [](const Json& source) {
    Json entries = at(source, "metadata", "managedFields");
    for (Json& entry : entries) entry.erase("time");
    std::vector<std::string> texts;
    for (const Json& entry : elements(entries)) texts.push_back(to_text(entry));
    std::ranges::sort(texts);
    return texts;
  };
  Json& metadata = object["metadata"];
  auto ours = metadata.get_ref<Json::object_t&>().extract("managedFields");
  copy_member(at(old, "metadata"), metadata, "managedFields");
  const bool same_content = object == old;
  metadata.erase("managedFields");
  metadata.get_ref<Json::object_t&>().insert(std::move(ours));
  return same_content && timeless(object) == timeless(old);
}

}  // namespace

bool is_held(const Json& object, const Resource& resource) {
  const Json& grace = at(object, "metadata", "deletionGracePeriodSeconds");
  return !at(object, "metadata", "finalizers").empty() || (grace.is_number() && grace != 0) ||
         (resource.is("Namespace") && !at(object, "spec", "finalizers").empty());
}

Object commit_create(Cluster& cluster, Request& request, Json object) {
  const Resource& resource = *request.resource;
  Json& metadata = object["metadata"];
  request.key.name = text_at(metadata, "name");
  check_room_for(cluster, request);
  if (request.key.name.empty() && metadata.contains("generateName")) {
    metadata["name"] = request.key.name = generate_name(cluster, request, text_at(metadata, "generateName"));
  }
  for (const char* name : {"deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"})
    metadata.erase(name);
  metadata["uid"] = new_uid(cluster.executor);
  metadata["creationTimestamp"] = format_time(cluster.now());
  if (resource.is(Resource::has_generation)) metadata["generation"] = 1;
  if (resource.is(Resource::has_status) && resource.is(Resource::custom)) {
    object.erase("status");
  } else if (resource.is(Resource::has_status) && !resource.is("Node")) {
    object["status"] = zero_value(*resource.schema->member("status"));
  }
  admit(cluster, request, object, nullptr);
  if (metadata.erase("resourceVersion") > 0 && request.method == "POST" && !request.dry_run) {
    throw unclassified("resourceVersion should not be set on objects to be created");
  }
  if (cluster.store.get(resource.collection, request.key)) {
    const Subject subject = resource.subject(request.key.name);
    const bool going = cluster.store.get(resource.collection, request.key).terminating();
    throw Refusal(409, "AlreadyExists",
                  (going ? "object is being deleted: " : "") + subject.str() + " already exists", subject);
  }
  return save(cluster, request, object);
}

Object commit_update(Cluster& cluster, const Request& request, Json object, const Json& old) {
  const Resource& resource = *request.resource;
  check_version(request, object["metadata"], at(old, "metadata"));
  keep_other_parts(request, object, old);
  Json& metadata = object["metadata"];
  keep_system_metadata(metadata, at(old, "metadata"));
  admit(cluster, request, object, old);
  if (is_new_generation(request, object, old))
    metadata["generation"] = metadata.value("generation", std::int64_t{0}) + 1;
  if (metadata.contains("deletionTimestamp") && !is_held(object, resource)) {
    if (!request.dry_run) cluster.store.remove(resource.collection, request.key);
    return to_object(object);
  }
  if (changes_nothing(object, old)) return cluster.store.get(resource.collection, request.key);
  return save(cluster, request, object);
}

}  // namespace troupe::sim
