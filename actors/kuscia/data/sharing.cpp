#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/data/sharing.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>
#include <troupe/k8s/objects/manifest.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* granted = "grant";
// The data is copied before the grant. Should the grant go between the two writes, only this leads to the
// data.
constexpr const char* made_for_label = "kuscia.secretflow/copied-for-grant";

[[noreturn]] void wait_because(const std::string& cause) { throw Error(ErrorKind::terminal, cause); }

/// Grants of the same data take turns, so that the last to go sees that it is the last.
Task<Handle> lock_data(Context& ctx, const Key& data) { return ctx.lock("domaindata/" + data.str()); }

Metadata copy_metadata(const Metadata& original, const GrantSpec& grant, const Domain& grantee) {
  Metadata copy{.name = original.name,
                .ns = target_namespace(grantee),
                .labels = original.labels,
                .annotations = original.annotations};
  copy.labels[label::copy_of] = original.name;
  if (grantee.is_partner()) {
    copy.annotations[annotation::initiator] = grant.author;
    copy.annotations[annotation::kuscia_parties] = grant.grant_domain;
  }
  return copy;
}

/// The spec is copied as it is stored, with any field that this version does not know.
Json copy_with(const Object& original, const Metadata& metadata) {
  auto copy = blank_object(original.kind(), metadata);
  copy["spec"] = parse_json(original["spec"].text());
  return copy;
}

Task<> copy_data(Context& ctx, const DomainDataGrant& grant, const Domain& grantee) {
  const Key source{grant.spec.author, grant.spec.domain_data_ID};
  if (const auto present = ctx.get(DomainData::kind, {target_namespace(grantee), source.name})) {
    if (!is_copy_of(*present, source))
      ctx.log(log::Level::warn, "the data is not copied, since the grantee has another of its name",
              {{"data", present->key().str()}});
    co_return;
  }
  const auto data = ctx.get(DomainData::kind, source);
  if (!data) wait_because(fmt::format("there is no DomainData {}", source.str()));
  if (!is_original(*data)) wait_because(fmt::format("DomainData {} has another author", source.str()));
  auto metadata = copy_metadata(decode<Metadata>(data->metadata()), grant.spec, grantee);
  metadata.labels[label::data_vendor] = granted;
  metadata.labels[made_for_label] = grant.metadata.name;
  auto copy = copy_with(*data, metadata);
  copy["spec"]["vendor"] = granted;
  co_await ctx.create(copy);
}

/// Deletes the copy of the data, unless another of the author's grants there names it. Needs lock_data().
Task<> release_data(Context& ctx, const Key& key) {
  const auto& [author, grant_name] = ctx.key();
  const auto needs_it = [&](const Object& grant) {
    return grant.name() != grant_name && !grant.terminating() &&
           is_copy_of(grant, {author, std::string(grant.name())}) &&
           grant["spec"]["domainDataID"].is(key.name);
  };
  if (std::ranges::any_of(labelled(ctx, DomainDataGrant::kind, key.ns, label::data_id, key.name), needs_it))
    co_return;
  const auto data = ctx.get(DomainData::kind, key);
  if (data && is_copy_of(*data, {author, key.name}))
    co_await ctx.remove(*data, {.reason = "no grant gives it any more"});
}

/// Whether the original gives that data in that namespace. While the grantee's Domain is missing, any may be
/// its.
bool gives(Context& ctx, const DomainDataGrant* original, const Key& data) {
  if (original == nullptr || original->spec.domain_data_ID != data.name) return false;
  const auto grantee = ctx.get<Domain>(original->spec.grant_domain);
  return !grantee || target_namespace(*grantee) == data.ns;
}

std::vector<Object> data_made_for_grant(Context& ctx) {
  auto made = labelled(ctx, DomainData::kind, "", made_for_label, ctx.key().name);
  std::erase_if(made, [&](const Object& data) { return !data["spec"]["author"].is(ctx.key().ns); });
  return made;
}

}  // namespace

std::vector<Object> made_for_grant(Context& ctx) {
  auto made = find_copies(ctx, DomainDataGrant::kind);
  std::ranges::move(data_made_for_grant(ctx), std::back_inserter(made));
  return made;
}

Task<> withdraw_copies(Context& ctx, const DomainDataGrant* original, std::string reason) {
  for (const auto& copy : find_copies(ctx, DomainDataGrant::kind)) {
    const Key data{std::string(copy.ns()), copy["spec"]["domainDataID"].string()};
    if (gives(ctx, original, data) && copy["spec"]["grantDomain"].is(original->spec.grant_domain)) continue;
    const auto turn = co_await lock_data(ctx, data);
    co_await release_data(ctx, data);  // First: after a crash, the grant's copy is what leads back here.
    co_await ctx.remove(copy, {.reason = reason});
  }
  for (const auto& data : data_made_for_grant(ctx)) {
    if (gives(ctx, original, data.key())) continue;
    const auto turn = co_await lock_data(ctx, data.key());
    co_await release_data(ctx, data.key());
  }
}

Task<> share(Context& ctx, const DomainDataGrant& original, bool is_valid, const Options& options) {
  const auto& spec = original.spec;
  if (!is_label_value(original.metadata.name) || !is_label_value(spec.domain_data_ID))
    wait_because("a grant or DomainData whose name is over 63 characters cannot be shared");
  const auto grantee = member_named(ctx, spec.grant_domain, options);
  if (!grantee) wait_because(grantee.error().what());
  const Key key{target_namespace(*grantee), original.metadata.name};
  if (key.ns == spec.author) co_return;  // The author is the grantee's master, and has the originals.
  if (is_foreign(ctx, key.ns, options.domain_id)) wait_because(not_a_domains(key.ns));

  const auto stored = ctx.get(DomainDataGrant::kind, key);
  if (!stored) {
    if (!is_valid) co_return;
    const auto turn = co_await lock_data(ctx, {key.ns, spec.domain_data_ID});
    co_await copy_data(ctx, original, *grantee);
    auto metadata = copy_metadata(original.metadata, spec, *grantee);
    metadata.labels[label::data_id] = spec.domain_data_ID;
    co_await ctx.create(copy_with(original.metadata.origin, metadata));
    co_return;
  }
  if (!is_copy_of(*stored, ctx.key()))
    wait_because(fmt::format("DomainDataGrant {} is not this author's copy", key.str()));
  if (stored->terminating()) co_return;
  if (decode<GrantSpec>((*stored)["spec"]) == spec && stored->label(label::data_id) == spec.domain_data_ID)
    co_return;
  auto edited = stored->tree();
  edited["metadata"]["labels"][label::data_id] = spec.domain_data_ID;
  edited["spec"] = parse_json(original.metadata.origin["spec"].text());
  co_await ctx.update(*stored, edited);
}

std::vector<Key> grant_behind(const Object& data) {
  const auto grant = data.label(made_for_label);
  auto keys = grant ? original_of(data) : std::vector<Key>();
  for (auto& key : keys) key.name = grant.value_or("");
  return keys;
}

}  // namespace troupe::kuscia
