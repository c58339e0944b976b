#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/common/ports.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* pool_lock = "port-pool";

struct SharedPool {
  PortPool pool;
  bool loaded = false;
};

void add_port(Ports& ports, JsonView number) {
  const auto port = number.integer().value_or(0);
  if (port >= PortPool::first && port <= PortPool::last) ports.push_back(static_cast<std::int32_t>(port));
}

PortsByDomain container_ports(const Object& holder, JsonView pod_spec) {
  Ports ports;
  for (const auto container : pod_spec["containers"].elements()) {
    for (const auto port : container["ports"].elements()) add_port(ports, port["containerPort"]);
  }
  return {{std::string(holder.ns()), ports}};
}

PortsByDomain recorded_ports(JsonView parties) {
  PortsByDomain ports;
  for (const auto party : parties.elements()) {
    auto& numbers = ports[party["domainID"].string()];
    for (const auto& [name, number] : party["namedPort"].members()) add_port(numbers, number);
  }
  return ports;
}

PortsByDomain of_pod(const Object& pod) {
  return pod.label(label::controller) == made_by::task ? container_ports(pod, pod["spec"]) : PortsByDomain();
}

PortsByDomain of_deployment(const Object& deployment) {
  return container_ports(deployment, deployment["spec"]["template"]["spec"]);
}

PortsByDomain of_task(const Object& task) {
  const auto status = task["status"];
  return status["completionTime"] ? PortsByDomain() : recorded_ports(status["allocatedPorts"]);
}

PortsByDomain of_kuscia_deployment(const Object& deployment) {
  try {
    const auto saved =
        minify_json(deployment.metadata()["annotations"][annotation::allocated_ports].string());
    return recorded_ports(JsonView(saved));
  } catch (const Error&) {
    return {};  // It has none yet, or its own controller reports that they cannot be read.
  }
}

struct HolderKind {
  Kind kind;
  View view;
  PortsByDomain (*ports)(const Object&);
  bool listens;
};

const std::vector<HolderKind>& holder_kinds() {
  static const View recording{.optional = true, .ns = cross_domain};
  static const std::vector<HolderKind> all{
      {kinds::pod, {}, of_pod, true},
      {kinds::deployment,
       {.selector = label::controller, .projection = {"spec.template.spec.containers"}},
       of_deployment,
       true},
      {{api_version, "KusciaTask"}, recording, of_task, false},
      {{api_version, "KusciaDeployment"}, recording, of_kuscia_deployment, false}};
  return all;
}

/// One controller follows all the kinds, so its keys name theirs: "Pod/NAME".
Key key_of(const Kind& kind, const Object& holder) {
  return {std::string(holder.ns()), kind.name + "/" + std::string(holder.name())};
}

void load(Context& ctx, PortPool& pool) {
  for (const auto& [kind, view, ports, listens] : holder_kinds()) {
    for (const auto& holder : ctx.list(kind, {.ns = view.ns, .subscribe = false}))
      pool.hold(key_of(kind, holder).str(), ports(holder), listens);
  }
}

Task<Outcome> follow_holder(Context& ctx, const Key& key) {
  const auto lock = co_await ctx.lock(pool_lock);
  auto& [pool, loaded] = ctx.shared<SharedPool>();
  if (!loaded) load(ctx, pool);
  loaded = true;
  for (const auto& [kind, view, ports, listens] : holder_kinds()) {
    if (!key.name.starts_with(kind.name + "/")) continue;
    const auto holder = ctx.get(kind, {key.ns, key.name.substr(kind.name.size() + 1)});
    pool.hold(key.str(), holder ? ports(*holder) : PortsByDomain(), listens);
  }
  co_return forget();  // The next change names the key again.
}

}  // namespace

void add_port_controller(Family& family, const Options& /*options*/) {
  auto& controller =
      family.key_controller("portflake-controller", follow_holder).start_with({.name = "load"});
  for (const auto& holder : holder_kinds()) {
    controller.keys_from(
        holder.kind, [kind = holder.kind](const Object& object) { return std::vector{key_of(kind, object)}; },
        holder.view);
  }
}

Task<std::optional<Ports>> allocate_ports(Context& ctx, std::string ns, std::size_t count) {
  const auto lock = co_await ctx.lock(pool_lock);
  auto& [pool, loaded] = ctx.shared<SharedPool>();
  if (!loaded) co_return std::nullopt;
  co_return pool.allocate(ns, count, ctx.now(), [&ctx] { return ctx.random(); });
}

}  // namespace troupe::kuscia
