#include <fmt/format.h>

#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/decode.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/body.hpp>
#include <troupe/k8s/sim/server/commit.hpp>
#include <troupe/k8s/sim/server/filter.hpp>
#include <troupe/k8s/sim/server/presenter.hpp>
#include <troupe/k8s/sim/server/verbs.hpp>

namespace troupe::sim {
namespace {

struct DeleteOptions {
  std::string propagation;
  std::optional<std::int64_t> grace_seconds;
  Json preconditions;
};

Json options_in_query(const Request& request) {
  Json options = Json::object();
  if (request.query.contains("propagationPolicy"))
    options["propagationPolicy"] = request.parameter("propagationPolicy");
  if (request.query.contains("gracePeriodSeconds"))
    options["gracePeriodSeconds"] = request.number("gracePeriodSeconds");
  if (request.query.contains("orphanDependents"))
    options["orphanDependents"] = request.flag("orphanDependents");
  return options;
}

Json options_in_body(Request& request) {
  try {
    const Schema& schema = builtin_schema("meta/v1.DeleteOptions");
    Json options = parse_body(request, schema);
    FieldWarnings ignored;
    decode_builtin(options, schema, ignored);
    return options;
  } catch (const Refusal& refusal) {
    throw unclassified(refusal.what());
  }
}

// With a body, the query counts for nothing.
DeleteOptions read_options(Request& request) {
  Json sent = request.body.empty() ? options_in_query(request) : options_in_body(request);
  if (!request.body.empty()) request.query.erase("dryRun");
  if (sent.contains("dryRun")) request.query["dryRun"] = text_of(sent["dryRun"][0]);
  check_write_options(request);
  if (sent.contains("orphanDependents")) throw not_modelled("orphanDependents: use propagationPolicy");

  DeleteOptions options{.propagation = text_at(sent, "propagationPolicy"),
                        .preconditions = at(sent, "preconditions")};
  if (sent.contains("gracePeriodSeconds"))
    options.grace_seconds = sent["gracePeriodSeconds"].get<std::int64_t>();
  Problems problems;
  if (sent.contains("propagationPolicy") && options.propagation != "Foreground" &&
      options.propagation != "Background" && options.propagation != "Orphan") {
    problems.unsupported("propagationPolicy", "Foreground, Background, Orphan");
  }
  problems.throw_if_any({"meta.k8s.io", "DeleteOptions", ""});
  return options;
}

void check_preconditions(const Object& object, const Resource& resource, const Json& preconditions) {
  const auto check = [&](const char* field, std::string_view label, std::string_view guess) {
    const std::string_view actual = object.metadata()[field].raw_string();
    if (!preconditions.contains(field) || text_at(preconditions, field) == actual) return;
    throw conflict(resource.invalid_subject(object.name()),
                   fmt::format("the {0} in the precondition ({1}) does not match the {0} in record ({2}). "
                               "The object might have been {3}",
                               label, text_at(preconditions, field), actual, guess));
  };
  check("uid", "UID", "deleted and then recreated");
  check("resourceVersion", "ResourceVersion", "modified");
}

void set_finalizer(Json& metadata, const char* name, bool wanted) {
  Json& finalizers = metadata["finalizers"];
  if (wanted && !contains(finalizers, name)) finalizers.push_back(name);
  if (!wanted && finalizers.is_array()) std::erase(finalizers.get_ref<Json::array_t&>(), Json(name));
  if (finalizers.empty()) metadata.erase("finalizers");
}

void set_propagation(Json& metadata, const Resource& resource, std::string policy) {
  if (policy.empty() && resource.is("Job") && !contains(at(metadata, "finalizers"), foreground_finalizer))
    policy = "Orphan";
  if (policy.empty() || resource.is("Event")) return;
  set_finalizer(metadata, orphan_finalizer, policy == "Orphan");
  set_finalizer(metadata, foreground_finalizer, policy == "Foreground");
}

// Only a Pod that runs on a node is given time; a later delete can shorten it.
std::int64_t grace_period(const Json& object, const Resource& resource, const DeleteOptions& options) {
  const std::string& phase = text_at(object, "status", "phase");
  if (!resource.is("Pod") || !at(object, "spec").contains("nodeName") || phase == "Succeeded" ||
      phase == "Failed")
    return 0;
  const std::int64_t longest =
      at(object, "metadata").value("deletionGracePeriodSeconds", std::int64_t{INT32_MAX});
  const std::int64_t wanted =
      options.grace_seconds.value_or(at(object, "spec", "terminationGracePeriodSeconds").get<std::int64_t>());
  return std::min(wanted < 0 ? 1 : wanted, longest);
}

void mark_terminating(Json& object, const Resource& resource, std::int64_t grace, Time now) {
  Json& metadata = object["metadata"];
  const bool first = !metadata.contains("deletionTimestamp");
  if (first || metadata.value("deletionGracePeriodSeconds", grace) != grace) {
    metadata["deletionTimestamp"] = format_time(now + std::chrono::seconds(grace));
  }
  if (resource.is("Namespace")) {
    object["status"]["phase"] = "Terminating";
  } else if (resource.collection == definition_collection) {
    if (first) set_finalizer(metadata, definition_finalizer, true);
  } else {
    metadata["deletionGracePeriodSeconds"] = grace;
    if (first && metadata.contains("generation"))
      metadata["generation"] = metadata["generation"].get<std::uint64_t>() + 1;
  }
}

struct Deletion {
  Object object;
  bool gone = false;
};

Deletion delete_object(Cluster& cluster, const Request& request, const Object& stored,
                       const DeleteOptions& options) {
  const Resource& resource = *request.resource;
  const std::string_view name = stored.name();
  const bool is_protected = name == "default" || name == "kube-system" || name == "kube-public";
  // No real server has that parameter. Explorations use it to delete the namespace that tests work in.
  if (resource.is("Namespace") && is_protected && !request.flag("unprotected")) {
    throw forbidden(resource.subject(name), "this namespace may not be deleted");
  }
  check_preconditions(stored, resource, options.preconditions);
  Json object = stored.tree();
  set_propagation(object["metadata"], resource, options.propagation);
  mark_terminating(object, resource, grace_period(object, resource, options), cluster.now());
  if (is_held(object, resource)) {
    const Object marked = to_object(object);
    if (request.dry_run || marked.view().text() == stored.view().text()) return {marked};
    return {cluster.store.put(resource.collection, object)};
  }
  if (request.dry_run) return {stored, true};
  // A Pod is seen to terminate even when it goes at once.
  const Object last = resource.is("Pod") && stored.metadata()["deletionGracePeriodSeconds"].integer() != 0
                          ? cluster.store.put(resource.collection, object)
                          : stored;
  cluster.store.remove(resource.collection, stored.key());
  return {with_version(last, cluster.store.revision()), true};
}

}  // namespace

HttpResponse remove(Cluster& cluster, Request& request) {
  const Resource& resource = *request.resource;
  const DeleteOptions options = read_options(request);
  const Presenter presenter(request);
  const auto [object, gone] = delete_object(cluster, request, existing_object(cluster, request), options);
  if (!gone || resource.is(Resource::delete_returns_object))
    return json_response(200, presenter.one(object, cluster.now()));
  Json details{{"name", request.key.name}, {"kind", resource.plural}, {"uid", object.uid()}};
  if (!resource.kind.group().empty()) details["group"] = resource.kind.group();
  return json_response(200, to_text({{"kind", "Status"},
                                     {"apiVersion", "v1"},
                                     {"metadata", Json::object()},
                                     {"status", "Success"},
                                     {"details", details}}));
}

HttpResponse remove_collection(Cluster& cluster, Request& request) {
  const DeleteOptions options = read_options(request);
  const Presenter presenter(request);
  const Filter filter(request);
  const Revision revision = cluster.store.revision();
  std::vector<Object> doomed;
  cluster.store.collection(request.resource->collection)
      .scan(revision, request.key.ns, {}, [&](const Object& object) {
        if (filter.matches(object)) doomed.push_back(object);
        return true;
      });
  for (const Object& object : doomed) delete_object(cluster, request, object, options);
  Json metadata{{"resourceVersion", std::to_string(revision)}};
  if (request.resource->is(Resource::custom)) metadata["continue"] = "";
  return json_response(200, presenter.list(doomed, to_text(metadata), cluster.now()));
}

}  // namespace troupe::sim
