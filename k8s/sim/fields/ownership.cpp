#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include <troupe/k8s/sim/fields/ownership.hpp>
#include <troupe/k8s/sim/fields/structured_merge.hpp>
#include <troupe/k8s/sim/schema/refusal.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

const FieldSet& never_owned() {
  static const FieldSet set = FieldSet::of(
      {"apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace", "metadata.creationTimestamp",
       "metadata.selfLink", "metadata.uid", "metadata.generation", "metadata.resourceVersion"});
  return set;
}

bool same_writer(const Owner& left, const Owner& right) {
  return left.manager == right.manager && left.applies == right.applies &&
         left.subresource == right.subresource && (left.applies || left.api_version == right.api_version);
}

std::string describe(const Owner& owner) {
  std::string text = fmt::format("\"{}\"", owner.manager);
  if (!owner.subresource.empty()) text += fmt::format(" with subresource \"{}\"", owner.subresource);
  return owner.applies ? text : text + " using " + owner.api_version;
}

auto age_order(const Owner& owner) {
  return std::tuple(!owner.applies, owner.time, owner.manager, owner.api_version, owner.subresource);
}

}  // namespace

bool Ownership::load(const Json& managed_fields) {
  std::vector<Owner> owners;
  for (const Json& entry : elements(managed_fields)) {
    const std::string& operation = text_at(entry, "operation");
    auto fields = FieldSet::decode(at(entry, "fieldsV1"));
    if (!fields || (operation != "Apply" && operation != "Update") || text_at(entry, "apiVersion").empty() ||
        text_at(entry, "fieldsType") != "FieldsV1") {
      return false;
    }
    owners.emplace_back(text_at(entry, "manager"), operation == "Apply", text_at(entry, "apiVersion"),
                        text_at(entry, "subresource"), text_at(entry, "time"), std::move(*fields));
  }
  owners_ = std::move(owners);
  return true;
}

Json Ownership::encode() {
  std::ranges::sort(owners_, {}, age_order);
  Json entries;
  for (const Owner& owner : owners_) {
    if (owner.fields.empty()) continue;
    Json& entry = entries.emplace_back();
    entry["operation"] = owner.applies ? "Apply" : "Update";
    entry["apiVersion"] = owner.api_version;
    entry["fieldsType"] = "FieldsV1";
    entry["fieldsV1"] = owner.fields.encode();
    if (!owner.manager.empty()) entry["manager"] = owner.manager;
    if (!owner.subresource.empty()) entry["subresource"] = owner.subresource;
    if (!owner.time.empty()) entry["time"] = owner.time;
  }
  return entries;
}

Owner& Ownership::entry_for(const Owner& writer) {
  const auto found =
      std::ranges::find_if(owners_, [&](const Owner& owner) { return same_writer(owner, writer); });
  return found != owners_.end() ? *found : owners_.emplace_back(writer);
}

void Ownership::update(const Json& live, const Json& updated, Owner writer) {
  auto [changed, removed] = compare(live, updated, schema_);
  changed.remove_subtrees(ignored_);
  changed.remove(never_owned());
  removed.remove_subtrees(ignored_);
  for (Owner& owner : owners_) {
    owner.fields.remove(changed);
    owner.fields.remove(removed);
  }
  if (changed.empty()) return;
  Owner& entry = entry_for(writer);
  entry.fields.add(changed);
  entry.time = std::move(writer.time);
  cap_updaters();
}

// The oldest of more than ten are folded into one.
void Ownership::cap_updaters() {
  constexpr std::ptrdiff_t max_updaters = 10;
  const auto is_updater = [](const Owner& owner) { return !owner.applies && !owner.fields.empty(); };
  std::ptrdiff_t excess = std::ranges::count_if(owners_, is_updater) - max_updaters;
  if (excess <= 0) return;
  std::ranges::sort(owners_, {}, age_order);
  const std::string bucket_name = "ancient-changes";
  auto bucket = std::ranges::find(owners_, bucket_name, &Owner::manager);
  if (bucket == owners_.end()) bucket = std::ranges::find_if(owners_, is_updater);
  bucket->manager = bucket_name;
  bucket->subresource.clear();
  for (Owner& owner : owners_) {
    if (!is_updater(owner) || &owner == &*bucket || excess-- <= 0) continue;
    bucket->fields.add(std::exchange(owner.fields, {}));
    bucket->time = owner.time;
  }
}

Json Ownership::apply(const Json& live, const Json& intent, Owner writer, bool force) {
  FieldSet claimed = fields_of(intent, schema_);
  claimed.remove_subtrees(ignored_);
  Owner& entry = entry_for(writer);
  const FieldSet applied_before = std::exchange(entry.fields, std::move(claimed));
  Json merged = prune(merge(live, intent, schema_), applied_before);
  entry.fields.remove(never_owned());

  auto [changed, removed] = compare(live, merged, schema_);
  changed.remove_subtrees(ignored_);
  removed.remove_subtrees(ignored_);
  if (!force) refuse_conflicts(changed, writer);
  for (Owner& owner : owners_) {
    if (&owner == &entry) continue;
    owner.fields.remove(changed);
    owner.fields.remove(removed);
  }
  entry.api_version = std::move(writer.api_version);
  if (merged != live) {
    entry.time = std::move(writer.time);
  } else if (applied_before.empty()) {
    entry.time.clear();
  }
  return merged;
}

// Removes what the writer applied before, unless somebody still owns it or something inside it.
Json Ownership::prune(const Json& merged, const FieldSet& applied_before) const {
  FieldSet owned;
  for (const Owner& owner : owners_) owned.add(owner.fields);
  FieldSet dropped = with_enclosing_fields(applied_before, schema_);
  dropped.remove(with_enclosing_fields(std::move(owned), schema_));
  return dropped.empty() ? merged : without(merged, dropped, schema_);
}

void Ownership::refuse_conflicts(const FieldSet& changed, const Owner& writer) const {
  std::vector<Cause> causes;
  std::map<std::string, std::string> lists;
  for (const Owner& owner : owners_) {
    if (same_writer(owner, writer)) continue;
    for (const std::string& path : owner.fields.intersection(changed).paths()) {
      causes.emplace_back("FieldManagerConflict", path, "conflict with " + describe(owner));
      lists[describe(owner)] += "\n- " + path;
    }
  }
  if (causes.empty()) return;
  std::string detail;
  for (const auto& [owner, list] : lists)
    detail += fmt::format("{}conflicts with {}:{}", detail.empty() ? "" : "\n", owner, list);
  const std::string message =
      causes.size() == 1
          ? fmt::format("Apply failed with 1 conflict: {}: {}", causes[0].message, causes[0].field)
          : fmt::format("Apply failed with {} conflicts: {}", causes.size(), detail);
  throw Refusal(409, "Conflict", message, {}, std::move(causes));
}

}  // namespace troupe::sim
