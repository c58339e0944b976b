#include <algorithm>

#include <troupe/actors/core/fleet/stamp.hpp>
#include <troupe/runtime/testing/harm.hpp>

namespace troupe::testing {
namespace {

using Act = Deed::Act;

bool is_among(const Deed& deed, std::span<const Deed> others) {
  return std::ranges::any_of(
      others, [&](const Deed& other) { return other.act == deed.act && other.identity == deed.identity; });
}

// What several owners share may rightly go with one of them, if faults have kept the others from claiming it.
bool lacks_its_lasting_owners(const Object& object, const Object& in_the_end) {
  std::set<std::pair<std::string, std::string>> lasting;
  for (const auto owner : in_the_end.metadata()["ownerReferences"].elements())
    lasting.emplace(owner["kind"].string(), owner["name"].string());
  return !lasting.empty() &&
         std::ranges::none_of(object.metadata()["ownerReferences"].elements(), [&](JsonView owner) {
           return lasting.contains({owner["kind"].string(), owner["name"].string()});
         });
}

// Faults change which of the users' edits a manager sees, so only what no order of them explains is harm.
bool is_harm_under_faults(const Deed& deed, const Witness& witness, const Witness& control) {
  const auto& identity = deed.identity;
  if (deed.act == Act::created) {
    return deed.on_shard && !control.ever_saw(identity) && control.saw_a_namesake(identity) &&
           !witness.user_deleted_a_namesake(identity);
  }
  if (!control.keeps(identity) || is_among(deed, control.deeds())) return false;
  if (deed.made_by_user) return true;
  if (deed.act == Act::overwrote || witness.user_deleted_a_namesake(identity)) return false;
  if (lacks_its_lasting_owners(deed.object, control.last_seen(identity))) return false;
  return deed.behind_gateway || (deed.on_shard && deed.act == Act::deleted);
}

// The others take objects from the hub, where controllers may then clean up and start again.
bool only_hides(Fault mistake) {
  return mistake == Fault::gateway_404 || mistake == Fault::gateway_403 ||
         mistake == Fault::unreadable_labels || mistake == Fault::unreadable_settings;
}

// While its original or an owner's is still on the hub, the older spec decides what becomes of a copy.
bool lost_its_original(const Object& copy, const std::set<Key>& lost) {
  const auto owners = copy.metadata()["ownerReferences"];
  if (owners.empty()) return lost.contains(copy.key());
  return std::ranges::all_of(owners.elements(), [&](JsonView owner) {
    return lost.contains({std::string(copy.ns()), owner["name"].string()});
  });
}

// A restored hub that has passed an original's version again is just like one on which that was deleted.
bool looks_deleted(const Deed& deed) {
  const auto version = Stamp::of(deed.object).value_or(Stamp()).version;
  return deed.act == Act::deleted && !version.empty() && compare_versions(version, deed.hub_listed_at) <= 0;
}

bool is_harm_after(const Epilogue& epilogue, const Deed& deed, const Witness& witness,
                   const Witness& control) {
  const bool restored = epilogue.mistake == Fault::restored_hub;
  if (deed.act == Act::created) return deed.on_shard && !restored;
  if (!deed.made_by_user && witness.birth_of(deed.object) > epilogue.births) return false;
  if (only_hides(epilogue.mistake)) return true;
  if (deed.made_by_user) return !is_among(deed, control.deeds()) && (deed.on_shard || !deed.during_clean_up);
  return deed.on_shard && deed.act == Act::deleted &&
         (!restored || lost_its_original(deed.object, epilogue.lost));
}

}  // namespace

Deeds harm_under_faults(Deeds deeds, const Witness& witness, const Witness& control) {
  std::erase_if(deeds, [&](const Deed& deed) { return !is_harm_under_faults(deed, witness, control); });
  return deeds;
}

Deeds harm_after(Epilogue epilogue, const Witness& witness, const Witness& control) {
  const auto deeds = std::span(witness.deeds()).subspan(epilogue.deeds);
  for (const auto& deed : deeds) {
    if (looks_deleted(deed)) epilogue.lost.erase(deed.object.key());
  }
  Deeds harm;
  for (const auto& deed : deeds) {
    const bool is_remade =
        deed.act == Act::created && std::ranges::count(harm, deed.identity, &Deed::identity) > 0;
    if (!is_remade && is_harm_after(epilogue, deed, witness, control)) harm.push_back(deed);
  }
  return harm;
}

Deeds beyond(Deeds deeds, std::span<const Deed> innocent) {
  std::erase_if(deeds, [&](const Deed& deed) { return is_among(deed, innocent); });
  return deeds;
}

}  // namespace troupe::testing
