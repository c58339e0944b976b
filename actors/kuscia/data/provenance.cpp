#include <fmt/format.h>

#include <troupe/actors/kuscia/data/copies.hpp>
#include <troupe/actors/kuscia/data/provenance.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>

namespace troupe::kuscia {

Task<std::string> doubt_about(Context& ctx, const DomainDataGrant& grant, const Options& options) {
  const auto& spec = grant.spec;
  const auto& here = grant.metadata.ns;
  const auto author = member_named(ctx, spec.author, options);
  if (!author) co_return fmt::format("The author is no member: {}", author.error().what());
  const auto grantee = member_named(ctx, spec.grant_domain, options);
  if (!grantee) co_return fmt::format("The grantee is no member: {}", grantee.error().what());
  if (here == spec.author) co_return "";
  // A copy that its grantee holds with a finalizer no longer follows its original.
  if (grant.metadata.deletion_timestamp) co_return "The copy has been withdrawn";
  if (backing_of(ctx, grant.metadata.origin)) co_return "";
  if (!author->is_partner() || here != target_namespace(*grantee))
    co_return fmt::format("{} has made no such grant to {}", spec.author, here);

  // Interconn mirrors a partner's grants from its control plane, so they have no original here.
  if (!spec.signature.empty()) co_return "";
  if (co_await ctx.reaches(here, spec.author)) co_return "";
  co_return fmt::format(
      "Nothing shows that the partner {0} made this grant: it needs a signature, or the namespace {0} the "
      "label accept.troupe.internal/{1}=true",
      spec.author, here);
}

}  // namespace troupe::kuscia
