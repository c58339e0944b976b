#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/bodies.hpp>
#include <troupe/actors/core/pass/stamping.hpp>
#include <troupe/actors/core/pass/writer.hpp>

namespace troupe {
namespace {

const HubIdentity& identity_of(const detail::Pass& pass) {
  if (pass.hub_identity() == nullptr)
    throw Error(ErrorKind::terminal, "only the receiver of a channel can ask about stamps");
  return *pass.hub_identity();
}

/// The hub's object of the same kind and name as a copy, if that is what it is a copy of.
Board::Origin namesake_of(const detail::Pass& pass, const Object& copy) {
  const auto kind = copy.kind();
  if (const auto& assignment = pass.assignment()) {
    const auto& origin = assignment->origin;
    return origin.cache && origin.cache->spec().kind == kind && copy.key() == pass.key() ? origin
                                                                                         : Board::Origin();
  }
  const auto* originals = pass.controller().hub.find(kind);
  const auto original =
      originals != nullptr && originals->cache ? originals->cache->peek(copy.key()) : Object();
  return {.uid = std::string(original.uid()), .version = std::string(original.resource_version())};
}

/// `copy` is as stored; or, if it is not stored yet, as wanted.
std::string wanted_stamp(const detail::Pass& pass, const Object& copy) {
  const auto& hub = identity_of(pass);
  if (hub.uid.empty()) return "";
  if (const auto borne = Stamp::of(copy); borne && borne->uid == hub.uid) return borne->str();
  return Stamp{hub.ns, hub.uid, namesake_of(pass, copy).version}.str();
}

std::string with_annotation(JsonView object, const std::string& name, const std::string& value) {
  const auto annotations = detail::with_members(object["metadata"]["annotations"],
                                                {{name, value.empty() ? "" : detail::json_string(value)}});
  return detail::with_metadata(object, {{"annotations", annotations}, {"managedFields", ""}});
}

}  // namespace

Provenance Context::provenance(const Object& object) const {
  return identity_of(pass()).provenance_of(object);
}

void Context::require_not_foreign(const Object& object) const {
  identity_of(pass()).require_not_foreign(object);
}

void Context::stamp(Json& copy) const {
  const auto head = Object::from(
      Json{{"apiVersion", copy["apiVersion"]}, {"kind", copy["kind"]}, {"metadata", copy["metadata"]}});
  identity_of(pass()).require_not_foreign(head);
  auto& metadata = copy["metadata"];
  if (held_since(head)) metadata["annotations"].erase(annotation::held);
  if (const auto stamp = wanted_stamp(pass(), head); !stamp.empty())
    metadata["annotations"][annotation::hub] = stamp;
}

bool Context::is_stamped(const Object& copy) const {
  return Stamp::of(copy).value_or(Stamp()).uid == identity_of(pass()).uid && !held_since(copy);
}

namespace detail {

void require_not_foreign(const Pass& pass, const Object& current) {
  if (pass.hub_identity() != nullptr) pass.hub_identity()->require_not_foreign(current);
}

bool was_written_by_us(const Pass& pass, const Object& object) {
  const auto& options = pass.family().options();
  return std::ranges::any_of(object.metadata()["managedFields"].elements(), [&](JsonView entry) {
    const auto manager = entry["manager"].string();
    return manager == options.field_manager || std::ranges::count(options.replaced_managers, manager) > 0;
  });
}

std::string stamp_for(const Pass& pass, const Object& copy, Ownership ownership) {
  if (pass.hub_identity() == nullptr || ownership == Ownership::none) return "";
  if (copy.uid().empty()) return wanted_stamp(pass, copy);
  require_not_foreign(pass, copy);
  // The shard may be the hub itself, and a stamp would make a copy of the original.
  if (!is_copy(copy) && copy.uid() == namesake_of(pass, copy).uid) return "";
  if (!is_copy(copy) && ownership != Ownership::adopt && !was_written_by_us(pass, copy)) {
    throw Error(fmt::format("{} {} already exists and was not made by this controller", copy.kind().name,
                            copy.key().str()));
  }
  return wanted_stamp(pass, copy);
}

Object with_stamp(const Object& wanted, const std::string& stamp) {
  return stamp.empty() ? wanted
                       : Object::from_compact(with_annotation(wanted.view(), annotation::hub, stamp));
}

Task<Object> annotate(Pass& pass, const Site& site, Object copy, std::string name, std::string value) {
  const auto kind = copy.kind();
  Write write{Verb::update, kind, copy.key()};
  const auto* binding = site.find(kind);
  // Whichever the controller has a right to; its roles get `update` if it has neither.
  if (binding != nullptr && includes(binding->access->writes, Writes::patch)) {
    write.verb = Verb::merge_patch;
    write.body = to_text(Json{{"metadata",
                               {{"resourceVersion", copy.resource_version()},
                                {"annotations", {{name, value.empty() ? Json() : Json(value)}}}}}});
  } else {
    const auto whole = copy.partial() ? co_await site.cluster->client()->get(kind, copy.key()) : copy;
    if (!whole) co_return copy;
    write.body = with_metadata(JsonView(with_annotation(whole->view(), name, value)),
                               {{"resourceVersion", json_string(copy.resource_version())}});
  }
  const auto reply = co_await PassWriter(pass, site).send(std::move(write), copy);
  pass.supersede(copy, reply);
  co_return reply;
}

Task<Object> clear_held_mark(Pass& pass, const Site& site, Object copy) {
  if (pass.hub_identity() == nullptr || !held_since(copy)) co_return copy;
  co_return co_await annotate(pass, site, std::move(copy), annotation::held, "");
}

}  // namespace detail
}  // namespace troupe
