#include <fmt/format.h>

#include <troupe/k8s/sim/schema/tree.hpp>
#include <troupe/k8s/sim/server/filter.hpp>
#include <troupe/k8s/sim/server/presenter.hpp>
#include <troupe/k8s/sim/server/scale.hpp>
#include <troupe/k8s/sim/server/verbs.hpp>

namespace troupe::sim {
namespace {

// Where a page begins.
struct Cursor {
  Revision revision = 0;
  Key start;
  std::int64_t remaining = -1;  ///< Carried along, so that only the first page counts.

  std::string token() const {
    return base64_encode(to_text(Json::array({revision, start.ns, start.name, remaining})));
  }

  static Cursor from_token(const std::string& token) {
    try {
      const Json parts = parse_json(base64_decode(token));
      return {parts.at(0).get<Revision>(),
              {parts.at(1).get<std::string>(), parts.at(2).get<std::string>()},
              parts.at(3).get<std::int32_t>()};
    } catch (const std::exception&) {
      throw bad_request("invalid continue token");
    }
  }
};

void refuse_future_version(const Store& store, Revision wanted) {
  if (wanted <= store.revision()) return;
  throw Refusal(504, "Timeout",
                fmt::format("Timeout: Too large resource version: {}, current: {}", wanted, store.revision()),
                {}, {{"ResourceVersionTooLarge", "", "Too large resource version"}});
}

Cursor cursor_for(const Store& store, const Request& request) {
  const Revision wanted = request.resource_version();
  if (const std::string& token = request.parameter("continue"); !token.empty()) {
    if (wanted != 0) throw bad_request("specifying resource version is not allowed when using continue");
    Cursor cursor = Cursor::from_token(token);
    if (store.remembers(request.resource->collection, cursor.revision)) return cursor;
    throw Refusal(410, "Expired",
                  "The provided continue parameter is too old to display a consistent list result.");
  }
  refuse_future_version(store, wanted);
  const std::string& match = request.parameter("resourceVersionMatch");
  const bool exact = wanted != 0 && (match == "Exact" || (match.empty() && request.number("limit") > 0));
  if (!exact) return {store.revision()};
  if (store.remembers(request.resource->collection, wanted)) return {wanted};
  throw Refusal(410, "Expired", "The resourceVersion for the provided list is too old.");
}

}  // namespace

Object existing_object(const Cluster& cluster, const Request& request) {
  Object object = cluster.store.get(request.resource->collection, request.key);
  if (!object) throw not_found(request.resource->subject(request.key.name));
  return object;
}

void check_list_options(const Request& request) {
  Problems problems;
  const char* field = "resourceVersionMatch";
  const std::string& match = request.parameter(field);
  const std::string& version = request.parameter("resourceVersion");
  const bool streaming = request.query.contains("sendInitialEvents");
  if (request.flag("watch")) {
    if (streaming && match != "NotOlderThan")
      problems.forbidden(field, "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan");
    if (!streaming && !match.empty())
      problems.forbidden(field,
                         "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided");
  } else {
    if (streaming) problems.forbidden("sendInitialEvents", "sendInitialEvents is forbidden for list");
    if (!match.empty() && version.empty())
      problems.forbidden(field, "resourceVersionMatch is forbidden unless resourceVersion is provided");
    if (match == "Exact" && version == "0")
      problems.forbidden(field, R"(resourceVersionMatch "exact" is forbidden for resourceVersion "0")");
    if (!match.empty() && match != "Exact" && match != "NotOlderThan")
      problems.unsupported(field, "Exact, NotOlderThan");
  }
  problems.throw_if_any({"meta.k8s.io", "ListOptions", ""});
}

HttpResponse get(const Cluster& cluster, const Request& request) {
  const Presenter presenter(request);
  refuse_future_version(cluster.store, request.resource_version());
  const Object object = existing_object(cluster, request);
  if (request.subresource == "scale")
    return json_response(200, to_text(scale_of(object.tree(), *request.resource)));
  return json_response(200, presenter.one(object, cluster.now()));
}

HttpResponse list(const Cluster& cluster, const Request& request) {
  const Presenter presenter(request);
  const Filter filter(request);
  check_list_options(request);
  const Cursor cursor = cursor_for(cluster.store, request);
  const bool from_cache =
      request.parameter("resourceVersion") == "0" && request.parameter("continue").empty();
  const std::int64_t limit = from_cache ? 0 : request.number("limit");
  const bool must_count = cursor.remaining < 0 && !filter.has_selector();

  std::vector<Object> page;
  Cursor next{.revision = cursor.revision, .remaining = 0};
  cluster.store.collection(request.resource->collection)
      .scan(cursor.revision, request.key.ns, cursor.start, [&](const Object& object) {
        if (limit <= 0 || std::ssize(page) < limit) {
          if (filter.matches(object)) page.push_back(object);
          return true;
        }
        if (next.remaining++ == 0) next.start = object.key();
        return must_count;
      });

  Json metadata{{"resourceVersion", std::to_string(cursor.revision)}};
  if (request.resource->is(Resource::custom)) metadata["continue"] = "";
  if (next.remaining > 0) {
    if (!must_count) next.remaining = filter.has_selector() ? -1 : cursor.remaining - limit;
    if (next.remaining > 0) metadata["remainingItemCount"] = next.remaining;
    metadata["continue"] = next.token();
  }
  return json_response(200, presenter.list(page, to_text(metadata), cluster.now()));
}

}  // namespace troupe::sim
