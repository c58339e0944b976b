#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include <troupe/actors/nexus/policy.hpp>

namespace troupe::nexus {
namespace {

// Each selector is matched against each shard in every pass.
constexpr std::size_t max_annotation_bytes = 16 << 10;
constexpr std::size_t max_stages = 32;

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
  if (object.metadata()["annotations"].empty()) return {};
  read(object, keep_annotation, parse_flag);
  return {.names = read(object, api_group + "/shards", parse_names),
          .selector = read(object, api_group + "/shard-selector", parse_selector),
          .rollout = read(object, api_group + "/rollout", parse_stages),
          .paused = read(object, api_group + "/paused", parse_flag)};
}

bool is_kept(const Object& object) {
  const auto value = object.metadata()["annotations"][keep_annotation];
  return value && !value.is("false");
}

bool Policy::selects(const ShardInfo& shard) const {
  return (names.empty() || names.contains(shard.name)) && selector.matches(shard.labels);
}

std::vector<ShardNames> Policy::stages(const std::vector<ShardInfo>& shards) const {
  std::vector<const ShardInfo*> left;
  for (const auto& shard : shards) {
    if (selects(shard)) left.push_back(&shard);
  }
  std::vector<ShardNames> all;
  const auto take = [&](const Stage& stage) {
    ShardNames taken;
    std::erase_if(left, [&](const ShardInfo* shard) {
      if (stage.count == 0 ? !stage.selector.matches(shard->labels) : taken.size() == stage.count)
        return false;
      taken.push_back(shard->name);
      return true;
    });
    if (!taken.empty()) all.push_back(std::move(taken));
  };
  std::ranges::for_each(rollout, take);
  const Stage rest{.count = rollout.empty() ? 0 : rollout.back().count};
  while (!left.empty()) take(rest);
  return all;
}

}  // namespace troupe::nexus
