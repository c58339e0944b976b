// Three lines of JSON: an object, a patch or a later version of it, and what a struct knew of the object.

#include <algorithm>

#include <troupe/k8s/objects/carry.hpp>
#include <troupe/k8s/sim/fields/patch.hpp>

#include "tests/fuzz/support/fuzz.hpp"

namespace troupe::fuzz {
namespace {

/// In a merge, a null removes a member, so no merge can put one there.
bool holds_null(const Json& value) {
  return value.is_null() || (value.is_structured() && std::ranges::any_of(value, holds_null));
}

Json merged(Json target, const Json& patch) {
  target.merge_patch(patch);
  return target;
}

Result<Json> json_patched(Json target, const Json& patch) {
  return result_of([&] {
    sim::apply_json_patch(target, patch);
    return target;
  });
}

Result<Json> strategically_patched(Json target, const Json& patch, const sim::Schema& schema) {
  return result_of([&] {
    sim::apply_strategic_patch(target, patch, schema);
    return target;
  });
}

void check_json_patch(const Json& object, const Json& patch) {
  // nlohmann/json asserts on some of what is refused here, so it sees only what was taken.
  const auto patched = json_patched(object, patch);
  if (!patched) return;
  try {
    require(object.patch(patch) == *patched, "a JSON patch does what it does in nlohmann/json");
  } catch (const Json::exception&) {
    return;  // The API server's library takes more than RFC 6902, such as negative indexes.
  }
}

void check_differences(const Json& from, const Json& to) {
  require(json_patched(from, Json::diff(from, to)).value_or(Json()) == to,
          "a JSON patch of the difference applies");
  require(merge_patch_between(to, to).empty(), "equal objects need no patch");
  if (holds_null(to)) return;
  require(merged(from, merge_patch_between(from, to)) == to, "the merge patch gives the later version");
  require(carry_unknown_fields(from, from, to) == to, "with nothing unknown, an edit is taken as it is");
}

void check_strategic_patch(const Json& object, const Json& patch) {
  const auto plain = strategically_patched(object, patch, sim::Schema::anything());
  const auto pod = strategically_patched(object, patch, sim::builtin_schema("core/v1.Pod"));
  if (patch.dump().contains('$')) return;
  require(plain && *plain == merged(object, patch), "with no schema and no directive it is a merge patch");
  for (const auto& [name, value] : object.items()) {
    require(!pod || patch.contains(name) || member(*pod, name) == value, "what a patch does not name stays");
  }
}

void check_carry(const Json& object, const Json& before, const Json& after) {
  const Json carried = carry_unknown_fields(object, before, after);
  for (const auto& [name, value] : object.items()) {
    if (before.contains(name) || after.contains(name)) continue;
    require(carried.contains(name) && carried[name] == value, "an unknown field outlives an edit");
  }
}

}  // namespace

void check_input(std::string_view input) {
  const auto object = reference_json(take_line(input));
  const auto second = reference_json(take_line(input));
  if (!object || !object->is_object() || !second) return;
  if (!second->is_object()) return check_json_patch(*object, *second);
  check_differences(*object, *second);
  check_strategic_patch(*object, *second);
  if (const auto known = reference_json(input); known && known->is_object())
    check_carry(*object, *known, *second);
}

}  // namespace troupe::fuzz
