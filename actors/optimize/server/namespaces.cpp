#include <algorithm>

#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/server/namespace_template.hpp>
#include <troupe/actors/optimize/server/namespaces.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::optimize {
namespace {

/// Only the core's label says so: anyone may give an experiment the name that the others hold.
bool was_made_for(Context& ctx, const Object& space, const Experiment& experiment) {
  return space.label(labels::made_for) == home_of(ctx, experiment.metadata.ns) &&
         space.label(labels::role) == roles::setup &&
         space.label(labels::experiment) == experiment.metadata.name;
}

std::vector<Object> candidate_namespaces(Context& ctx, const Experiment& experiment,
                                         const Placement& placement, const std::string& spare) {
  auto candidates = placement.namespaces;
  if (spare.empty() || !placement.follows_template) return candidates;
  if (auto made = ctx.get(kinds::namespace_, spare); made && was_made_for(ctx, *made, experiment))
    candidates.push_back(std::move(*made));
  return candidates;
}

bool can_make_namespace(Context& ctx, const Experiment& experiment, const Options& options) {
  const auto& name = experiment.spec.namespace_template->metadata.name;
  return options.watches(name) && (name.empty() || !ctx.get(kinds::namespace_, name));
}

Json in_namespace(const Kind& kind, const std::string& name, const std::string& ns,
                  Json fields = Json::object()) {
  fields.update(blank_object(kind, {.name = name, .ns = ns}));
  return fields;
}

std::vector<Json> furniture(const TrialSpec& spec, const std::string& ns) {
  const auto account = spec.setup_service_account_name.empty() ? "default" : spec.setup_service_account_name;
  const auto binding = [&](const char* name, const char* role_kind, const std::string& role) {
    const Json subject{{"kind", "ServiceAccount"}, {"name", account}, {"namespace", ns}};
    return in_namespace(
        kinds::role_binding, name, ns,
        {{"subjects", Json::array({subject})},
         {"roleRef", {{"apiGroup", "rbac.authorization.k8s.io"}, {"kind", role_kind}, {"name", role}}}});
  };
  std::vector<Json> objects;
  if (account != "default") objects.push_back(in_namespace(kinds::service_account, account, ns));
  if (!spec.setup_default_rules.empty()) {
    objects.push_back(
        in_namespace(kinds::role, "optimize-setup-role", ns, {{"rules", spec.setup_default_rules}}));
    objects.push_back(binding("optimize-setup-rolebinding", "Role", "optimize-setup-role"));
  }
  if (!spec.setup_default_cluster_role.empty())
    objects.push_back(
        binding("optimize-setup-cluster-rolebinding", "ClusterRole", spec.setup_default_cluster_role));
  return objects;
}

}  // namespace

std::optional<Vacancy> find_vacancy(Context& ctx, const Experiment& experiment,
                                    const std::vector<Trial>& trials, const Placement& placement,
                                    const Options& options, const std::string& spare) {
  const auto& fixed_name = experiment.spec.trial_template.metadata.name;
  for (const auto& candidate : candidate_namespaces(ctx, experiment, placement, spare)) {
    const auto is_here = [&](const Trial& trial) { return trial.metadata.ns == candidate.name(); };
    const auto occupies = [&](const Trial& trial) {
      return is_here(trial) && (is_active(trial) || trial.metadata.name == fixed_name);
    };
    if (candidate.terminating() || !options.watches(candidate.name()) ||
        std::ranges::any_of(trials, occupies))
      continue;
    const bool made_here = placement.follows_template && was_made_for(ctx, candidate, experiment);
    return Vacancy{std::string(candidate.name()), made_here && std::ranges::none_of(trials, is_here)};
  }
  if (!placement.follows_template || !can_make_namespace(ctx, experiment, options)) return std::nullopt;
  return Vacancy{.needs_furnishing = true};
}

Task<std::string> create_namespace(Context& ctx, const Experiment& experiment) {
  const auto body = namespace_from_template(ctx, experiment);
  co_return std::string((co_await ctx.create(body)).name());
}

Task<> furnish_namespace(Context& ctx, const TrialSpec& spec, std::string ns) {
  for (const auto& object : furniture(spec, ns)) {
    const auto created = co_await attempt(ctx.create(object));
    if (created || created.error().already_exists()) continue;
    const auto code = created.error().status().code;
    if (code != 401 && code != 403) throw Error(created.error());
    ctx.log(log::Level::warn, "a trial's namespace goes without something that its setup tasks may need",
            {{"error", created.error().what()}});
  }
}

}  // namespace troupe::optimize
