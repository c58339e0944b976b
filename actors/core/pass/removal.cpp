// The deletes of ClusterView.
#include <fmt/format.h>

#include <troupe/actors/core/pass/copy_removal.hpp>
#include <troupe/actors/core/pass/permission.hpp>

namespace troupe {
namespace {

constexpr Duration uninstall_poll = 10s;

// The objects of a CRD that is being deleted go one by one, and a reconciler cannot tell that from a user's
// doing. Once it is gone, a required kind can no longer be read.
Task<std::optional<Kind>> kind_being_uninstalled(const detail::Pass& pass, const detail::Site& site) {
  const auto& workplace = pass.workplace();
  for (const auto& [access, cache] : site.bindings) {
    if (!cache || access->view.optional || !detail::may_be_custom(access->kind)) continue;
    const auto seen = cache->deletions();
    const auto vetted = [&] -> auto& { return workplace.vetted_deletions[cache.get()]; };
    if (const std::scoped_lock lock(workplace.shared_mutex); vetted() == seen) continue;
    if (co_await site.cluster->client()->discovery().is_going(access->kind)) co_return access->kind;
    const std::scoped_lock lock(workplace.shared_mutex);
    vetted() = std::max(vetted(), seen);
  }
  co_return std::nullopt;
}

}  // namespace

Task<> ClusterView::remove(Object target, Removal options) {
  const auto kind = target.kind();
  detail::require_write(pass_, site_, kind, Writes::remove);
  const detail::PassWriter writer(pass_, site_);
  writer.subscribe(kind, target.key());
  target = latest(target);
  if (target.terminating()) co_return;

  // A clean-up must run, or the CRD could never go.
  const auto going =
      pass_.object().terminating() ? std::nullopt : co_await kind_being_uninstalled(pass_, site_);
  if (going) {
    co_return pass_.put_off(uninstall_poll,
                            Error(fmt::format("{} {} is not deleted while the CRD of {} is being deleted",
                                              kind.name, target.key().str(), going->name)));
  }
  detail::CopyRemoval of_copy(pass_, site_, target, options);
  if (!co_await of_copy.may_go()) co_return;
  target = latest(target);
  auto body =
      delete_options(target.uid(), options.propagation, options.guarded ? target.resource_version() : "");
  auto motive = of_copy.motive();
  if (const Object& cause = options.cause)
    motive.subject = {cause.kind(), cause.key(), std::string(cause.uid())};
  co_await writer.send({Verb::remove, kind, target.key(), std::move(body)}, target, std::move(motive));
  of_copy.carried_out();
}

Task<> ClusterView::remove(Kind kind, Name name, Removal options) {
  detail::require_write(pass_, site_, kind, Writes::remove);
  const auto current = co_await current_for_write(kind, name);
  if (!current) co_return;
  const auto* binding = site_.find(kind);
  const bool must_control = binding != nullptr && binding->access->owns;
  if (must_control && !current->controller()["uid"].is(pass_.object().uid())) co_return;
  co_await remove(*current, std::move(options));
}

}  // namespace troupe
