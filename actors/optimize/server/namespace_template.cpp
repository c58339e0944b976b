#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/reach/tenancy.hpp>
#include <troupe/actors/optimize/server/namespace_template.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::optimize {
namespace {

constexpr std::string_view pod_security_prefix = "pod-security.kubernetes.io/";

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Words words) { return std::ranges::count(words, word) > 0; }

StringMap labels_of_home(Context& ctx, const Experiment& experiment) {
  const auto home = ctx.get(kinds::namespace_, experiment.metadata.ns);
  // Without them, a new namespace could be laxer than this one.
  if (!home) throw Error("the namespace " + experiment.metadata.ns + " has not been seen yet");
  return decode<StringMap>(home->metadata()["labels"]);
}

/// By convention a key with a prefix is some system's, unless it is one of Kubernetes' recommended labels.
/// Meshes and webhooks also read a few that have none.
bool is_a_switch(std::string_view key, std::string_view value) {
  if (key.contains('/')) return !key.starts_with("stormforge.io/") && !key.starts_with("app.kubernetes.io/");
  const auto mentions = [name = to_lower(key)](std::string_view word) { return name.contains(word); };
  return std::ranges::any_of(Words{"inject", "enable", "disable", "ignore", "skip", "exempt", "exclude",
                                   "privileged", "admission", "webhook", "runlevel", "control-plane"},
                             mentions) ||
         is_one_of(to_lower(value), {"enabled", "disabled", "ignore", "privileged"});
}

/// Policies select namespaces by labels such as `team: billing`. One that an accepting namespace has gives
/// nothing that a trial there would not get.
bool marks_others(Context& ctx, const std::string& key, const std::string& value,
                  const Experiment& experiment) {
  if (key.starts_with("stormforge.io/")) return false;
  auto bearers = ctx.list(kinds::namespace_, {.ns = ""});
  // Those that the original made from a template have only the role.
  std::erase_if(bearers, [&](const Object& other) {
    return other.label(key) != value || other.label(labels::made_for) ||
           other.label(labels::role) == roles::setup;
  });
  const auto home = home_of(ctx, experiment.metadata.ns);
  return !bearers.empty() && std::ranges::none_of(bearers, [&](const Object& other) {
    return other.name() == home || other.label(labels::accept_prefix + home) == "true";
  });
}

bool is_strictest_pod_security(std::string_view key, std::string_view value) {
  return key.starts_with(pod_security_prefix) && value == "restricted";
}

std::vector<std::string> forbidden_keys(Context& ctx, const Experiment& experiment, const Options& options) {
  const auto& wanted = experiment.spec.namespace_template->metadata;
  const auto home = labels_of_home(ctx, experiment);
  std::vector<std::string> keys;
  for (const auto& [key, value] : wanted.labels) {
    const auto at_home = home.find(key);
    if ((at_home != home.end() && at_home->second == value) || is_strictest_pod_security(key, value))
      continue;
    if (is_a_switch(key, value) || marks_others(ctx, key, value, experiment)) keys.push_back(key);
  }
  for (const auto& [key, value] : wanted.annotations) {
    if (is_a_switch(key, value)) keys.push_back(key);
  }
  std::erase_if(keys,
                [&](const std::string& key) { return std::ranges::count(options.namespace_keys, key) > 0; });
  return keys;
}

/// The API server refuses a Role with rights that the controller lacks, but the controller has some that
/// `edit` has not.
bool is_beyond_edit(JsonView rule) {
  const auto any = [&](const char* field, auto test) {
    return std::ranges::any_of(rule[field].elements(), [&](JsonView entry) { return test(entry.string()); });
  };
  const bool writes =
      any("verbs", [](const auto& verb) { return !is_one_of(verb, {"get", "list", "watch"}); });
  const auto is_withheld = [&](const std::string& resource) {
    if (resource.contains('*') || is_one_of(resource, {"bindings", "csistoragecapacities", "leasecandidates",
                                                       "pods/binding", "podtemplates"}))
      return true;
    return writes &&
           (resource.ends_with("/status") || resource.ends_with("/finalizers") ||
            is_one_of(resource, {"controllerrevisions", "endpoints", "endpointslices", "limitranges",
                                 "namespaces", "namespaces/finalize", "resourcequotas"}));
  };
  return any("resources", is_withheld) ||
         any("apiGroups", [](const auto& group) { return is_one_of(group, {"*", kinds::role.group()}); });
}

}  // namespace

Task<bool> judge_namespace_template(Context& ctx, const Experiment& experiment, const Options& options,
                                    Refusals& refusals) {
  const auto keys = forbidden_keys(ctx, experiment, options);
  bool allowed = keys.empty();
  if (!allowed)
    refusals.add(fmt::format(
        "refused to make a namespace with {}: such a label or annotation may opt it into something, so an "
        "administrator has to add its key to --allow-namespace-keys",
        fmt::join(keys, ", ")));

  const auto& spec = experiment.spec.trial_template.spec;
  for (std::size_t index = 0; index < spec.setup_default_rules.size(); ++index) {
    if (!is_beyond_edit(JsonView(to_text(spec.setup_default_rules[index])))) continue;
    refusals.add(
        fmt::format("refused to grant setupDefaultRules[{}]: it is beyond the edit role, so it belongs in a "
                    "setupDefaultClusterRole that an administrator adds to --allow-targets",
                    index));
    allowed = false;
  }
  const auto& role = spec.setup_default_cluster_role;
  if (!is_one_of(role, {"", "view", "edit"}) &&
      !co_await refusals.judge({kinds::cluster_role, {.name = role}}))
    allowed = false;
  co_return allowed;
}

Json namespace_from_template(Context& ctx, const Experiment& experiment) {
  auto wanted = *experiment.spec.namespace_template;
  auto& metadata = wanted.metadata;
  if (metadata.name.empty() && metadata.generate_name.empty())
    metadata.generate_name = experiment.metadata.name + "-";
  metadata.owner_references.clear();
  for (const auto& [key, value] : labels_of_home(ctx, experiment)) {
    if (key.starts_with(pod_security_prefix)) metadata.labels.try_emplace(key, value);
  }
  metadata.labels[labels::experiment] = experiment.metadata.name;
  metadata.labels[labels::role] = roles::setup;
  auto body = to_tree(wanted);
  body["apiVersion"] = kinds::namespace_.api_version;
  body["kind"] = kinds::namespace_.name;
  return body;
}

}  // namespace troupe::optimize
