#include <algorithm>

#include <nlohmann/json.hpp>

#include <troupe/actors/nexus/ownership.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::nexus {
namespace {

const std::string app_label = api_group + "/controller-app";
const std::string owner_label = api_group + "/configuration-owner";

}  // namespace

Labelled labelled(const Object& object, const Options& options) {
  const auto alias = object.label(owner_label);
  if (!alias) return Labelled::no;
  // Two releases of the original wrote an empty alias.
  const bool our_alias = alias->empty() || *alias == options.alias ||
                         std::ranges::find(options.adopt_aliases, *alias) != options.adopt_aliases.end();
  if (!our_alias) return Labelled::other_hub;
  return object.label(app_label) == controller_name ? Labelled::ours : Labelled::no;
}

bool has_labels(const Object& copy, const Options& options) {
  return copy.label(app_label) == controller_name && copy.label(owner_label) == options.alias;
}

void add_labels(Json& copy, const Options& options) {
  copy["metadata"]["labels"][app_label] = controller_name;
  copy["metadata"]["labels"][owner_label] = options.alias;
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
