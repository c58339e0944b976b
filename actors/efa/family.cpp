#include <troupe/actors/efa/efa.hpp>
#include <troupe/actors/efa/preflight.hpp>
#include <troupe/actors/efa/reconciler.hpp>

namespace troupe::efa {
namespace {

const std::string labels = "metadata.labels";

// A namesake may be anyone's, so every object of these kinds is watched, but little more than its labels is
// kept.
void declare_children(Controller& controller, const Profile& profile) {
  constexpr Writes writes = Writes::create | Writes::patch | Writes::remove | Writes::owners;
  controller.owns(kinds::daemon_set, {.projection = {labels}}, writes)
      .owns(kinds::config_map, {.projection = {labels}}, writes)
      .owns(module_kind,
            {.optional = true, .projection = {labels, "spec.moduleLoader.container.kernelMappings"}}, writes)
      .owns(scc_kind, {.optional = true, .projection = {labels, "allowedCapabilities", "users"}}, writes);
  if (!profile.scans_nodes) return;
  for (const auto& kind : {openshift_rule_kind, community_rule_kind})
    controller.owns(kind, {.optional = true, .projection = {labels}}, writes);
}

void add_controller(Family& family, const Profile& profile, const Options& options) {
  const auto with_driver = [&](Task<Outcome> (*pass)(Context&, Driver)) {
    return [pass, &profile, options](Context& ctx, const Object& object) {
      return pass(ctx, Driver(profile, options, object));
    };
  };
  auto& controller = family.controller(to_lower(profile.kind.name), profile.kind, with_driver(reconcile));
  controller.finalizer(finalizer, with_driver(clean_up), AddFinalizer::on_request)
      .reads(kinds::node, {.projection = {labels}});
  declare_children(controller, profile);
}

}  // namespace

Family make_family(const Options& options) {
  Family family("efa", {.field_manager = "ocp-efa-operator",
                        .lease_name = "404c0370.fms.io",
                        .scheduling = {.back_off = {.base = 1s, .max = 60s}},
                        .crds = crds,
                        .foreign_kinds = {{scc_kind, "securitycontextconstraints", false}}});
  family.options().preflight = [options](Client& hub) { return preflight(hub, options); };
  add_controller(family, efa_profile(), options);
  add_controller(family, gdrdrv_profile(), options);
  return family;
}

}  // namespace troupe::efa
