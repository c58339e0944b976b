#include <algorithm>

#include <nlohmann/json.hpp>

#include <troupe/base/log.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/config/declaration.hpp>

namespace troupe::detail {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{1} << 20;

void expect_map(const Json& value, const std::string& origin) {
  if (!value.is_object() && !value.is_null()) throw usage_error(origin, "must be a map of settings");
}

Json load(const std::filesystem::path& path, std::string_view named_by) {
  std::string text;
  try {
    text = read_file(path, max_file_bytes);
  } catch (const Error& error) {
    throw usage_error(named_by, error.what());
  }
  Json document;
  try {
    document = parse_yaml(text);
  } catch (const Error& error) {
    throw usage_error(path.string(), error.what());
  }
  expect_map(document, path);
  return document;
}

std::string scalar_text(const Declaration& setting, const Json& value, const std::string& origin) {
  if (value.is_string()) return value;
  if (value.is_structured() || value.is_null()) {
    throw usage_error(origin,
                      setting.is_list() ? "must be a list of plain values" : "must be one plain value");
  }
  // What was typed is lost: `off` is false by now, and `1.10` is 1.1.
  if ((setting.holds<std::string>() || setting.is_list()) && !value.is_number_integer()) {
    throw usage_error(origin,
                      std::string("YAML reads this as a ") + value.type_name() + "; put it in quotes");
  }
  return value.dump();
}

void offer(Declaration& setting, const Json& value, Rank rank, const std::string& origin) {
  if (value.is_null() || value == "") return;
  std::vector<std::string> texts;
  if (value.is_array() && setting.is_list()) {
    for (const auto& item : value) texts.push_back(scalar_text(setting, item, origin));
  } else {
    texts = setting.texts_of(scalar_text(setting, value, origin));
  }
  setting.offer({rank, origin, std::move(texts)});
}

void offer_known(Section& section, const std::string& key, const Json& value, const std::string& origin) {
  auto* const setting = section.find(key);
  if (setting == nullptr) throw usage_error(origin, "unknown key");
  offer(*setting, value, Rank::config_file, origin);
}

}  // namespace

void read_config_file(Sections sections, const std::filesystem::path& path) {
  const auto document = load(path, sections.front()->find("config")->best->origin);
  const auto families = sections.subspan(1);
  for (const auto& [key, value] : document.items()) {
    const auto origin = path.string() + ": " + key;
    if (key == "config") throw usage_error(origin, "one file cannot name another");
    const auto family = std::ranges::find(families, key, &Section::name);
    if (family == families.end()) {
      offer_known(*sections.front(), key, value, origin);
      continue;
    }
    expect_map(value, origin);
    for (const auto& inner : value.items()) {
      offer_known(**family, inner.key(), inner.value(), origin + '.' + inner.key());
    }
  }
}

void read_own_file(Section& section, const StringMap& environment) {
  if (!section.own_file) return;
  const auto path = section.own_file(environment);
  // A file that cannot even be looked at is reported by the read.
  if (std::error_code problem; !std::filesystem::exists(path, problem) && !problem) return;
  const auto document = load(path, section.name + " settings");
  for (const auto& [key, value] : document.items()) {
    if (auto* const setting = section.find(key)) {
      offer(*setting, value, Rank::own_file, path.string() + ": " + key);
    } else {
      log::warn("ignoring an unknown setting", {{"file", path.native()}, {"key", key}});
    }
  }
}

}  // namespace troupe::detail
