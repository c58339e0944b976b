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

std::string wanted_stamp(const detail::Pass& pass, std::optional<Stamp> borne) {
  const auto& hub = identity_of(pass);
  if (hub.uid.empty()) return "";
  if (borne && borne->uid == hub.uid) return borne->str();
  return Stamp{hub.ns, hub.uid, pass.assignment()->origin.version}.str();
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

void Context::stamp(Json& copy) const {
  const auto head = Object::from(
      Json{{"apiVersion", copy["apiVersion"]}, {"kind", copy["kind"]}, {"metadata", copy["metadata"]}});
  identity_of(pass()).require_not_foreign(head);
  auto& metadata = copy["metadata"];
  if (held_since(head)) metadata["annotations"].erase(annotation::held);
  if (const auto stamp = wanted_stamp(pass(), Stamp::of(head)); !stamp.empty())
    metadata["annotations"][annotation::hub] = stamp;
}

bool Context::is_stamped(const Object& copy) const {
  return Stamp::of(copy).value_or(Stamp()).uid == identity_of(pass()).uid && !held_since(copy);
}

namespace detail {

void require_not_foreign(const Pass& pass, const Object& current) {
  if (pass.hub_identity() != nullptr) pass.hub_identity()->require_not_foreign(current);
}

std::string stamp_for(const Pass& pass, const Object& current, Ownership ownership) {
  if (pass.hub_identity() == nullptr || ownership == Ownership::none) return "";
  require_not_foreign(pass, current);
  // The shard may be the hub itself, and a stamp would make a copy of the original.
  if (current && !is_copy(current) && current.uid() == pass.assignment()->origin.uid) return "";
  return wanted_stamp(pass, Stamp::of(current));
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
