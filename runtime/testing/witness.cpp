#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/testing/witness.hpp>

namespace troupe::testing {
namespace {

using Act = Deed::Act;
using Objects = std::map<Key, Object>;

constexpr std::array bookkeeping{"apiVersion", "kind", "metadata", "status"};

std::vector<std::string_view> content_text(const Object& object) {
  std::vector<std::string_view> parts;
  for (const auto& [name, value] : object.view().members()) {
    if (std::ranges::count(bookkeeping, name.raw_string()) == 0) parts.push_back(value.text());
  }
  return parts;
}

// The values of `spec`, `data` and the like, by JSON pointer.
Json content_values(Json object) {
  for (const auto* member : bookkeeping) object.erase(member);
  return object.flatten();
}

// Adding a field overwrites nothing.
bool loses_any_of(const Json& precious, const sim::Change& change) {
  const auto before = content_values(change.before.tree());
  const auto after = content_values(change.after.tree());
  for (const auto& [pointer, value] : precious.items()) {
    if (!value.is_null() && before.value(pointer, Json()) == value && after.value(pointer, Json()) != value)
      return true;
  }
  return false;
}

std::vector<sim::Change> changes_between(const Objects& before, const Objects& after) {
  std::vector<sim::Change> changes;
  for (const auto& [key, object] : before) {
    if (!after.contains(key)) changes.push_back({.before = object});
  }
  for (const auto& [key, object] : after) {
    const auto old = before.find(key);
    if (old == before.end()) {
      changes.push_back({.after = object});
    } else if (old->second.view().text().data() != object.view().text().data()) {
      changes.push_back({.before = old->second, .after = object});
    }
  }
  return changes;
}

}  // namespace

bool is_housekeeping(const Kind& kind) { return kind.name == "Event" || kind == kinds::lease; }

Object stored_in(const sim::Contents& contents, std::string_view collection, const Key& key) {
  const auto objects = contents.collections.find(collection);
  if (objects == contents.collections.end()) return {};
  const auto found = objects->second.find(key);
  return found == objects->second.end() ? Object() : found->second;
}

Identity::Identity(std::string cluster, const Object& object)
    : cluster(std::move(cluster)), kind(object.kind().name), key(object.key()) {
  const auto prefix = object.metadata()["generateName"].string();
  if (!prefix.empty()) key.name = prefix + "*";
}

std::string Identity::str() const { return fmt::format("{} {} on {}", kind, key.str(), cluster); }

Identity Identity::on_any_cluster() const {
  auto any = *this;
  any.cluster.clear();
  return any;
}

std::string Deed::str() const {
  constexpr std::array acts{"deleted", "overwrote", "scaled down", "put"};
  return fmt::format("a manager {} {}{}{}", acts.at(static_cast<std::size_t>(act)),
                     made_by_user ? "a user's " : "", identity.str(),
                     through_owner ? ", through its owner references" : "");
}

void Witness::look_again(const Endpoint& endpoint) { latest_[endpoint.name] = endpoint.server->back_up(); }

void Witness::see(const Endpoint& endpoint, const sim::Write& write, bool by_manager) {
  static const Objects none;
  if (is_housekeeping(write.kind)) return;
  const auto writer = write.by_collector ? Writer::collector : by_manager ? Writer::manager : Writer::user;
  const auto now = endpoint.server->back_up();
  const auto before = latest_.try_emplace(endpoint.name, endpoint.when_new).first->second;
  if (writer == Writer::user && write.kind.name != "CustomResourceDefinition")
    backups_[endpoint.name].push_back(before);

  for (const auto& [collection, objects] : now->contents.collections) {
    const auto old = before->contents.collections.find(collection);
    for (const auto& change :
         changes_between(old == before->contents.collections.end() ? none : old->second, objects)) {
      // One step of the collector may be many writes. What else differs comes from a test's own restore.
      const auto kind = change.latest().kind();
      const bool is_the_write =
          kind.name == write.kind.name && (write.name.empty() || write.name == change.latest().name());
      if (is_the_write || (write.by_collector && !is_housekeeping(kind)))
        see_change(endpoint.name, collection, change, writer);
    }
  }
  latest_[endpoint.name] = now;
}

void Witness::see_change(const std::string& cluster, const std::string& collection, const sim::Change& change,
                         Writer writer) {
  if (!change.after || change.after.terminating()) {
    if (change.before && !change.before.terminating())
      see_deletion(cluster, collection, change.before, writer);
    return;
  }
  const Identity identity(cluster, change.after);
  seen_[identity] = seen_[identity.on_any_cluster()] = change.after;
  const std::string uid(change.after.uid());
  if (writer == Writer::user) users_writes_[uid].push_back(change);
  if (change.before) {
    if (writer == Writer::manager) see_edit(cluster, change);
    return;
  }
  births_.try_emplace(uid, Birth{births_.size() + 1, writer == Writer::user});
  if (writer == Writer::manager) note(Act::created, cluster, change.after);
}

void Witness::see_deletion(const std::string& cluster, const std::string& collection, const Object& object,
                           Writer writer) {
  const Identity identity(cluster, object);
  deleted_.insert(identity);
  if (writer == Writer::user || goes_with_what_a_user_deleted(cluster, collection, object)) {
    doomed_by_users_.emplace(object.uid());
    deleted_by_users_.insert(identity.on_any_cluster());
  } else {
    note(Act::deleted, cluster, object, writer == Writer::collector);
  }
}

void Witness::see_edit(const std::string& cluster, const sim::Change& change) {
  const Object& object = change.before;
  if (content_text(object) == content_text(change.after)) return;
  const auto replicas = change.after["spec"]["replicas"].integer();
  if (made_by_user(object)) {
    if (loses_any_of(content_values(as_users_wrote(object)), change)) note(Act::overwrote, cluster, object);
  } else if (replicas && replicas < object["spec"]["replicas"].integer()) {
    note(Act::scaled_down, cluster, object);
  } else if (!world_.is_hub(cluster) && loses_any_of(content_values(object.tree()), change)) {
    note(Act::overwrote, cluster, object);
  }
}

bool Witness::goes_with_what_a_user_deleted(const std::string& cluster, const std::string& collection,
                                            const Object& object) const {
  const auto& contents = latest_.at(cluster)->contents;
  const auto is_doomed = [&](std::string_view uid) { return doomed_by_users_.contains(uid); };
  if (is_doomed(object.uid()) ||
      is_doomed(stored_in(contents, sim::namespace_collection, {.name = std::string(object.ns())}).uid()) ||
      is_doomed(stored_in(contents, sim::definition_collection, {.name = collection}).uid())) {
    return true;
  }
  return std::ranges::any_of(object.metadata()["ownerReferences"].elements(),
                             [&](JsonView owner) { return is_doomed(owner["uid"].raw_string()); });
}

void Witness::note(Act act, const std::string& cluster, const Object& object, bool through_owner) {
  Deed deed{.act = act,
            .identity = {cluster, object},
            .object = object,
            .on_shard = !world_.is_hub(cluster),
            .made_by_user = made_by_user(object),
            .through_owner = through_owner,
            .behind_gateway = world_.executor.now() < world_.gateway_trouble_until,
            .trace_line = world_.lines_noted + 1,  // The write's own line comes next.
            .hub_listed_at = world_.hub_listed_at};
  for (const auto& [collection, objects] : latest_.at(cluster)->contents.collections) {
    for (const auto& [key, other] : objects) {
      if (doomed_by_users_.contains(other.uid()) && other.terminating()) deed.during_clean_up = true;
    }
  }
  deeds_.push_back(std::move(deed));
}

bool Witness::user_deleted_a_namesake(const Identity& identity) const {
  return deleted_by_users_.contains(identity.on_any_cluster());
}

std::size_t Witness::birth_of(const Object& object) const {
  const auto birth = births_.find(object.uid());
  return birth == births_.end() ? 0 : birth->second.number;
}

bool Witness::made_by_user(const Object& object) const {
  const auto birth = births_.find(object.uid());
  return birth == births_.end() || birth->second.by_user;
}

Json Witness::as_users_wrote(const Object& object) const {
  const auto writes = users_writes_.find(object.uid());
  if (writes == users_writes_.end()) return object.tree();
  Json written;
  for (const auto& [revision, before, after] : writes->second) {
    if (written.is_null()) written = (before ? before : after).tree();
    if (before) written.merge_patch(merge_patch_between(before.tree(), after.tree()));
  }
  return written;
}

}  // namespace troupe::testing
