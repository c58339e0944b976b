#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include <troupe/actors/nexus/policy.hpp>

namespace troupe::nexus {
namespace {

// Each selector is matched against each shard in every pass.
constexpr std::size_t max_annotation_bytes = 16 << 10;
constexpr std::size_t max_stages = 32;

const std::string prefix = api_group + "/";
constexpr std::array<std::string_view, 5> known_keys{"shards", "shard-selector", "rollout", "paused",
                                                     "keep-on-delete"};

// A misspelt placement would send the object everywhere, and so would one that is given as a label.
void require_known_keys(const Object& object) {
  for (const auto& [key, value] : object.metadata()["annotations"].members()) {
    const auto name = key.string();
    if (!to_lower(name).starts_with(prefix)) continue;
    if (name.starts_with(prefix) && std::ranges::count(known_keys, name.substr(prefix.size())) > 0) continue;
    throw Error(fmt::format("annotation {}: there is no such key; those under {} are {}", name, prefix,
                            fmt::join(known_keys, ", ")));
  }
  for (const auto key : known_keys) {
    if (object.label(prefix + std::string(key)))
      throw Error(fmt::format("label {}{}: it must be an annotation", prefix, key));
  }
}

std::string obstacle_to(const Selector& stage, const std::vector<ShardInfo>& shards) {
  for (const auto& shard : shards) {
    if (shard.unknown_labels && !shard.unknown_labels->missing)
      return fmt::format("the stage {:?} may be for {}, whose labels cannot be read", stage.str(),
                         shard.name);
  }
  const auto matches = [&](const ShardInfo& shard) { return shard.matches(stage) == true; };
  return std::ranges::any_of(shards, matches) ? ""
                                              : fmt::format("the stage {:?} matches no shard", stage.str());
}

std::vector<std::string_view> items_of(std::string_view text, char separator) {
  auto items = split(text, separator);
  for (auto& item : items) item = trim(item);
  std::erase(items, "");
  if (items.empty()) throw Error("it is empty");
  return items;
}

Selector parse_selector(std::string_view text) {
  if (trim(text).empty()) throw Error("it is empty");
  return Selector::parse(trim(text));
}

std::set<std::string> parse_names(std::string_view text) {
  std::set<std::string> names;
  for (const auto name : items_of(text, ',')) {
    // Taken for a name, a selector or a list with the wrong separator would deselect every shard.
    if (name.find_first_of("=!;:[]()\"' \t\r\n") != std::string_view::npos)
      throw Error(fmt::format("{:?} is not a name: separate names with commas", name));
    names.emplace(name);
  }
  return names;
}

std::vector<Policy::Stage> parse_stages(std::string_view text) {
  std::vector<Policy::Stage> stages;
  for (const auto item : items_of(text, ';')) {
    if (stages.size() == max_stages) throw Error(fmt::format("it has over {} stages", max_stages));
    auto& [selector, count] = stages.emplace_back();
    if (item.find_first_not_of("0123456789") != std::string_view::npos) {
      selector = parse_selector(item);
    } else if (std::from_chars(item.begin(), item.end(), count).ec != std::errc() || count == 0) {
      throw Error(fmt::format("{} is not a number of shards", item));
    }
  }
  return stages;
}

bool parse_flag(std::string_view text) {
  if (text != "true" && text != "false") throw Error(R"(it must be "true" or "false")");
  return text == "true";
}

template <class Parse, class T = std::invoke_result_t<Parse, std::string_view>>
T read(const Object& object, const std::string& name, Parse parse) {
  const auto value = object.metadata()["annotations"][name];
  try {
    if (value.text().size() > max_annotation_bytes) throw Error("it is over 16 KiB");
    return value ? parse(value.string()) : T();
  } catch (const Error& error) {
    throw error.during("annotation " + name);
  }
}

}  // namespace

Policy policy_of(const Object& object) {
  require_known_keys(object);
  if (object.metadata()["annotations"].empty()) return {};
  read(object, keep_annotation, parse_flag);
  return {.names = read(object, api_group + "/shards", parse_names),
          .selector = read(object, api_group + "/shard-selector", parse_selector),
          .rollout = read(object, api_group + "/rollout", parse_stages),
          .paused = read(object, api_group + "/paused", parse_flag)};
}

bool is_kept(const Object& object) {
  if (object.label(keep_annotation).value_or("false") != "false") return true;
  return std::ranges::any_of(object.metadata()["annotations"].members(), [](const auto& annotation) {
    return to_lower(annotation.name.raw_string()).starts_with(prefix + "keep") &&
           !annotation.value.is("false");
  });
}

std::optional<bool> Policy::selects(const ShardInfo& shard) const {
  if (!names.empty() && !names.contains(shard.name)) return false;
  return shard.matches(selector);
}

std::vector<Wave> Policy::waves(const std::vector<ShardInfo>& shards) const {
  std::vector<const ShardInfo*> selected;
  std::vector<const ShardInfo*> deselected;
  for (const auto& shard : shards) {
    if (const auto is_selected = selects(shard)) (*is_selected ? selected : deselected).push_back(&shard);
  }
  std::vector<Wave> all;
  const auto add_wave = [&](const Stage& stage) {
    const auto take = [&](std::vector<const ShardInfo*>& left) {
      ShardNames taken;
      std::erase_if(left, [&](const ShardInfo* shard) {
        if (stage.count == 0 ? shard->matches(stage.selector) != true : taken.size() == stage.count)
          return false;
        taken.push_back(shard->name);
        return true;
      });
      return taken;
    };
    all.push_back({take(selected), take(deselected),
                   stage.selector.matches_everything() ? "" : obstacle_to(stage.selector, shards)});
  };
  std::ranges::for_each(rollout, add_wave);
  const Stage rest{.count = rollout.empty() ? 0 : rollout.back().count};
  while (!selected.empty() || !deselected.empty()) add_wave(rest);
  return all;
}

}  // namespace troupe::nexus
