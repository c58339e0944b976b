// The writes of ClusterView that change an object that has been read.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/bodies.hpp>
#include <troupe/actors/core/pass/permission.hpp>
#include <troupe/actors/core/pass/stamping.hpp>
#include <troupe/actors/core/pass/writer.hpp>

namespace troupe {
namespace {

/// A cache keeps only part of `managedFields`; leaving it out of a PUT keeps the server's.
std::string without_managed_fields(JsonView object) {
  return detail::with_metadata(object, {{"managedFields", ""}});
}

bool changes_nothing(const Object& target, const Json& changes, Patch::Type type) {
  const auto before = target.tree();
  auto patched = before;
  try {
    if (type == Patch::Type::json) {
      patched.patch_inplace(changes);
    } else {
      patched.merge_patch(changes);  // If this changes nothing, neither does a strategic merge.
    }
  } catch (const Json::exception&) {
    return false;  // The server will say what is wrong.
  }
  return patched == before;
}

Write patch_request(const Object& target, Json changes, const Patch& options) {
  Write write{.verb = Verb::json_patch,
              .kind = target.kind(),
              .key = target.key(),
              .subresource = options.subresource};
  const bool is_list = options.type == Patch::Type::json;
  if (is_list ? !changes.is_array() : !changes.is_object()) {
    throw Error(ErrorKind::terminal,
                is_list ? "a JSON patch must be a list" : "a merge patch must be an object");
  }
  if (!is_list) {
    write.verb = options.type == Patch::Type::merge ? Verb::merge_patch : Verb::strategic_patch;
    changes["metadata"][options.guarded ? "resourceVersion" : "uid"] =
        options.guarded ? target.resource_version() : target.uid();
  } else if (options.guarded) {
    // A stale version gives a 409 this way, where a failed `test` would give a bare 422.
    changes.push_back(
        {{"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", target.resource_version()}});
  } else {
    changes.insert(changes.begin(), Json{{"op", "test"}, {"path", "/metadata/uid"}, {"value", target.uid()}});
  }
  write.body = to_text(changes);
  return write;
}

Task<Object> send_patch(detail::Pass& pass, const detail::Site& site, Object target, Json changes,
                        Patch options) {
  const detail::PassWriter writer(pass, site);
  const auto write = patch_request(target, changes, options);
  const auto intent = to_text(changes);
  // A projection cannot show that a field to be removed is already absent.
  const bool judged = options.subresource.empty() || options.subresource == "status";
  const bool may_hide = target.partial() && intent.contains("null");
  if (judged && !may_hide && changes_nothing(target, changes, options.type)) co_return target;
  if (writer.is_futile(write, intent, target)) co_return target;

  const auto reply = co_await writer.send(write, target);
  if (options.guarded && reply) pass.supersede(target, reply);
  const bool looks_done = judged && !target.partial() && changes_nothing(reply, changes, options.type);
  if (options.type != Patch::Type::json && !looks_done) writer.note_futile(write, intent, reply);
  co_return reply;
}

/// `settled` gives the part of an object that the write is about.
template <class Settled>
Task<Object> send_update(detail::Pass& pass, const detail::Site& site, Object current, std::string body,
                         std::string subresource, Settled settled) {
  const detail::PassWriter writer(pass, site);
  const Write write{.verb = Verb::update,
                    .kind = current.kind(),
                    .key = current.key(),
                    .subresource = std::move(subresource)};
  const auto intent = settled(JsonView(body));
  if (JsonView(intent) == JsonView(settled(current.view())) || writer.is_futile(write, intent, current))
    co_return current;

  auto sent = write;
  sent.body = detail::with_metadata(JsonView(body),
                                    {{"resourceVersion", detail::json_string(current.resource_version())},
                                     {"uid", detail::json_string(current.uid())},
                                     {"managedFields", ""}});
  const auto reply = co_await writer.send(std::move(sent), current);
  pass.supersede(current, reply);
  if (JsonView(intent) != JsonView(settled(reply.view()))) writer.note_futile(write, intent, reply);
  co_return reply;
}

}  // namespace

Task<Object> ClusterView::update(Object original, const Json& edited) {
  auto before = std::string(original.view().text());
  return write_edit(std::move(original), std::move(before), to_text(edited));
}

Task<Object> ClusterView::write_edit(Object original, std::string before, std::string edited) {
  const auto kind = original.kind();
  detail::require_write(pass_, site_, kind, Writes::update);
  if (original.partial()) {
    throw Error(ErrorKind::terminal,
                fmt::format("{} {} was read through a projection, and an update would erase the "
                            "rest: use patch()",
                            kind.name, original.key().str()));
  }
  detail::PassWriter(pass_, site_).subscribe(kind, original.key());
  const auto current = latest(original);
  detail::require_not_foreign(pass_, current);
  if (before == edited) co_return current;
  auto body =
      detail::with_edit(JsonView(without_managed_fields(current.view())),
                        without_managed_fields(JsonView(before)), without_managed_fields(JsonView(edited)));
  co_return co_await send_update(pass_, site_, current, std::move(body), "", detail::without_bookkeeping);
}

Task<Object> ClusterView::write_status(Object current, std::string before, std::string edited) {
  const auto kind = current.kind();
  detail::require_write(pass_, site_, kind, Writes::status);
  detail::PassWriter(pass_, site_).subscribe(kind, current.key());
  if (before == edited) co_return current;

  const auto resource = co_await site_.cluster->client()->discovery().resolve(kind);
  std::string subresource = resource->has_status ? "status" : "";
  const auto status = detail::with_edit(current["status"], before, std::move(edited));
  if (current.partial()) {
    const auto stored = current["status"] ? parse_json(current["status"].text()) : Json::object();
    const Json changes{{"status", merge_patch_between(stored, parse_json(status))}};
    co_return co_await send_patch(pass_, site_, current, changes, {.subresource = std::move(subresource)});
  }
  co_return co_await send_update(
      pass_, site_, current, detail::with_members(current.view(), {{"status", status}}),
      std::move(subresource), [](JsonView object) { return std::string(object["status"].text()); });
}

Task<Object> ClusterView::patch(Object target, const Json& changes, Patch options) {
  const auto kind = target.kind();
  detail::require_write(pass_, site_, kind, options.subresource == "status" ? Writes::status : Writes::patch);
  detail::PassWriter(pass_, site_).subscribe(kind, target.key());
  detail::require_not_foreign(pass_, target);
  return send_patch(pass_, site_, latest(target), changes, std::move(options));
}

}  // namespace troupe
