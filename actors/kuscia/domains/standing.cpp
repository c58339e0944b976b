#include <fmt/format.h>

#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {

void declare_standing(Controller& controller) {
  declare_absence(controller);
  controller.reads(Domain::kind, views::domain_specs);
}

Result<Domain> member_named(Context& ctx, const std::string& name, const Options& options) {
  auto domain = ctx.get<Domain>(name);
  if (!domain) return std::unexpected(Error(fmt::format("there is no Domain {:?}", name)));
  if (is_foreign(ctx, name, options.domain_id)) return std::unexpected(Error(not_a_domains(name)));
  return *std::move(domain);
}

Task<bool> is_revoked(Context& ctx, std::string name, std::vector<Object> given, const Options& options,
                      Deadlines& deadlines) {
  if (!is_dns_label(name)) co_return false;
  const auto domain = ctx.get(Domain::kind, name);
  if (domain) note_presence(ctx, *domain);
  if (given.empty()) co_return false;
  if (domain) co_return is_foreign(ctx, name, options.domain_id);
  const Key key{.name = name};
  const auto wait = co_await doubt_deletion(ctx, Domain::kind, key, std::move(given), options.orphan_grace);
  if (wait) deadlines.heed(*wait);
  co_return !wait;
}

Task<bool> was_deleted(Context& ctx, std::string name, Object user, const Options& options,
                       Deadlines& deadlines, bool was_member) {
  if (!is_dns_label(name)) co_return false;
  std::vector<Object> given;
  if (!ctx.get(Domain::kind, name)) {
    const auto space = ctx.get(kinds::namespace_, name);
    if (was_member || was_present(ctx, Domain::kind, {.name = name}) ||
        (space && space->label(label::domain_deleted)))
      given.push_back(std::move(user));
  }
  co_return co_await is_revoked(ctx, name, given, options, deadlines);
}

}  // namespace troupe::kuscia
