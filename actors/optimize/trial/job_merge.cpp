#include <map>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/optimize/trial/job_merge.hpp>
#include <troupe/base/error.hpp>

namespace troupe::optimize {
namespace {

/// Empty for a list that is replaced whole.
std::string merge_key_of(std::string_view list) {
  static const std::map<std::string_view, std::string> keys{{"containers", "name"},
                                                            {"initContainers", "name"},
                                                            {"env", "name"},
                                                            {"volumes", "name"},
                                                            {"imagePullSecrets", "name"},
                                                            {"resourceClaims", "name"},
                                                            {"schedulingGates", "name"},
                                                            {"volumeMounts", "mountPath"},
                                                            {"ports", "containerPort"},
                                                            {"volumeDevices", "devicePath"},
                                                            {"hostAliases", "ip"},
                                                            {"topologySpreadConstraints", "topologyKey"}};
  const auto found = keys.find(list);
  return found == keys.end() ? "" : found->second;
}

bool directs(const Json& patch, std::string_view directive) {
  const auto given = patch.find("$patch");
  if (given == patch.end()) return false;
  if (*given != "replace" && *given != "delete" && *given != "merge")
    throw Error(fmt::format("unknown $patch directive {}", to_text(*given)));
  return *given == directive;
}

void merge_object(Json& target, const Json& patch);

/// The order is the API server's: the patch's items come in its order, and each of the others stays ahead of
/// the items that it was ahead of.
Json merge_list(const Json& original, const Json& patch, const std::string& list, const std::string& key) {
  const auto identity = [&](const Json& item) {
    if (!item.is_object() || !item.contains(key))
      throw Error(fmt::format("an item of {} has no {}", list, key));
    return item[key];
  };
  const bool replaces = std::ranges::any_of(patch, [](const Json& item) { return directs(item, "replace"); });
  const auto kept = replaces || !original.is_array() ? Json::array() : original;
  // Of two variables with one name the last counts, so that is the one to patch.
  std::map<Json, std::size_t> positions;
  for (std::size_t index = 0; index < kept.size(); ++index) positions[identity(kept[index])] = index;
  std::set<Json> named;
  for (const auto& item : patch) {
    if (!directs(item, "replace")) named.insert(identity(item));
  }

  auto merged = Json::array();
  std::map<Json, std::size_t> placed;
  std::size_t next = 0;
  const auto keep_those_before = [&](std::size_t end) {
    for (; next < end; ++next) {
      if (!named.contains(kept[next][key])) merged.push_back(kept[next]);
    }
  };
  for (const auto& item : patch) {
    if (directs(item, "replace") || directs(item, "delete")) continue;
    const auto position = positions.find(item[key]);
    if (position != positions.end()) keep_those_before(position->second);
    const auto [place, is_first] = placed.try_emplace(item[key], merged.size());
    if (is_first) merged.push_back(position == positions.end() ? Json() : kept[position->second]);
    merge_object(merged[place->second], item);
  }
  keep_those_before(kept.size());
  return merged;
}

void retain_keys(Json& target, const Json& names) {
  auto retained = Json::object();
  for (const auto& name : names) {
    if (name.is_string() && target.contains(name)) retained[name] = std::move(target[name]);
  }
  target = std::move(retained);
}

void merge_object(Json& target, const Json& patch) {
  if (!target.is_object() || directs(patch, "replace")) target = Json::object();
  if (patch.contains("$retainKeys")) retain_keys(target, patch["$retainKeys"]);
  for (const auto& [name, value] : patch.get_ref<const Json::object_t&>()) {
    if (name == "$patch" || name == "$retainKeys" || name.starts_with("$setElementOrder/")) continue;
    if (name.starts_with('$')) throw Error(fmt::format("the directive {:?} is not supported", name));
    if (value.is_null() || directs(value, "delete")) {
      target.erase(name);
    } else if (value.is_object()) {
      merge_object(target[name], value);
    } else if (const auto key = merge_key_of(name); value.is_array() && !key.empty()) {
      target[name] = merge_list(target[name], value, name, key);
    } else {
      target[name] = value;
    }
  }
}

}  // namespace

void merge_into_job(Json& job, const Json& patch) {
  if (!patch.is_object()) throw Error("the patch must be an object");
  merge_object(job, patch);
}

}  // namespace troupe::optimize
