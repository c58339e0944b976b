#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/data/copies.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {

bool is_original(const Object& object) { return object["spec"]["author"].is(object.ns()); }

bool is_copy_of(const Object& object, const Key& original) {
  return object.name() == original.name && object.ns() != original.ns &&
         object.label(label::copy_of) == original.name && object["spec"]["author"].is(original.ns);
}

std::vector<Key> original_of(const Object& object) {
  if (!object.label(label::copy_of)) return {};
  const Key original{object["spec"]["author"].string(), std::string(object.name())};
  if (!is_dns_label(original.ns) || !is_copy_of(object, original)) return {};
  return {original};
}

std::vector<Object> labelled(Context& ctx, const Kind& kind, std::string ns, const char* key,
                             const std::string& value) {
  if (!is_label_value(value)) return {};
  return ctx.list(kind,
                  {.selector = Selector::matching({{key, value}}), .ns = std::move(ns), .subscribe = false});
}

std::vector<Object> find_copies(Context& ctx, const Kind& kind) {
  auto copies = labelled(ctx, kind, "", label::copy_of, ctx.key().name);
  std::erase_if(copies, [&](const Object& each) { return !is_copy_of(each, ctx.key()); });
  return copies;
}

bool original_was_here(Context& ctx, const Kind& kind) {
  if (was_present(ctx, kind, ctx.key())) return true;
  if (const auto author = ctx.get<Domain>(ctx.key().ns)) return !author->is_partner();
  // The namespace remembers the role of a Domain that has gone.
  const auto space = ctx.get(kinds::namespace_, ctx.key().ns);
  return space && space->label(label::domain_name) == space->name() && space->label(label::role) != "partner";
}

std::string target_namespace(const Domain& grantee) {
  return grantee.is_partner() && !grantee.spec.master.empty() ? grantee.spec.master : grantee.metadata.name;
}

std::optional<DomainDataGrant> backing_of(Context& ctx, const Object& grant) {
  const auto keys = original_of(grant);
  auto original = keys.empty() ? std::nullopt : ctx.get<DomainDataGrant>(keys.front());
  if (!original || !is_original(original->metadata.origin)) return std::nullopt;
  const auto grantee = ctx.get<Domain>(original->spec.grant_domain);
  return grantee && target_namespace(*grantee) == grant.ns() ? original : std::nullopt;
}

}  // namespace troupe::kuscia
