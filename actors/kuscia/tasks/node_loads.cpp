#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/actors/kuscia/tasks/node_loads.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/status_condition.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* loads_lock = "node-loads";

struct Load {
  Quantity cpu;
  Quantity memory;

  Load& operator+=(const ResourceList& amounts) {
    if (const auto found = amounts.find("cpu"); found != amounts.end()) cpu += found->second;
    if (const auto found = amounts.find("memory"); found != amounts.end()) memory += found->second;
    return *this;
  }
  bool operator==(const Load&) const = default;
};

/// Nothing unless it is on a node and unfinished.
Load load_of(const Object& pod) {
  Load load;
  if (pod["spec"]["nodeName"].empty() || is_finished(pod["status"]["phase"].string())) return load;
  for (const auto container : pod["spec"]["containers"].elements())
    load += decode<ResourceList>(container["resources"]["requests"]);
  return load;
}

/// What each namespace's pods ask of each node. It is kept up to date, so that a check need not add them up.
class NodeLoads {
 public:
  /// An empty `pod` has gone.
  void note(const Key& key, const Object& pod) {
    if (const auto old = pods_.extract(key)) {
      const auto& [node, load] = old.mapped();
      add(node, {-load.cpu, -load.memory});
    }
    const auto load = load_of(pod);
    if (load == Load()) return;
    const Key node{key.ns, pod["spec"]["nodeName"].string()};
    add(node, load);
    pods_[key] = {node, load};
  }
  void note_all(const std::vector<Object>& pods) {
    for (const auto& pod : pods) note(pod.key(), pod);
    filled_ = true;
  }
  bool filled() const { return filled_; }
  Load on(const Key& node) const {
    const auto found = nodes_.find(node);
    return found == nodes_.end() ? Load() : found->second;
  }

 private:
  void add(const Key& node, const Load& change) {
    auto& total = nodes_[node];
    total = {total.cpu + change.cpu, total.memory + change.memory};
    if (total == Load()) nodes_.erase(node);
  }

  std::map<Key, std::pair<Key, Load>> pods_;
  /// By the pods' namespace and the node's name.
  std::map<Key, Load> nodes_;
  bool filled_ = false;
};

Task<Outcome> follow_pod(Context& ctx, const Key& key) {
  const auto lock = co_await ctx.lock(loads_lock);
  ctx.shared<NodeLoads>().note(key, ctx.get(kinds::pod, key).value_or(Object()));
  co_return forget();  // The next change names the key again.
}

bool any_has_room(const std::vector<Object>& nodes, const NodeLoads& loads, const PartyPlan& party) {
  return std::ranges::any_of(nodes, [&](const Object& node) {
    auto needed = loads.on({party.source.domain_ID, std::string(node.name())});
    for (const auto& container : party.chosen.spec.containers) needed += container.resources.requests;
    Load room;
    room += decode<ResourceList>(node["status"]["allocatable"]);
    return status_condition(node["status"], "Ready", "True") && needed.cpu <= room.cpu &&
           needed.memory <= room.memory;
  });
}

}  // namespace

Task<bool> has_room(Context& ctx, const Attempt& reads, const PartyPlan& party) {
  const auto& domain = party.source.domain_ID;
  if (!co_await reads.find(Domain::kind, domain)) co_return false;
  const auto nodes = co_await reads.list(
      kinds::node, {.selector = labelled(label::node_namespace, domain), .subscribe = false});
  if (reads.decides()) {
    NodeLoads current;
    current.note_all(co_await ctx.fetch_list(kinds::pod, {.ns = domain}));
    co_return any_has_room(nodes, current, party);
  }
  const auto lock = co_await ctx.lock(loads_lock);
  auto& loads = ctx.shared<NodeLoads>();
  if (!loads.filled()) loads.note_all(ctx.list(kinds::pod, {.ns = "", .subscribe = false}));
  co_return any_has_room(nodes, loads, party);
}

void add_node_loads(Family& family, Controller& user) {
  user.reads(Domain::kind, views::role_only)
      .reads(kinds::node,
             {.selector = label::node_namespace, .projection = {"status.allocatable", "status.conditions"}})
      .reads(kinds::pod);
  family.key_controller("kuscia-node-load", follow_pod).keys_from(kinds::pod, [](const Object& pod) {
    return load_of(pod) == Load() ? std::vector<Key>() : std::vector{pod.key()};
  });
}

}  // namespace troupe::kuscia
