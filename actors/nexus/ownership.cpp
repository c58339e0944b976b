#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/actors/nexus/plan.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::nexus {

Labelled labelled(const Object& object, const Options& options) {
  const auto alias = object.label(owner_label);
  if (!alias) return Labelled::no;
  // Two releases of the original wrote an empty alias.
  const bool our_alias = alias->empty() || *alias == options.alias ||
                         std::ranges::find(options.adopt_aliases, *alias) != options.adopt_aliases.end();
  if (!our_alias) return Labelled::other_hub;
  return object.label(app_label) == controller_name ? Labelled::ours : Labelled::no;
}

Labelled whose(const Context& ctx, const Object& object, const Options& options) {
  const auto by_labels = labelled(object, options);
  const auto by_stamp = ctx.provenance(object);
  if (by_labels == Labelled::other_hub || by_stamp == Provenance::other_hub) return Labelled::other_hub;
  return by_stamp == Provenance::ours ? Labelled::ours : by_labels;
}

bool is_any_hubs_copy(const Object& object) {
  return is_copy(object) || (object.label(app_label) == controller_name && object.label(owner_label));
}

std::string not_an_original(const Object& copy) {
  return fmt::format(
      "{} {:?} is a copy that a hub made, and is not sent on: is this a shard's kubeconfig? To make it an "
      "original, remove its label {} and its annotation troupe.internal/hub",
      copy.kind().name, copy.name(), owner_label);
}

bool has_marks(const Context& ctx, const Object& copy, const Options& options) {
  return copy.label(app_label) == controller_name && copy.label(owner_label) == options.alias &&
         ctx.is_stamped(copy);
}

void add_marks(const Context& ctx, Json& copy, const Options& options) {
  copy["metadata"]["labels"][app_label] = controller_name;
  copy["metadata"]["labels"][owner_label] = options.alias;
  ctx.stamp(copy);
}

Error report_conflict(Context& ctx, const Object& theirs) {
  ctx.report(report::resource, std::string(theirs.name()));
  ctx.report(report::conflict, "");
  try {
    ctx.require_not_foreign(theirs);
  } catch (const Error& with_the_way_out) {
    return with_the_way_out;
  }
  return Error(fmt::format(
      R"(Resource "{}" already exists and is not managed by any Machine Learning Algorithm)", theirs.name()));
}

Json blank_copy(const Object& original) {
  return blank_object(original.kind(),
                      {.name = std::string(original.name()), .ns = std::string(original.ns())});
}

Owners owners_of(const Object& object) {
  const auto owners = object.metadata()["ownerReferences"];
  return owners ? decode<Owners>(owners) : Owners();
}

void add_owner(Owners& owners, const Object& algorithm) {
  if (std::ranges::find(owners, algorithm.uid(), &OwnerReference::uid) != owners.end()) return;
  owners.push_back(
      {api_version, algorithm.kind().name, std::string(algorithm.name()), std::string(algorithm.uid())});
}

const Kind* algorithm_kind_of(const OwnerReference& owner) {
  const auto* kind = std::ranges::find(algorithm_kinds, owner.kind, &Kind::name);
  return kind != algorithm_kinds.end() && Kind::group_of(owner.api_version) == api_group ? kind : nullptr;
}

Task<> require_alive(Context& ctx, const Object& algorithm) {
  const auto live = co_await ctx.fetch(algorithm.kind(), algorithm.key());
  if (live && live->uid() == algorithm.uid()) co_return;
  throw Error(Status{.code = 409},
              algorithm.kind().name + " " + algorithm.key().str() + " has just been deleted");
}

void set_owners(Json& object, const Owners& owners) {
  if (owners.empty()) {
    object["metadata"].erase("ownerReferences");
  } else {
    object["metadata"]["ownerReferences"] = to_tree(owners);
  }
}

}  // namespace troupe::nexus
