// The writes of ClusterView that may bring an object into being, and the rules for who owns it.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/api/service_account_token.hpp>
#include <troupe/actors/core/pass/bodies.hpp>
#include <troupe/actors/core/pass/permission.hpp>
#include <troupe/actors/core/pass/reach.hpp>
#include <troupe/actors/core/pass/stamping.hpp>
#include <troupe/actors/core/pass/writer.hpp>
#include <troupe/k8s/client/managed_fields.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe {
namespace {

using detail::json_string;

/// The reconciled object's reference, if it is to control the object with this key.
std::optional<OwnerReference> owner_for(const detail::Pass& pass, const detail::Site& site, const Kind& kind,
                                        const Key& key, Ownership ownership) {
  const auto* binding = site.find(kind);
  if (ownership == Ownership::none || binding == nullptr || !binding->access->owns) return std::nullopt;
  const Object& owner = pass.object();
  // The garbage collector would delete it at once.
  if (!owner || (!owner.ns().empty() && owner.ns() != key.ns)) {
    throw Error(ErrorKind::terminal,
                fmt::format("{} {} cannot be owned by {}, which is {}: pass Ownership::none", kind.name,
                            key.str(), pass.key().str(), owner ? "in another namespace" : "not there"));
  }
  const auto& owner_kind = *pass.controller().spec.kind;
  return OwnerReference{owner_kind.api_version,
                        owner_kind.name,
                        std::string(owner.name()),
                        std::string(owner.uid()),
                        true,
                        true};
}

void require_controlled(const Object& current, std::string_view owner_uid, Ownership ownership) {
  if (ownership == Ownership::none || owner_uid.empty()) return;
  const auto controller = current.controller();
  if (controller["uid"].is(owner_uid) || (!controller && ownership == Ownership::adopt)) return;
  const auto whose = controller
                         ? fmt::format("is controlled by another object, the {} {}",
                                       controller["kind"].raw_string(), controller["name"].raw_string())
                         : "was not made by this controller";
  throw Error(
      fmt::format("{} {} already exists and {}", current["kind"].raw_string(), current.key().str(), whose));
}

// Named here rather than by the server, so that the write can be resent and its outcome looked up.
std::string generate_name(std::string prefix, std::uint64_t random) {
  constexpr std::string_view alphabet = "bcdfghjklmnpqrstvwxz2456789";
  constexpr std::size_t suffix_length = 5;
  prefix.resize(std::min(prefix.size(), 63 - suffix_length));
  for (std::size_t i = 0; i < suffix_length; ++i, random /= alphabet.size())
    prefix += alphabet[random % alphabet.size()];
  return prefix;
}

/// `wanted` with its name, namespace and owner filled in, and without what only the server may set.
Task<Object> complete(detail::Pass& pass, const detail::Site& site, const Object& wanted,
                      Ownership ownership) {
  const auto kind = wanted.kind();
  const auto resource = co_await site.cluster->client()->discovery().resolve(kind);
  Key key = wanted.key();
  if (key.ns.empty()) key.ns = pass.key().ns;
  if (!resource->namespaced) key.ns.clear();
  if (const auto prefix = wanted.metadata()["generateName"]; key.name.empty() && !prefix.empty()) {
    key.name = generate_name(prefix.string(), pass.host().executor.random());
  }
  if (key.name.empty()) throw Error(ErrorKind::terminal, fmt::format("a {} needs metadata.name", kind.name));

  std::string owners(wanted.metadata()["ownerReferences"].text());
  if (const auto owner = wanted.controller() ? std::nullopt : owner_for(pass, site, kind, key, ownership)) {
    owners = JsonView(owners).empty() ? "[" : owners.substr(0, owners.size() - 1) + ",";
    owners += encode(*owner) + "]";
  }
  const auto metadata =
      detail::with_members(wanted.metadata(), {{"name", json_string(key.name)},
                                               {"namespace", key.ns.empty() ? "" : json_string(key.ns)},
                                               {"ownerReferences", owners},
                                               {"uid", ""},
                                               {"resourceVersion", ""},
                                               {"generation", ""},
                                               {"creationTimestamp", ""},
                                               {"deletionTimestamp", ""},
                                               {"managedFields", ""}});
  const auto status = resource->has_status ? "" : wanted["status"].text();
  co_return Object::from_compact(
      detail::with_members(wanted.view(), {{"metadata", metadata}, {"status", status}}));
}

Object checked(const Json& wanted) {
  auto object = Object::from(wanted);
  if (object["apiVersion"].empty() || object["kind"].empty()) {
    throw Error(ErrorKind::terminal, "an object to write needs apiVersion and kind");
  }
  return object;
}

// An apply cannot remove a field that a replaced operator wrote until that field is ours.
Task<Object> take_over_fields(detail::Pass& pass, const detail::Site& site, Object current) {
  const auto& options = pass.family().options();
  const auto whole = co_await site.cluster->client()->get(current.kind(), current.key());
  const auto patch =
      whole ? migration_patch(*whole, options.replaced_managers, options.field_manager) : std::nullopt;
  if (!patch) co_return current;
  co_return co_await detail::PassWriter(pass, site)
      .send({Verb::json_patch, current.kind(), current.key(), *patch}, *whole);
}

// Nothing is stored, so no cache hears of it.
Task<Object> issue_token(detail::Pass& pass, const detail::Site& site, Key account, Object request) {
  detail::require_write(pass, site, kinds::service_account, Writes::token);
  if (site.confined)
    co_await detail::require_reach(pass, site, kinds::service_account, account, Writes::token);
  const auto check_gate = [&] { pass.check_gate(); };
  check_gate();
  const auto description = fmt::format("create ServiceAccount {} token", account.str());
  pass.record_write(description, "");
  if (pass.host().dry_run) {
    // The server would issue a real token in a dry run too.
    co_return Object::from_compact(R"({"status":{"token":"dry-run"}})");
  }
  Write write{.verb = Verb::create,
              .kind = kinds::service_account,
              .key = std::move(account),
              .body = std::string(request.view().text()),
              .subresource = "token",
              .field_manager = pass.family().options().field_manager};
  const auto reply =
      co_await attempt(site.cluster->client()->write(std::move(write), {.before_send = check_gate}));
  if (!reply) throw reply.error().during(description);
  co_return *reply;
}

}  // namespace

Task<std::optional<Object>> ClusterView::current_for_write(const Kind& kind, const Name& name) {
  if (pass_.workplace().shard_id != 0) co_await pass_.identify_hub_for(kind, key_of(name).ns);
  const auto* binding = site_.find(kind);
  if (binding != nullptr && binding->cache) {
    auto cached = get(kind, name);
    // Neither a projection nor a miss in a filtered cache says what is stored.
    if (cached ? !cached->partial() : !binding->cache->spec().filtered()) co_return cached;
  }
  co_return co_await fetch(kind, name);
}

void ClusterView::claim(const Object& current, Metadata& edited, Ownership ownership) const {
  if (auto stamp = detail::stamp_for(pass_, current, ownership); !stamp.empty()) {
    edited.annotations[annotation::hub] = std::move(stamp);
    edited.annotations.erase(annotation::held);
  }
  const auto owner = owner_for(pass_, site_, current.kind(), current.key(), ownership);
  if (!owner) return;
  require_controlled(current, owner->uid, ownership);
  std::erase_if(edited.owner_references, [&](const OwnerReference& other) {
    return other.uid == owner->uid && other.controller != true;
  });
  if (std::ranges::find(edited.owner_references, owner->uid, &OwnerReference::uid) ==
      edited.owner_references.end()) {
    edited.owner_references.push_back(*owner);
  }
}

Task<Object> ClusterView::create(const Json& wanted, Ownership ownership) {
  return create_object(checked(wanted), ownership);
}

Task<Object> ClusterView::create_object(Object wanted, Ownership ownership) {
  const auto kind = wanted.kind();
  if (kind == kinds::token_request)
    co_return co_await issue_token(pass_, site_, key_of(wanted.key()), wanted);
  detail::require_write(pass_, site_, kind, Writes::create);
  wanted = co_await complete(pass_, site_, wanted, ownership);
  if (pass_.workplace().shard_id != 0) co_await pass_.identify_hub_for(kind, std::string(wanted.ns()));
  wanted = detail::with_stamp(wanted, detail::stamp_for(pass_, wanted, ownership));
  const detail::PassWriter writer(pass_, site_);
  writer.subscribe(kind, wanted.key());
  co_return co_await writer.send({Verb::create, kind, wanted.key(), std::string(wanted.view().text())}, {});
}

Task<Object> ClusterView::create_if_absent(const Json& wanted, Ownership ownership) {
  return create_object_if_absent(checked(wanted), ownership);
}

Task<Object> ClusterView::create_object_if_absent(Object wanted, Ownership ownership) {
  const auto kind = wanted.kind();
  detail::require_write(pass_, site_, kind, Writes::create);
  if (wanted.name().empty()) throw Error(ErrorKind::terminal, "create_if_absent needs metadata.name");
  wanted = co_await complete(pass_, site_, wanted, ownership);
  const auto current = co_await current_for_write(kind, wanted.key());
  if (!current) co_return co_await create_object(wanted, ownership);
  require_controlled(*current, wanted.controller()["uid"].raw_string(), ownership);
  if (!is_copy(*current) || pass_.hub_identity() == nullptr ||
      pass_.hub_identity()->provenance_of(*current) != Provenance::ours)
    co_return *current;
  co_return co_await detail::clear_held_mark(pass_, site_, *current);
}

Task<Object> ClusterView::apply(const Json& wanted, Ownership ownership) {
  return apply_object(checked(wanted), ownership);
}

Task<Object> ClusterView::apply_object(Object wanted, Ownership ownership) {
  const auto kind = wanted.kind();
  detail::require_write(pass_, site_, kind, Writes::create | Writes::patch);
  if (wanted.name().empty()) throw Error(ErrorKind::terminal, "an apply needs metadata.name");
  wanted = co_await complete(pass_, site_, wanted, ownership);
  const auto& options = pass_.family().options();
  const detail::PassWriter writer(pass_, site_);
  Write write{Verb::apply, kind, wanted.key()};

  auto current = (co_await current_for_write(kind, write.key)).value_or(Object());
  wanted = detail::with_stamp(wanted, detail::stamp_for(pass_, current ? current : wanted, ownership));
  const auto intent = wanted.view();
  if (current) {
    require_controlled(current, wanted.controller()["uid"].raw_string(), ownership);
    detail::require_not_foreign(pass_, current);
    current = co_await detail::clear_held_mark(pass_, site_, current);
    if (needs_migration(current, options.replaced_managers))
      current = co_await take_over_fields(pass_, site_, current);
    if (is_applied(intent, current, options.field_manager) ||
        writer.is_futile(write, intent.text(), current)) {
      co_return current;
    }
  }
  // With the UID, the apply cannot bring back a deleted object or land on its successor.
  auto sent = write;
  sent.body = intent.text();
  if (current) sent.body = detail::with_metadata(intent, {{"uid", json_string(current.uid())}});
  // The server ignores a version when it creates, so this fails only on a namesake that the cache has yet to
  // see.
  if (!current && (wanted.controller() || is_copy(wanted)))
    sent.body = detail::with_metadata(intent, {{"resourceVersion", json_string("1")}});
  const auto reply = co_await writer.send(std::move(sent), current);
  if (!is_applied(intent, reply, options.field_manager)) writer.note_futile(write, intent.text(), reply);
  co_return reply;
}

}  // namespace troupe
