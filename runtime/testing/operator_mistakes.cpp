#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/runtime/testing/operator_mistakes.hpp>
#include <troupe/runtime/testing/replica.hpp>

namespace troupe::testing {
namespace {

// For what follows a grace period or a restart: a new leader, its lists and its passes.
constexpr Duration time_to_act = 30s;

struct Stored {
  std::string collection;
  Object object;
};

struct Plan {
  std::string detail;
  std::function<void()> make;
  std::function<void()> mend;
};

/// The person who runs one hub.
class Operator {
 public:
  Operator(Simulation& sim, Witness& witness, const Exploration& options)
      : sim_(sim),
        world_(sim.world()),
        witness_(witness),
        options_(options),
        hub_(world_.endpoint(world_.any_of(world_.replicas)->settings().cluster)),
        before_(hub_.server->back_up()),
        users_objects_(users_objects()) {
    for (const auto& replica : world_.replicas) {
      for (const auto& family : replica->families()) {
        grace_ = std::max(grace_, family.options().brake.grace);
        has_shards_ = has_shards_ || family.options().shards;
      }
    }
  }

  std::optional<Epilogue> err() {
    const auto possible = possible_mistakes();
    if (possible.empty()) return std::nullopt;
    // In turn, so that a few seeds meet them all, and shifted each round, so that each meets odd and even
    // ones.
    const auto turn = world_.seed - 1;
    const auto mistake = possible[(turn + turn / possible.size()) % possible.size()];
    const auto plan = plan_for(mistake);
    Epilogue epilogue{mistake, plan.detail, witness_.deeds().size(), witness_.births(), lost_};

    const auto make = [&] {
      world_.injected(mistake, plan.detail);
      plan.make();
    };
    switch (world_.executor.random() % 3) {
      case 0: make(); break;
      case 1: while_managers_are_down(make); break;
      default:
        make();
        sim_.advance(world_.executor.between(0s, world_.coin() ? 300ms : 20s));
        while_managers_are_down([] {});
    }
    sim_.advance(grace_ + time_to_act);

    world_.note("the mistake is mended");
    plan.mend();
    if (world_.coin()) while_managers_are_down([] {});
    world_.restart_failed_replicas();
    sim_.advance(has_shards_ ? grace_ + time_to_act : time_to_act);
    return epilogue;
  }

 private:
  std::vector<Fault> possible_mistakes() const {
    const bool has_read = !hub_.gateway.resources_read().empty();
    const std::map<Fault, bool> is_possible{
        {Fault::gateway_404, has_read},
        {Fault::gateway_403, has_read},
        {Fault::removed_crd, !crds_in_use().empty()},
        {Fault::removed_namespace, !namespaces_in_use().empty()},
        {Fault::empty_hub, true},
        {Fault::restored_hub, !witness_.backups_of(hub_.name).empty()},
        {Fault::unreadable_labels, !world_.shard_labels->labelled().empty()},
        {Fault::unreadable_settings, !options_.bad_settings.empty()}};
    std::vector<Fault> mistakes;
    for (const auto& [mistake, possible] : is_possible) {
      if (possible && (options_.faults.only.empty() || options_.faults.only.contains(mistake)))
        mistakes.push_back(mistake);
    }
    return mistakes;
  }

  Plan plan_for(Fault mistake) {
    switch (mistake) {
      case Fault::gateway_404: return block_reads(404);
      case Fault::gateway_403: return block_reads(403);
      case Fault::removed_crd:
        return remove("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/",
                      world_.any_of(crds_in_use()));
      case Fault::removed_namespace: return remove("/api/v1/namespaces/", world_.any_of(namespaces_in_use()));
      case Fault::empty_hub: return empty_the_hub();
      case Fault::restored_hub: return restore_the_hub();
      case Fault::unreadable_labels: return hide_labels();
      default: return spoil_settings();
    }
  }

  Plan block_reads(int status) {
    std::vector<std::pair<Endpoint*, std::string>> read;
    for (auto& [name, endpoint] : world_.endpoints) {
      for (const auto& resource : endpoint.gateway.resources_read()) read.emplace_back(&endpoint, resource);
    }
    const auto [endpoint, resource] = world_.any_of(read);
    return {fmt::format("{} on {}", resource, endpoint->name),
            [=] { endpoint->gateway.block(resource, status); }, [=] { endpoint->gateway.unblock(resource); }};
  }

  // "default" stands for the namespace that the controller's users would have, and could delete.
  Plan remove(const std::string& collection_path, const std::string& name) {
    const auto target = collection_path + name + "?unprotected=true";
    return {name, [this, target] { send("DELETE", target); }, [this] { refill(); }};
  }

  Plan empty_the_hub() {
    auto empty = *sim::ApiServer(world_.executor).back_up();
    empty.catalog = before_->catalog;
    const auto crds = before_->contents.collections.find(sim::definition_collection);
    if (crds != before_->contents.collections.end()) {
      empty.contents.collections.insert(*crds);
      for (const auto& [key, crd] : crds->second) {
        empty.contents.revision = std::max<sim::Revision>(empty.contents.revision,
                                                          std::stoull(std::string(crd.resource_version())));
      }
    }
    // Another cluster's versions may be ahead as well as behind.
    if (world_.coin()) empty.contents.revision += 2 * before_->contents.revision;
    const auto make = [this, empty] {
      point_managers_at(empty);
      if (world_.coin()) return;
      for (const auto& stored : users_objects_) {
        if (stored.collection == sim::namespace_collection) put_back(stored);
      }
    };
    return {hub_.name, make, [this] { world_.coin() ? refill() : point_managers_at(*before_); }};
  }

  Plan restore_the_hub() {
    const auto backup = world_.any_of(witness_.backups_of(hub_.name));
    for (const auto& [collection, object] : users_objects_) {
      if (!stored_in(backup->contents, collection, object.key())) lost_.insert(object.key());
    }
    return {fmt::format("{} from version {} to {}", hub_.name, before_->contents.revision,
                        backup->contents.revision),
            [this, backup] { restore(*backup); }, [this] { refill(); }};
  }

  Plan hide_labels() {
    auto shards = world_.shard_labels->labelled();
    if (world_.coin()) shards = {world_.any_of(shards)};
    const bool missing = world_.coin();
    const UnknownLabels why{missing ? "its labels are missing" : "its labels cannot be read", missing};
    const auto make = [this, shards, why] {
      for (const auto& shard : shards) world_.shard_labels->hide(shard, why);
    };
    return {fmt::format("{}: {}", fmt::join(shards, ", "), why.why), make,
            [this] { world_.shard_labels->show_all(); }};
  }

  Plan spoil_settings() {
    const auto index = world_.executor.random() % options_.bad_settings.size();
    const Mistake& mistake = options_.bad_settings[index];
    return {fmt::format("bad_settings[{}]", index), [&] { mistake.make(sim_); },
            [&] {
              if (mistake.mend) mistake.mend(sim_);
            }};
  }

  /// Oldest first, so that each comes after what it needs.
  std::vector<Stored> users_objects() const {
    std::vector<Stored> objects;
    for (const auto& [collection, stored] : before_->contents.collections) {
      for (const auto& [key, object] : stored) {
        if (!is_housekeeping(object.kind()) && witness_.made_by_user(object) && !object.terminating())
          objects.emplace_back(collection, object);
      }
    }
    std::ranges::sort(objects, {}, [&](const Stored& each) { return witness_.birth_of(each.object); });
    return objects;
  }

  std::set<std::string> crds_in_use() const {
    std::set<std::string> names;
    for (const auto& [collection, objects] : before_->contents.collections) {
      if (!objects.empty() && stored_in(before_->contents, sim::definition_collection, {.name = collection}))
        names.insert(collection);
    }
    return names;
  }

  std::set<std::string> namespaces_in_use() const {
    std::set<std::string> names;
    for (const auto& stored : users_objects_) names.emplace(stored.object.ns());
    names.erase("");
    return names;
  }

  /// Users store again what the hub lacks: at once, or spread over more than the grace period.
  void refill() {
    const auto now = hub_.server->back_up();
    auto missing = users_objects_;
    std::erase_if(missing, [&](const Stored& stored) {
      return static_cast<bool>(stored_in(now->contents, stored.collection, stored.object.key()));
    });
    const Duration span = world_.coin() ? 0s : has_shards_ ? grace_ + time_to_act : time_to_act;
    for (const auto& stored : missing) {
      put_back(stored);
      if (span == 0s) continue;
      world_.restart_failed_replicas();
      sim_.advance(span / static_cast<Duration::rep>(missing.size()));
    }
  }

  // The server refuses it if its namespace or CRD is still terminating, as it would refuse a user.
  void put_back(const Stored& stored) {
    auto manifest = witness_.as_users_wrote(stored.object);
    for (const auto* field :
         {"uid", "resourceVersion", "creationTimestamp", "managedFields", "ownerReferences"})
      manifest["metadata"].erase(field);
    const auto resource = before_->catalog.stored_in(stored.collection);
    if (!resource) return;
    manifest["apiVersion"] = resource->kind.api_version;
    const auto ns = stored.object.ns();
    send("POST",
         fmt::format("/{}/{}{}{}/{}", resource->kind.group().empty() ? "api" : "apis",
                     resource->kind.api_version, ns.empty() ? "" : "/namespaces/", ns, resource->plural),
         to_text(manifest));
  }

  void send(std::string method, std::string target, std::string body = {}) {
    hub_.server->handle({std::move(method),
                         std::move(target),
                         {{"Content-Type", "application/json"}, {"User-Agent", "test-user"}},
                         std::move(body)});
  }

  void restore(const sim::ApiServer::Backup& backup) {
    hub_.server->restore(backup);
    witness_.look_again(hub_);
  }

  // Another cluster takes another kubeconfig, and so a restart.
  void point_managers_at(const sim::ApiServer::Backup& hub) {
    while_managers_are_down([&] { restore(hub); });
  }

  void while_managers_are_down(const std::function<void()>& meanwhile) {
    auto running = world_.replicas;
    std::erase_if(running, [](const auto& replica) { return replica->manager() == nullptr; });
    if (!running.empty()) world_.note("the managers are killed");
    for (const auto& replica : running) replica->kill();
    meanwhile();
    sim_.advance(world_.executor.between(0s, 5s));
    for (const auto& replica : running) replica->start();
  }

  Simulation& sim_;
  World& world_;
  Witness& witness_;
  const Exploration& options_;
  Endpoint& hub_;
  Backup before_;
  std::vector<Stored> users_objects_;
  std::set<Key> lost_;
  Duration grace_{};
  bool has_shards_ = false;
};

}  // namespace

std::optional<Epilogue> live_through_a_mistake(Simulation& sim, Witness& witness,
                                               const Exploration& options) {
  if (sim.world().replicas.empty()) return std::nullopt;
  return Operator(sim, witness, options).err();
}

}  // namespace troupe::testing
