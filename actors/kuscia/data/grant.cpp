// The controllers of grants. A key may be an original's, a copy's, or that of an original that has gone.
#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/data/controllers.hpp>
#include <troupe/actors/kuscia/data/provenance.hpp>
#include <troupe/actors/kuscia/data/sharing.hpp>
#include <troupe/actors/kuscia/data/verdict.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>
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

/// Why the original gives nothing any more; empty if it still does.
Task<std::string> revocation_of(Context& ctx, const DomainDataGrant& original, const Options& options,
                                Deadlines& deadlines) {
  if (!names_two_domains(original.spec)) co_return "its original names no grantee";
  if (!lapse_of(original, deadlines).empty()) co_return "its original has expired or is used up";
  const auto made = made_for_grant(ctx);
  if (co_await is_revoked(ctx, original.spec.author, made, options, deadlines))
    co_return "its author is no member any more";
  if (co_await is_revoked(ctx, original.spec.grant_domain, made, options, deadlines))
    co_return "its grantee is no member any more";
  // The grantee's master need have no Domain.
  const auto grantee = ctx.get<Domain>(original.spec.grant_domain);
  const bool has_lost_place =
      grantee && !made.empty() && is_foreign(ctx, target_namespace(*grantee), options.domain_id);
  co_return has_lost_place ? "its namespace is not Kuscia's" : "";
}

/// False if its sharing waits for something that it read.
Task<bool> follow_original(Context& ctx, const DomainDataGrant& original, const Options& options,
                           Deadlines& deadlines) {
  note_presence(ctx, original.metadata.origin);
  if (const auto reason = co_await revocation_of(ctx, original, options, deadlines); !reason.empty()) {
    co_await withdraw_copies(ctx, nullptr, reason);
    co_return true;
  }
  co_await withdraw_copies(ctx, &original, "its original names other data or another grantee");
  if (!member_named(ctx, original.spec.author, options)) co_return true;
  const bool is_valid = judge(original, signer_of(ctx, original.spec), deadlines).message.empty();
  const auto shared = co_await attempt(share(ctx, original, is_valid, options));
  if (shared) co_return true;
  // A pass that failed would lose the timer of a revocation.
  if (shared.error().kind() != ErrorKind::terminal) throw Error(shared.error());
  ctx.log(log::Level::warn, "the grant cannot be shared", {{"cause", shared.error().what()}});
  co_return false;
}

void count_grantees_uses(Context& ctx, DomainDataGrant& original) {
  if (original.spec.limit.value_or(GrantLimit()).use_count == 0) return;
  const auto grantee = ctx.get<Domain>(original.spec.grant_domain);
  if (!grantee) return;
  const auto copy = ctx.get<DomainDataGrant>({target_namespace(*grantee), original.metadata.name});
  if (copy && is_copy_of(copy->metadata.origin, original.metadata.key())) take_over_uses(original, *copy);
}

Task<> write_verdict(Context& ctx, DomainDataGrant grant, const Options& options, Deadlines& deadlines) {
  if (is_original(grant.metadata.origin)) count_grantees_uses(ctx, grant);
  auto status = judge(grant, signer_of(ctx, grant.spec), deadlines);
  if (status.message.empty()) status.message = co_await doubt_about(ctx, grant, options);
  if (!status.message.empty()) status.phase = "Unavailable";
  co_await ctx.set_status(grant, status);
}

Task<Outcome> follow_grant(Context& ctx, const Key& key, const Options& options) {
  auto grant = ctx.get<DomainDataGrant>(key);
  const bool was_here = original_was_here(ctx, DomainDataGrant::kind);
  if (!grant && was_here) {
    const auto left = made_for_grant(ctx);
    if (left.empty()) co_return forget();
    if (const auto wait =
            co_await doubt_deletion(ctx, DomainDataGrant::kind, key, left, options.orphan_grace))
      co_return *wait;
  }
  const bool counts = grant && names_two_domains(grant->spec);
  if (counts) co_await add_labels(ctx, *grant);
  Deadlines deadlines(ctx.now());
  if (grant && is_original(grant->metadata.origin)) {
    if (!co_await follow_original(ctx, *grant, options, deadlines)) co_return deadlines.outcome();
  } else if (was_here) {
    co_await withdraw_copies(ctx, nullptr, "its original is gone");
  }
  if (counts && !grant->status) co_await write_verdict(ctx, *grant, options, deadlines);
  // Mirrored copies wait here, in case their author turns out to be local.
  co_return grant || !find_copies(ctx, DomainDataGrant::kind).empty() ? deadlines.outcome() : forget();
}

/// A grant has no status until it has been shared. From then on, no trouble with its copies delays a verdict.
/// One that a finalizer holds is judged too.
Task<Outcome> judge_again(Context& ctx, const Key& key, const Options& options) {
  const auto grant = ctx.get<DomainDataGrant>(key);
  if (!grant) co_return forget();
  if (!grant->status) co_return done();
  Deadlines deadlines(ctx.now());
  co_await write_verdict(ctx, *grant, options, deadlines);
  co_return deadlines.outcome();
}

}  // namespace

void add_grant_controller(Family& family, const Options& options) {
  auto& controller = family.key_controller(
      "domaindatagrant_controller", DomainDataGrant::kind,
      [options](Context& ctx, const Key& key) { return follow_grant(ctx, key, options); });
  declare_standing(controller);
  controller.resync(data_resync_period)
      .keys_from(DomainDataGrant::kind, original_of)
      .writes(DomainDataGrant::kind, Writes::create | Writes::update | Writes::remove)
      .keys_from(DomainData::kind, grant_behind)
      .writes(DomainData::kind, Writes::create | Writes::remove);
  declare_standing(family.key_controller(
      "domaindatagrant-status-controller", DomainDataGrant::kind,
      [options](Context& ctx, const Key& key) { return judge_again(ctx, key, options); }));
}

}  // namespace troupe::kuscia
