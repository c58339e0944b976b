#include <fmt/format.h>

#include <troupe/actors/modelmesh/config.hpp>
#include <troupe/actors/modelmesh/host/startup.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/lookup.hpp>
#include <troupe/k8s/client/access_review.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::modelmesh {
namespace {

constexpr auto lock_name = "modelmesh-controller-leader-for-life-lock";
constexpr Duration poll = 2s;

std::string variable(const StringMap& environment, std::string_view name, std::string_view otherwise = "") {
  const auto value = value_of(environment, name);
  return value.empty() ? std::string(otherwise) : value;
}

/// A Deployment's pod is called DEPLOYMENT-TEMPLATE-RANDOM.
std::string deployment_of(std::string_view pod) {
  for (int part = 0; part < 2; ++part) {
    const auto dash = pod.rfind('-');
    if (dash == std::string_view::npos || dash == 0) return controller_name;
    pod = pod.substr(0, dash);
  }
  return std::string(pod);
}

/// Waits, unready, for an answer that proves something: a refusal says nothing about what is there.
Task<Result<std::optional<Object>>> ask(Client& client, Kind kind, Key key) {
  for (std::string last_problem;; co_await sleep_for(poll)) {
    auto found = co_await attempt(client.get(kind, key));
    if (found || found.error().kind() == ErrorKind::unserved) co_return found;
    if (std::exchange(last_problem, found.error().what()) != found.error().what())
      log::warn("cannot read what is needed to start; retrying",
                {{"kind", kind.name}, {"error", last_problem}});
  }
}

Task<std::optional<Object>> read_config_map(Client& client, Key key) {
  const auto found = co_await ask(client, kinds::config_map, std::move(key));
  if (!found) throw Error(found.error());
  co_return *found;
}

/// A server with no authoriser to ask refuses nothing.
Task<bool> may_list_cluster_runtimes(Client& client) {
  const auto allowed = co_await attempt(
      may(client, {"list", std::string(cluster_runtime_kind.group()), "clusterservingruntimes"}));
  co_return allowed ? *allowed : allowed.error().kind() == ErrorKind::unserved;
}

/// In namespace scope a Role cannot grant them, so a refusal is an obstacle only if pods of one run there.
Task<bool> needs_cluster_runtimes(Client& client, std::string ns) {
  for (;; co_await sleep_for(poll)) {
    const auto probe = co_await attempt(client.get(cluster_runtime_kind, {.name = "any"}));
    if (probe) co_return true;
    auto problem = probe.error();
    // Their CRD may yet come.
    if (problem.kind() == ErrorKind::unserved && co_await may_list_cluster_runtimes(client)) co_return true;
    if (problem.kind() == ErrorKind::unserved || problem.status().code == 403) {
      const auto deployments = co_await attempt(
          client.list({.kind = kinds::deployment, .ns = ns, .label_selector = service_label}));
      if (deployments) co_return std::ranges::any_of(*deployments, is_of_cluster_runtime);
      problem = deployments.error();
    }
    log::warn("cannot read what is needed to start; retrying", {{"error", problem.what()}});
  }
}

/// An evicted pod keeps its lock until someone deletes it.
Task<> clear_if_evicted(Client& client, Key holder) {
  const auto pod = co_await client.get(kinds::pod, holder);
  if (!pod || pod->terminating()) co_return;
  if ((*pod)["status"]["phase"].is("Failed") && (*pod)["status"]["reason"].is("Evicted"))
    co_await client.write({Verb::remove, kinds::pod, holder, delete_options(pod->uid())});
}

Task<bool> try_to_lead(Client& client, const Object& pod) {
  const Key key{std::string(pod.ns()), lock_name};
  const auto lock = co_await client.get(kinds::config_map, key);
  if (!lock) {
    auto wanted = owned_object(kinds::config_map, key, {}, pod);
    wanted["metadata"]["ownerReferences"][0].erase("blockOwnerDeletion");
    co_await client.write({Verb::create, kinds::config_map, key, to_text(wanted)});
    co_return true;
  }
  for (const auto owner : lock->metadata()["ownerReferences"].elements()) {
    if (owner["uid"].is(pod.uid())) co_return true;
    if (owner["kind"].is("Pod")) co_await clear_if_evicted(client, {key.ns, owner["name"].string()});
  }
  co_return false;
}

}  // namespace

Options options_from(const StringMap& environment, std::string_view pod_namespace) {
  Options options;
  if (!trim(pod_namespace).empty()) options.ns = trim(pod_namespace);
  options.ns = variable(environment, "NAMESPACE", options.ns);
  if (!is_dns_label(options.ns)) throw Error(ErrorKind::usage, "NAMESPACE: not the name of a namespace");
  options.deployment =
      variable(environment, "CONTROLLER_DEPLOYMENT", deployment_of(variable(environment, "POD_NAME")));
  options.cluster_scope = variable(environment, "NAMESPACE_SCOPE") != "true";
  options.etcd_secret = variable(environment, "ETCD_SECRET_NAME", default_etcd_secret);
  options.inference_services = variable(environment, "ENABLE_ISVC_WATCH") != "false";
  options.cluster_runtimes =
      variable(environment, "ENABLE_CSR_WATCH", options.cluster_scope ? "" : "false") != "false";
  options.watch_secrets = variable(environment, "ENABLE_SECRET_WATCH") != "false";
  options.service_monitors = variable(environment, "ENABLE_SERVICE_MONITOR_WATCH") != "false";
  return options;
}

Task<> check_start(Client& client, Options options) {
  const auto config_map = co_await read_config_map(client, {options.ns, user_config_name});
  try {
    load_config(options, user_config_text(config_map));
  } catch (const Error& error) {
    throw error.during("the configuration is bad");
  }
  if (!options.cluster_scope) co_return;
  const auto home = co_await attempt(client.get(kinds::namespace_, {.name = options.ns}));
  if (!home && home.error().status().code == 403)
    log::error("cluster scope waits for the right to read Namespaces; or set NAMESPACE_SCOPE=true");
}

Task<Options> fit_to_cluster(Client& client, Options options, StringMap environment) {
  for (const auto& [kind, name] : {std::pair(inference_service_kind, "ENABLE_ISVC_WATCH"),
                                   std::pair(cluster_runtime_kind, "ENABLE_CSR_WATCH")}) {
    if (variable(environment, name) != "true") continue;
    if (const auto found = co_await ask(client, kind, {options.ns, "any"}); !found)
      throw found.error().during(fmt::format("{} is true, but {} cannot be read", name, kind.name));
  }
  if (!options.cluster_scope && variable(environment, "ENABLE_CSR_WATCH") != "false" &&
      !options.cluster_runtimes)
    options.cluster_runtimes = co_await needs_cluster_runtimes(client, options.ns);
  if (options.defaults) co_return options;
  // No pod can mount it from another namespace.
  if (const auto map = co_await read_config_map(client, {options.ns, defaults_name}))
    options.defaults = (*map)["data"]["config-defaults.yaml"].string();
  co_return options;
}

Task<> lead_for_life(Client& client, Key pod) {
  if (pod.name.empty()) throw Error("--leader-elect-type=life needs POD_NAME");
  const auto found = co_await ask(client, kinds::pod, pod);
  if (!found) throw Error(found.error());
  const auto& own = *found;
  if (!own) throw Error(fmt::format("there is no Pod {}, which POD_NAME names", pod.str()));
  log::info("waiting for the lock", {{"configmap", lock_name}});
  for (;;) {
    const auto leads = co_await attempt(try_to_lead(client, *own));
    if (leads.value_or(false)) co_return;
    if (!leads && !leads.error().already_exists())
      log::warn("cannot take the lock; retrying", {{"error", leads.error().what()}});
    co_await sleep_for(poll);
  }
}

}  // namespace troupe::modelmesh
