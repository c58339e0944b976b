#include <algorithm>
#include <set>

#include <troupe/k8s/sim/fields/patch.hpp>
#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

constexpr std::string_view order_prefix = "$setElementOrder/";
constexpr std::string_view delete_prefix = "$deleteFromPrimitiveList/";

using Positions = std::map<std::string, std::size_t>;

std::string identity(const Json& item, const Schema& list) {
  if (list.merge_key.empty()) return to_text(item);
  if (!members(item).contains(list.merge_key)) {
    throw unclassified("a list item does not contain declared merge key: " + list.merge_key);
  }
  return to_text(at(item, list.merge_key));
}

Positions positions_in(const Json& items, const Schema& list) {
  Positions positions;
  for (const Json& item : elements(items)) {
    if (!members(item).contains("$patch")) positions.emplace(identity(item, list), positions.size());
  }
  return positions;
}

// Items that the patch names take its order. Each of the others goes before the first of those that it
// stood before.
Json reorder(Json items, const Positions& wanted, const Positions& original, const Schema& list) {
  struct Entry {
    std::string id;
    Json* item;
  };
  std::vector<Entry> named;
  std::vector<Entry> others;
  for (Json& item : items) {
    std::string id = identity(item, list);
    (wanted.contains(id) ? named : others).emplace_back(std::move(id), &item);
  }
  std::ranges::sort(named, {},
                    [&](const Entry& entry) { return std::pair(wanted.at(entry.id), entry.item); });
  Json ordered = Json::array();
  auto other = others.begin();
  for (const Entry& entry : named) {
    const auto was_at = original.find(entry.id);
    for (; was_at != original.end() && other != others.end(); ++other) {
      const auto other_was_at = original.find(other->id);
      if (other_was_at == original.end() || other_was_at->second > was_at->second) break;
      ordered.push_back(std::move(*other->item));
    }
    ordered.push_back(std::move(*entry.item));
  }
  for (; other != others.end(); ++other) ordered.push_back(std::move(*other->item));
  return ordered;
}

void remove_items(Json& items, const std::set<std::string>& ids, const Schema& list) {
  if (!items.is_array()) return;
  std::erase_if(items.get_ref<Json::array_t&>(),
                [&](const Json& item) { return ids.contains(identity(item, list)); });
}

void merge_list(Json& items, const Json& patch, const Schema& list) {
  if (!items.is_array()) items = Json::array();
  std::set<std::string> deleted;
  for (const Json& item : patch) {
    const std::string& directive = text_at(item, "$patch");
    if (directive == "delete") deleted.insert(identity(item, list));
    if (directive == "replace") items = Json::array();
  }
  remove_items(items, deleted, list);
  const Positions original = positions_in(items, list);
  Positions indexes;
  for (std::size_t i = 0; i < items.size(); ++i) indexes.emplace(identity(items[i], list), i);
  for (const Json& item : patch) {
    if (members(item).contains("$patch")) continue;
    const auto [place, is_new] = indexes.emplace(identity(item, list), items.size());
    if (is_new) items.push_back(item.is_object() ? Json::object() : item);
    if (item.is_object()) apply_strategic_patch(items[place->second], item, *list.items);
  }
  items = reorder(std::move(items), positions_in(patch, list), original, list);
}

void merge_member(Json& target, const std::string& name, const Json& value, const Schema& schema) {
  if (value.is_null()) {
    target.erase(name);
  } else if (value.is_object()) {
    apply_strategic_patch(target[name], value, schema);
  } else if (value.is_array() && schema.strategic_merge) {
    merge_list(target[name], value, schema);
  } else {
    target[name] = value;
  }
}

void retain_keys(Json& target, const Json& patch) {
  if (!patch.contains("$retainKeys")) return;
  std::set<std::string_view> retained;
  for (const Json& name : elements(at(patch, "$retainKeys"))) retained.insert(text_of(name));
  std::erase_if(target.get_ref<Json::object_t&>(),
                [&](const auto& member) { return !retained.contains(member.first); });
}

}  // namespace

void apply_strategic_patch(Json& target, const Json& patch, const Schema& schema) {
  const std::string& directive = text_at(patch, "$patch");
  if (!directive.empty() && directive != "replace" && directive != "delete") {
    throw unclassified("unknown patch type: " + directive);
  }
  if (!directive.empty() || !target.is_object()) target = Json::object();
  if (directive == "delete") return;
  retain_keys(target, patch);

  std::map<std::string, Positions> original_orders;
  for (const auto& [key, value] : members(patch)) {
    if (key.starts_with(order_prefix)) {
      const std::string name = key.substr(order_prefix.size());
      original_orders[name] = positions_in(at(target, name), schema.member_or_anything(name));
    } else if (key.starts_with(delete_prefix)) {
      const std::string name = key.substr(delete_prefix.size());
      std::set<std::string> deleted;
      for (const Json& item : elements(value)) deleted.insert(to_text(item));
      if (target.contains(name)) remove_items(target[name], deleted, Schema::anything());
    }
  }
  for (const auto& [name, value] : members(patch)) {
    if (!name.starts_with('$')) merge_member(target, name, value, schema.member_or_anything(name));
  }
  for (const auto& [name, original] : original_orders) {
    if (!at(target, name).is_array()) continue;
    const Schema& list = schema.member_or_anything(name);
    const Positions wanted = positions_in(at(patch, std::string(order_prefix) + name), list);
    target[name] = reorder(std::move(target[name]), wanted, original, list);
  }
}

}  // namespace troupe::sim
