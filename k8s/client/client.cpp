#include <fmt/core.h>

#include <troupe/base/json_scan.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/client/trim.hpp>

namespace troupe {
namespace {

constexpr int default_page_size = 500;
// A page is held whole, so the first is short, and shows how many objects fit in so many bytes.
constexpr int first_page_size = 50;
constexpr std::size_t page_bytes = std::size_t{1} << 20;

struct VerbOnWire {
  const char* method;
  const char* content_type;
};

VerbOnWire on_wire(Verb verb) {
  switch (verb) {
    case Verb::create: return {"POST", "application/json"};
    case Verb::update: return {"PUT", "application/json"};
    case Verb::apply: return {"PATCH", "application/apply-patch+yaml"};
    case Verb::merge_patch: return {"PATCH", "application/merge-patch+json"};
    case Verb::json_patch: return {"PATCH", "application/json-patch+json"};
    case Verb::strategic_patch: return {"PATCH", "application/strategic-merge-patch+json"};
    case Verb::remove: return {"DELETE", "application/json"};
  }
  std::unreachable();
}

std::string write_target(const ApiResource& resource, const Write& write) {
  if (write.verb == Verb::create && resource.namespaced && write.key.ns.empty()) {
    throw Error(fmt::format(R"({} "{}" needs a namespace)", write.kind.name, write.key.name));
  }
  const bool to_collection = write.verb == Verb::create && write.subresource.empty();
  auto target = to_collection ? resource.path(write.key.ns) : resource.path(write.key, write.subresource);
  if (write.verb == Verb::remove) return target;
  if (write.dry_run) add_query(target, "dryRun", "All");
  add_query(target, "fieldManager", write.field_manager);
  if (write.verb == Verb::apply && write.force) add_query(target, "force", "true");
  if (write.strict) add_query(target, "fieldValidation", "Strict");
  return target;
}

/// Gives each item to `on_item`, in one scan of the page, and returns the list's metadata.
JsonView read_list(std::string_view page, const Client::OnItem& on_item) {
  JsonView metadata;
  bool has_items = false;
  JsonCursor cursor(page);
  for (const bool is_object = cursor.enter('{'); is_object && cursor.more();) {
    const auto name = cursor.take_name();
    if (!name.is("items")) {
      if (const auto value = cursor.take_value(); name.is("metadata")) metadata = value;
    } else if (cursor.enter('[')) {
      for (has_items = true; has_items && cursor.more();) {
        const auto item = cursor.take_value();
        has_items = item.is_object() && cursor.position() != page.data() + page.size();
        if (has_items) on_item(item);
      }
    } else {
      has_items = cursor.take_value().text() == "null";
    }
  }
  // Without this, a proxy's error page or a body that was cut short would read as "no more objects".
  const bool read_whole = !cursor.cut_short() && cursor.position() == page.data() + page.size();
  if (!has_items || !read_whole || !page.ends_with('}')) throw Error("the server's answer is not a list");
  return metadata;
}

// The server ignores a delete's query when there is a body.
std::string with_dry_run(std::string options) {
  if (JsonView(options).empty()) return R"({"dryRun":["All"]})";
  return std::move(options.insert(1, R"("dryRun":["All"],)"));
}

}  // namespace

Client::Client(Executor& executor, std::shared_ptr<Transport> transport, Metrics metrics,
               ClientOptions options)
    : requester_(executor, std::move(transport), std::move(metrics), std::move(options)) {}

Task<HttpResponse> Client::send(const Kind& kind, Call call) {
  auto reply = co_await attempt(requester_.send(std::move(call)));
  if (reply) co_return std::move(*reply);
  if (reply.error().kind() != ErrorKind::unserved) throw Error(reply.error());
  co_await discovery_.resolve_anew(kind);
  throw Error(Status{.code = 404},
              fmt::format("{} (the cluster does serve {}, so a gateway may be in the way)",
                          reply.error().what(), kind.name));
}

Task<std::optional<Object>> Client::get(Kind kind, Key key, CallOptions options) {
  const auto resource = co_await discovery_.resolve(kind);
  const auto reply = co_await attempt(send(
      kind, {.request = {.target = resource->path(key)}, .repeatable = true, .options = std::move(options)}));
  if (reply) co_return Object::parse(reply->body);
  if (reply.error().not_found()) co_return std::nullopt;
  throw Error(reply.error());
}

Task<HttpRequest> Client::collection_request(const Query& query, std::string_view metadata_kind) {
  const auto resource = co_await discovery_.resolve(query.kind);
  HttpRequest request{.target = resource->path(query.ns)};
  add_query(request.target, "labelSelector", query.label_selector);
  add_query(request.target, "fieldSelector", query.field_selector);
  if (query.metadata_only) {
    request.headers.emplace_back(
        "Accept", fmt::format("application/json;as={};g=meta.k8s.io;v=v1,application/json", metadata_kind));
  }
  co_return request;
}

// Never with a resourceVersion: "0" may answer from the past, and one from before a restore never answers.
Task<std::string> Client::read_page(const Query& query, int limit, std::string_view token) {
  auto request = co_await collection_request(query, "PartialObjectMetadataList");
  if (limit > 0) add_query(request.target, "limit", std::to_string(limit));
  add_query(request.target, "continue", token);
  auto page = (co_await send(query.kind, {.request = std::move(request), .repeatable = true})).body;
  strip_json_space(page);
  co_return page;
}

Task<std::string> Client::list(const Query& query, int page_size, const OnItem& on_item,
                               const std::function<void()>& restart) {
  std::string token;
  for (int fitting = first_page_size;;) {
    const auto page = co_await attempt(read_page(query, std::min(page_size, fitting), token));
    if (!page) {
      if (token.empty() || page.error().status().code != 410) throw Error(page.error());
      // The token that the server offers instead would give an inconsistent list.
      restart();
      token.clear();
      page_size = 0;
      continue;
    }
    std::size_t items = 0;
    const auto metadata = read_list(*page, [&](JsonView item) {
      ++items;
      on_item(item);
    });
    if (items > 0) fitting = static_cast<int>(std::max<std::size_t>(page_bytes * items / page->size(), 1));
    token = metadata["continue"].string();
    if (token.empty()) co_return metadata["resourceVersion"].string();
  }
}

Task<std::vector<Object>> Client::list(Query query) {
  const Trim trim(query.kind);
  std::vector<Object> objects;
  co_await list(
      query, default_page_size, [&](JsonView item) { objects.push_back(trim.keep(item)); },
      [&] { objects.clear(); });
  co_return objects;
}

Task<std::string> Client::latest_version(const Query& query) {
  const auto page = co_await read_page(query, 1, "");
  co_return read_list(page, [](JsonView) {})["resourceVersion"].string();
}

Task<std::shared_ptr<BodyStream>> Client::watch(const Query& query, const StringMap& parameters) {
  auto request = co_await collection_request(query, "PartialObjectMetadata");
  request.stream = true;
  add_query(request.target, "watch", "true");
  for (const auto& [name, value] : parameters) add_query(request.target, name, value);
  co_return body_stream(co_await send(query.kind, {.request = std::move(request), .repeatable = true}));
}

Task<Object> Client::write(Write write, CallOptions options) {
  const auto resource = co_await discovery_.resolve(write.kind);
  const auto [method, content_type] = on_wire(write.verb);
  Call call{.request = {method, write_target(*resource, write), {{"Content-Type", content_type}}},
            .repeatable = write.repeatable(),
            .holds_secret = write.kind.name == "Secret",
            .options = std::move(options)};
  const bool dry_delete = write.verb == Verb::remove && write.dry_run;
  call.request.body = dry_delete ? with_dry_run(std::move(write.body)) : std::move(write.body);

  const auto reply = co_await attempt(send(write.kind, std::move(call)));
  if (!reply && write.verb == Verb::remove && reply.error().not_found()) co_return Object();
  if (!reply) throw Error(reply.error());
  Object stored;
  try {
    stored = Object::parse(reply->body);
  } catch (const Error& error) {
    throw Error(ErrorKind::interrupted, std::string("the reply cannot be read: ") + error.what());
  }
  co_return write.verb == Verb::remove && (!stored.terminating() || is_gone(stored)) ? Object() : stored;
}

bool is_gone(const Object& reply) {
  if (!reply) return true;
  const auto metadata = reply.metadata();
  // A Namespace is also held by finalizers in its spec.
  return reply.terminating() && metadata["finalizers"].empty() && reply["spec"]["finalizers"].empty() &&
         metadata["deletionGracePeriodSeconds"].integer().value_or(0) == 0;
}

}  // namespace troupe
