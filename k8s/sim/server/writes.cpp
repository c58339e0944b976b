#include <fmt/format.h>

#include <troupe/k8s/sim/fields/ownership.hpp>
#include <troupe/k8s/sim/fields/structured_merge.hpp>
#include <troupe/k8s/sim/schema/decode.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/body.hpp>
#include <troupe/k8s/sim/server/commit.hpp>
#include <troupe/k8s/sim/server/presenter.hpp>
#include <troupe/k8s/sim/server/scale.hpp>
#include <troupe/k8s/sim/server/verbs.hpp>

namespace troupe::sim {
namespace {

const FieldSet& ignored_fields(const Request& request) {
  static const FieldSet none;
  static const FieldSet status = FieldSet::of({"status"});
  static const FieldSet spec = FieldSet::of({"spec"});
  static const FieldSet spec_and_labels = FieldSet::of({"spec", "metadata.labels"});

  const Resource& resource = *request.resource;
  if (request.subresource != "status") return resource.is(Resource::has_status) ? status : none;

  return resource.is("Deployment") ? spec_and_labels : spec;
}

Json take_managed_fields(Json& object) {
  Json& metadata = object["metadata"];
  Json entries = std::move(metadata["managedFields"]);
  metadata.erase("managedFields");
  return entries;
}

void put_managed_fields(Json& object, Json entries) {
  if (!entries.is_null()) object["metadata"]["managedFields"] = std::move(entries);
}

// One create, update or patch: works out the new object and who owns its fields, then commits it.
class Writer {
 public:
  Writer(Cluster& cluster, Request& request)
      : cluster_(cluster),
        request_(request),
        resource_(*request.resource),
        owners_(*resource_.schema, ignored_fields(request)) {
    const Object stored =
        request.method == "POST" ? Object() : cluster.store.get(resource_.collection, request.key);
    creating_ = !stored;
    live_ = creating_ ? blank() : resource_.present(stored).tree();
    live_owners_ = take_managed_fields(live_);
  }

  bool creating() const { return creating_; }

  Object run() {
    const bool may_create = request_.method == "POST" || request_.is_apply() ||
                            (request_.method == "PUT" && resource_.is(Resource::update_creates));
    if (creating_ && (!may_create || !request_.subresource.empty())) refuse_absent();
    Json object = request_.is_apply() ? applied() : replaced();
    if (!creating_ && !object["metadata"].contains("uid"))
      object["metadata"]["uid"] = at(live_, "metadata", "uid");
    put_managed_fields(object, owners_.encode());
    if (creating_) return commit_create(cluster_, request_, std::move(object));
    put_managed_fields(live_, std::move(live_owners_));
    return commit_update(cluster_, request_, std::move(object), live_);
  }

 private:
  Json blank() const {
    Json object = resource_.is(Resource::custom) ? Json::object() : zero_value(*resource_.schema);
    object["apiVersion"] = resource_.kind.api_version;
    object["kind"] = resource_.kind.name;
    return object;
  }

  Owner writer(std::string manager, bool applies) const {
    return {std::move(manager), applies, resource_.kind.api_version, request_.subresource,
            format_time(cluster_.now())};
  }

  [[noreturn]] void refuse_absent() {
    if (request_.method == "PUT" && request_.subresource != "scale") sent_object(resource_);
    throw not_found(resource_.subject(request_.key.name));
  }

  // A PUT that names a UID is conditional on it.
  Json sent_object(const Resource& resource) {
    Json object = parse_body(request_, *resource.schema);
    decode(object, resource, request_);
    match_target(object, request_);
    if (request_.method == "POST") {
      for (const char* name : {"deletionTimestamp", "deletionGracePeriodSeconds"})
        object["metadata"].erase(name);
    }
    const std::string& uid = text_at(object, "metadata", "uid");
    const std::string& live_uid = text_at(live_, "metadata", "uid");
    if (request_.method == "PUT" && !uid.empty() && uid != live_uid) {
      throw conflict(
          resource_.subject(request_.key.name),
          fmt::format("Precondition failed: UID in precondition: {}, UID in object meta: {}", uid, live_uid));
    }
    return object;
  }

  Json proposed_object() {
    const bool patching = request_.method == "PATCH";
    Json current = patching || request_.subresource == "scale" ? live_ : Json();
    if (request_.subresource == "scale") {
      const Json scale = patching ? patched(scale_of(live_, resource_), scale_resource(), request_)
                                  : sent_object(scale_resource());
      set_scale(current, scale, resource_);
      return current;
    }
    if (!patching) return sent_object(resource_);
    put_managed_fields(current, live_owners_);
    Json object = patched(std::move(current), resource_, request_);
    match_target(object, request_);
    return object;
  }

  Json replaced() {
    Json object = proposed_object();
    const Json sent_owners = take_managed_fields(object);
    const bool editable = request_.subresource.empty();
    const bool reset = editable && sent_owners == Json::array({Json::object()});
    const bool edited = editable && owners_.load(sent_owners) && !owners_.empty();
    if (!reset && !edited) owners_.load(live_owners_);
    // An object whose entries were cleared is not tracked again until an apply.
    if (!creating_ && owners_.empty()) return object;
    if (request_.subresource == "scale") {
      track_scaling(object);
    } else {
      owners_.update(live_, object, writer(request_.manager(), false));
    }
    return object;
  }

  // Ownership is worked out on the Scale, where zero replicas are an absent field, and no time is kept.
  void track_scaling(const Json& object) {
    if (object == live_) return;
    Owner scaler = writer(request_.manager(), false);
    scaler.time.clear();
    const std::string& path = resource_.spec_replicas_path;
    const bool zero = at_path(object, path) == 0;
    owners_.update(live_, zero ? without(object, FieldSet::of({path}), *resource_.schema) : object,
                   std::move(scaler));
  }

  Json intent() {
    Json intent = parse_body(request_, *resource_.schema);
    if (!intent.is_object()) throw bad_request("the body of an apply must be an object");
    const Resource& sent_as = request_.subresource == "scale" ? scale_resource() : resource_;
    if (text_at(intent, "apiVersion") != sent_as.kind.api_version ||
        text_at(intent, "kind") != sent_as.kind.name) {
      throw bad_request(fmt::format("an apply here must have apiVersion {} and kind {}",
                                    sent_as.kind.api_version, sent_as.kind.name));
    }
    if (!at(intent, "metadata", "managedFields").is_null())
      throw bad_request("metadata.managedFields must be nil");
    try {
      check_intent(intent, *sent_as.schema);
    } catch (const Error& error) {
      throw unclassified(fmt::format("failed to create typed patch object ({}; {}, Kind={}): {}",
                                     request_.key.str(), sent_as.kind.api_version, sent_as.kind.name,
                                     error.what()));
    }
    if (&sent_as == &resource_) return intent;
    Json of_parent = Json::object();
    set_scale(of_parent, intent, resource_);
    return of_parent;
  }

  Json applied() {
    const Json wanted = intent();
    owners_.load(live_owners_);
    if (!creating_ && owners_.empty()) owners_.update(blank(), live_, writer("before-first-apply", false));
    Json object = owners_.apply(live_, wanted, writer(request_.manager(), true), request_.flag("force"));
    try {
      decode(object, resource_, request_);
    } catch (const Refusal& refusal) {
      throw unclassified(fmt::format("failed to convert new object to proper version: {}", refusal.what()));
    }
    if (const std::string& uid = text_at(object, "metadata", "uid"); creating_ && !uid.empty()) {
      throw conflict(
          resource_.subject(request_.key.name),
          fmt::format("uid mismatch: the provided object specified uid {}, and no existing object was found",
                      uid));
    }
    match_target(object, request_);
    return object;
  }

  Cluster& cluster_;
  Request& request_;
  const Resource& resource_;
  Ownership owners_;
  bool creating_ = false;
  Json live_;  ///< Without managedFields.
  Json live_owners_;
};

// The token is random text that grants nothing.
HttpResponse issue_token(Cluster& cluster, Request& request) {
  static const Resource resource{
      .kind = {"authentication.k8s.io/v1", "TokenRequest"},
      .schema = {std::shared_ptr<void>(), &builtin_schema("authentication/v1.TokenRequest")}};
  Json answer = parse_body(request, *resource.schema);
  decode(answer, resource, request);
  const Object account = existing_object(cluster, request);
  const auto seconds = at(answer, "spec", "expirationSeconds").get<std::int64_t>();
  Problems problems;
  if (seconds < 600 || seconds > std::int64_t{1} << 32U)
    problems.invalid("spec.expirationSeconds", "must be from 10 minutes to 2^32 seconds");
  problems.throw_if_any(resource.invalid_subject(""));
  answer["metadata"] = {{"name", request.key.name},
                        {"namespace", request.key.ns},
                        {"uid", account.uid()},
                        {"creationTimestamp", format_time(cluster.now())}};
  answer["status"] = {{"token", fmt::format("simulated-{:016x}", cluster.executor.random())},
                      {"expirationTimestamp", format_time(cluster.now() + std::chrono::seconds(seconds))}};
  return json_response(201, to_text(answer));
}

}  // namespace

HttpResponse write(Cluster& cluster, Request& request) {
  check_write_options(request);
  const Presenter presenter(request);
  if (request.subresource == "token") return issue_token(cluster, request);
  Writer writer(cluster, request);
  const Object object = writer.run();
  if (request.subresource == "scale")
    return json_response(200, to_text(scale_of(object.tree(), *request.resource)));
  return json_response(writer.creating() ? 201 : 200, presenter.one(object, cluster.now()));
}

}  // namespace troupe::sim
