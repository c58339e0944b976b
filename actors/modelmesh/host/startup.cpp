#include <fmt/format.h>

#include <troupe/actors/modelmesh/config.hpp>
#include <troupe/actors/modelmesh/host/startup.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/lookup.hpp>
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

/// Waits out a server's bad moment: taking that for a missing kind would scale the kind's runtimes to zero.
Task<Result<std::optional<Object>>> ask(Client& client, Kind kind, Key key) {
  for (;; co_await sleep_for(poll)) {
    auto found = co_await attempt(client.get(kind, key));
    if (found) co_return found;
    const auto& error = found.error();
    const int code = error.status().code;
    if (!error.no_answer() && code != 401 && code != 429 && code < 500) co_return found;
    log::warn("cannot reach the cluster; retrying", {{"error", error.what()}});
  }
}

/// Why the kind cannot be read, if it cannot.
Task<std::optional<Error>> obstacle_to_reading(Client& client, Kind kind, std::string ns) {
  const auto found = co_await ask(client, std::move(kind), {std::move(ns), "any"});
  if (found) co_return std::nullopt;
  if (found.error().kind() != ErrorKind::unserved && found.error().status().code != 403)
    throw Error(found.error());
  co_return found.error();
}

/// `setting` is the variable's value: "true", "false", or anything else for "if it can be read".
Task<bool> is_usable(Client& client, Kind kind, std::string ns, std::string name, std::string setting) {
  if (setting == "false") co_return false;
  const auto obstacle = co_await obstacle_to_reading(client, kind, std::move(ns));
  if (obstacle && setting == "true")
    throw obstacle->during(fmt::format("{} is true, but {} cannot be read", name, kind.name));
  if (obstacle)
    log::info("a kind cannot be read, so it is not watched",
              {{"kind", kind.name}, {"reason", obstacle->what()}});
  co_return !obstacle;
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
  return options;
}

Task<> check_start(Client& client, Options options) {
  const auto config_map = co_await ask(client, kinds::config_map, {options.ns, user_config_name});
  if (!config_map) throw Error(config_map.error());
  try {
    load_config(options, user_config_text(*config_map));
  } catch (const Error& error) {
    throw error.during("the configuration is bad");
  }
  if (!options.cluster_scope) co_return;
  if (const auto obstacle = co_await obstacle_to_reading(client, kinds::namespace_, ""))
    throw obstacle->during("cluster scope needs the right to get Namespaces; or set NAMESPACE_SCOPE=true");
}

Task<Options> fit_to_cluster(Client& client, Options options, StringMap environment) {
  const auto usable = [&](const Kind& kind, const std::string& ns, const std::string& name) {
    return is_usable(client, kind, ns, name, variable(environment, name));
  };
  options.inference_services = co_await usable(inference_service_kind, options.ns, "ENABLE_ISVC_WATCH");
  options.cluster_runtimes = co_await usable(cluster_runtime_kind, "", "ENABLE_CSR_WATCH");
  options.watch_secrets = co_await usable(kinds::secret, options.ns, "ENABLE_SECRET_WATCH");
  options.service_monitors = co_await usable(service_monitor_kind, options.ns, "");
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
