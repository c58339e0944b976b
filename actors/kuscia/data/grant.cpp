// The controllers of grants. A key may be an original's, a copy's, or that of an original that has gone.
#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/data/controllers.hpp>
#include <troupe/actors/kuscia/data/sharing.hpp>
#include <troupe/actors/kuscia/data/verdict.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

bool names_two_domains(const GrantSpec& spec) {
  return !spec.author.empty() && !spec.grant_domain.empty() && spec.author != spec.grant_domain;
}

Task<> add_labels(Context& ctx, DomainDataGrant& grant) {
  auto& metadata = grant.metadata;
  const auto before = metadata.labels.size() + metadata.annotations.size();
  metadata.labels.try_emplace(label::protocol_type, "kuscia");
  if (is_label_value(grant.spec.domain_data_ID))
    metadata.labels.try_emplace(label::data_id, grant.spec.domain_data_ID);
  metadata.annotations.try_emplace(annotation::initiator, grant.spec.author);
  if (metadata.labels.size() + metadata.annotations.size() != before) grant = co_await ctx.update(grant);
}

std::optional<DomainKey> signer_of(Context& ctx, const GrantSpec& spec) {
  const auto author = spec.signature.empty() ? std::nullopt : ctx.get<Domain>(spec.author);
  if (!author) return std::nullopt;
  auto key = key_of(ctx, *author);
  if (key) return *std::move(key);
  ctx.log(log::Level::warn, "the signature cannot be checked",
          {{"domain", spec.author}, {"cause", key.error().what()}});
  return std::nullopt;
}

Task<> update_copies(Context& ctx, const DomainDataGrant* grant) {
  const bool is_here = grant != nullptr && grant->spec.author == grant->metadata.ns;
  if (is_here) note_presence(ctx, grant->metadata.origin);
  if (!is_here && !original_was_here(ctx)) co_return;
  const auto* original = is_here && names_two_domains(grant->spec) ? grant : nullptr;
  co_await withdraw_copies(ctx, original);
  if (original != nullptr) co_await share(ctx, *original);
}

Task<Outcome> write_verdict(Context& ctx, const DomainDataGrant& grant) {
  Deadlines deadlines(ctx.now());
  co_await ctx.set_status(grant, judge(grant, signer_of(ctx, grant.spec), deadlines));
  co_return deadlines.outcome();
}

Task<Outcome> follow_grant(Context& ctx, const Key& key, Duration grace) {
  auto grant = ctx.get<DomainDataGrant>(key);
  if (!grant && original_was_here(ctx)) {
    const auto left = made_for_grant(ctx);
    if (left.empty()) co_return forget();
    if (const auto wait = co_await doubt_deletion(ctx, DomainDataGrant::kind, key, left, grace))
      co_return *wait;
  }
  const bool counts = grant && names_two_domains(grant->spec);
  if (counts) co_await add_labels(ctx, *grant);
  co_await update_copies(ctx, grant ? &*grant : nullptr);
  if (counts && !grant->status) co_await write_verdict(ctx, *grant);
  // Mirrored copies wait here, in case their author turns out to be local.
  co_return grant || !find_copies(ctx, DomainDataGrant::kind).empty() ? done() : forget();
}

/// A grant has no status until it has been shared. From then on, no trouble with its copies delays a verdict.
Task<Outcome> judge_again(Context& ctx, const DomainDataGrant& grant) {
  if (!grant.status || !names_two_domains(grant.spec)) co_return done();
  co_return co_await write_verdict(ctx, grant);
}

}  // namespace

void add_grant_controller(Family& family, const Options& options) {
  auto& controller = family.key_controller(
      "domaindatagrant_controller", DomainDataGrant::kind,
      [grace = options.orphan_grace](Context& ctx, const Key& key) { return follow_grant(ctx, key, grace); });
  declare_absence(controller);
  controller.resync(data_resync_period)
      .keys_from(DomainDataGrant::kind, original_of)
      .writes(DomainDataGrant::kind, Writes::create | Writes::update | Writes::remove)
      .keys_from(DomainData::kind, grant_behind)
      .writes(DomainData::kind, Writes::create | Writes::remove)
      .reads(Domain::kind, views::domain_specs);
  family.controller<DomainDataGrant>("domaindatagrant-status-controller", judge_again)
      .reads(Domain::kind, views::domain_specs);
}

}  // namespace troupe::kuscia
