#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/efa/children.hpp>
#include <troupe/actors/efa/install.hpp>
#include <troupe/actors/efa/manifests.hpp>

namespace troupe::efa {
namespace {

Task<> record(Context& ctx, const Driver& driver, const std::string& applied_spec) {
  co_await ctx.patch(driver.object,
                     {{"metadata", {{"annotations", {{applied_spec_annotation, applied_spec}}}}}});
}

void require_apis(Context& ctx, const Profile& profile) {
  if (!ctx.serves(module_kind)) {
    throw Error(fmt::format("the cluster does not serve Module ({}): install Kernel Module Management",
                            module_kind.api_version));
  }
  if (profile.scans_nodes && !ctx.serves(openshift_rule_kind) && !ctx.serves(community_rule_kind)) {
    throw Error(
        fmt::format("the cluster does not serve NodeFeatureRule ({} or {}): install Node Feature Discovery",
                    openshift_rule_kind.api_version, community_rule_kind.api_version));
  }
}

Survey survey_nodes(Context& ctx, const Driver& driver) {
  Survey survey(driver.profile, driver.spec.node_selector);
  ctx.for_each(kinds::node, [&](const Object& node) { survey.add(node); });
  for (const auto& [version, node] : survey.unusable_versions()) {
    warn_once(ctx, version, "nodes are left out, since a version in their labels is not a number",
              {{"version", version}, {"node", node}});
  }
  return survey;
}

/// The steps of one pass. Those that give a bool give false for Progress::awaits_child.
class Installer {
 public:
  Installer(Context& ctx, const Driver& driver, const Changes& changes)
      : ctx_(ctx), driver_(driver), changes_(changes), survey_(survey_nodes(ctx, driver)) {}

  Task<Progress> run() {
    using enum Progress;
    if (driver_.profile.scans_nodes && !co_await ensure_rule()) co_return awaits_child;
    if (const auto& node = survey_.unscanned_node(); !node.empty()) {
      ctx_.log(log::Level::debug, "waiting for Node Feature Discovery", {{"node", node}});
      co_await update_dockerfiles();
      co_return co_await ensure_dockerfiles() ? awaits_nodes : awaits_child;
    }
    co_return co_await ensure_builds() && co_await ensure_device_plugin() ? ready : awaits_child;
  }

 private:
  // Never in both groups: OpenShift copies a rule from its own into the community's.
  Task<bool> ensure_rule() {
    for (const auto& kind : {openshift_rule_kind, community_rule_kind}) {
      if (!children_.all(kind).empty()) co_return co_await children_.ensure(make_rule(driver_, kind));
    }
    if (ctx_.serves(openshift_rule_kind))
      co_return co_await children_.ensure(make_rule(driver_, openshift_rule_kind));
    // The choice lasts, so it rests on the server's word rather than on a cache that may be yet to fill.
    if (!co_await ctx_.being_uninstalled(openshift_rule_kind)) co_return false;
    co_return co_await children_.ensure(make_rule(driver_, community_rule_kind));
  }

  Task<bool> ensure_dockerfiles() {
    for (const auto& [gpu_driver, kernels] : survey_.builds()) {
      if (!co_await children_.ensure(make_dockerfile(driver_, gpu_driver))) co_return false;
    }
    co_return true;
  }

  Task<bool> ensure_builds() {
    if (changes_.kmm_namespace) {
      // First, so that a namespace that does not exist stops the move before any driver is unloaded.
      if (!co_await ensure_dockerfiles()) co_return false;
      const auto is_at_home = [this](const Object& child) {
        return child.ns() == driver_.spec.kmm_namespace;
      };
      co_await children_.remove(module_kind, "kmmNamespace has changed", is_at_home);
      co_await children_.remove(kinds::config_map, "kmmNamespace has changed", is_at_home);
    }
    co_await update_dockerfiles();  // Before the Modules, since a new tag starts a build.
    co_await update_modules();
    for (const auto& [gpu_driver, kernels] : survey_.builds()) {
      if (!co_await children_.ensure(make_dockerfile(driver_, gpu_driver))) co_return false;
      if (!kernels.empty() && !co_await ensure_module(gpu_driver, kernels)) co_return false;
    }
    co_return true;
  }

  Task<> update_dockerfiles() {
    if (!changes_.version) co_return;
    co_await edit_each(kinds::config_map, [this](Json& config_map, std::string_view gpu_driver) {
      update_dockerfile(config_map, driver_, gpu_driver);
    });
  }

  Task<> update_modules() {
    if (!changes_.version && !changes_.node_selector) co_return;
    co_await edit_each(module_kind, [this](Json& module, std::string_view gpu_driver) {
      update_module(module, driver_, gpu_driver, changes_);
    });
  }

  // Also those for GPU drivers that no node has now.
  Task<> edit_each(const Kind& kind, std::function<void(Json&, std::string_view gpu_driver)> change) {
    // Elsewhere, any editor could have made one that looks like ours, and whose edit fails for ever.
    std::set<std::string, std::less<>> with_builds{driver_.spec.kmm_namespace};
    for (const auto& module : children_.all(module_kind)) with_builds.emplace(module.ns());
    for (const auto& child : children_.all(kind)) {
      if (!with_builds.contains(child.ns())) continue;
      const auto gpu_driver = driver_.gpu_driver_in(child.name());
      if (gpu_driver) co_await children_.edit(child, [&](Json& tree) { change(tree, *gpu_driver); });
    }
  }

  Task<bool> ensure_module(const std::string& gpu_driver, const Kernels& kernels) {
    const auto add_missing = [&](Json& module) { return add_mappings(module, driver_, gpu_driver, kernels); };
    bool exists = false;
    for (const auto& key : driver_.module(gpu_driver)) {
      const auto module = children_.find(module_kind, key);
      if (!module) continue;
      if (module->terminating()) co_return false;
      exists = true;
      if (auto cached = module->tree(); add_missing(cached)) co_await children_.edit(*module, add_missing);
    }
    co_return exists || co_await children_.ensure(make_module(driver_, gpu_driver, kernels));
  }

  bool wants_scc() {
    if (driver_.spec.open_shift == false) return false;
    if (ctx_.serves(scc_kind)) return true;
    warn_once(ctx_, scc_kind.name,
              "openShift is true, but the cluster has no SecurityContextConstraints: none are made", {});
    return false;
  }

  // The old SCC goes last, so that the plugin's pods are allowed throughout.
  Task<bool> ensure_device_plugin() {
    const bool with_scc = wants_scc();
    if (with_scc && !co_await children_.ensure(make_scc(driver_))) co_return false;
    if (!co_await children_.ensure(make_device_plugin(driver_))) co_return false;
    if (changes_.image || changes_.image_pull_secrets || changes_.node_selector || changes_.service_account) {
      if (const auto plugin = children_.find(kinds::daemon_set, driver_.device_plugin())) {
        co_await children_.edit(*plugin,
                                [this](Json& tree) { update_device_plugin(tree, driver_, changes_); });
      }
    }
    if (changes_.service_account || changes_.open_shift) {
      co_await children_.remove(
          scc_kind, "the device plugin has another account, or openShift is false",
          [&](const Object& scc) { return with_scc && scc.name() == driver_.scc().name; });
    }
    co_return true;
  }

  Context& ctx_;
  const Driver& driver_;
  const Changes& changes_;
  Survey survey_;
  Children children_{ctx_, driver_};
};

}  // namespace

Task<Progress> install(Context& ctx, const Driver& driver) {
  // Before any check, so that the edit which mends a bad spec counts as an edit.
  const auto changes = pending_changes(driver);
  co_await record(ctx, driver, changes.record_meanwhile);
  driver.validate();
  require_apis(ctx, driver.profile);

  Installer installer(ctx, driver, changes);
  const auto progress = co_await installer.run();
  if (progress == Progress::ready) co_await record(ctx, driver, changes.record_afterwards);
  co_return progress;
}

Task<> uninstall(Context& ctx, const Driver& driver) {
  Children children(ctx, driver);
  for (const auto& kind : driver.profile.child_kinds())
    co_await children.remove(kind, "its driver was deleted");
}

Task<> leave_installed(Context& ctx, const Driver& driver) {
  Children children(ctx, driver);
  for (const auto& kind : driver.profile.child_kinds()) co_await children.orphan(kind);
  const auto note = fmt::format(
      "its CRD is being deleted, so its children stay: make it again, or delete those labelled {}={}",
      owner_label, driver.name);
  ctx.log(log::Level::warn, note);
  ctx.event(driver.object, EventType::warning, "Kept", note);
}

}  // namespace troupe::efa
