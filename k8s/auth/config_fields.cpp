#include <nlohmann/json.hpp>

#include <troupe/base/terminal.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/auth/config_fields.hpp>

namespace troupe {

ConfigFields::ConfigFields(const Json& value, std::string place) : value_(&value), place_(std::move(place)) {
  if (!value.is_object() && !value.is_null()) throw error("the document", "must be a map");
}

Error ConfigFields::error(const std::string& key, std::string_view problem) const {
  // The keys of as-user-extra are the author's own text.
  return Error(place_ + without_controls(truncate_utf8(key, 256)) + " " + std::string(problem));
}

const Json& ConfigFields::at(const std::string& key) const {
  static const Json absent;
  const auto found = value_->find(key);
  return found != value_->end() ? *found : absent;
}

const Json& ConfigFields::list(const std::string& key) const {
  if (has(key) && !at(key).is_array()) throw error(key, "must be a list");
  return at(key);
}

ConfigFields ConfigFields::child(const Json& value, const std::string& key) const {
  if (!value.is_object() && !value.is_null()) throw error(key, "must be a map");
  return {value, place_ + key + "."};
}

bool ConfigFields::has(const std::string& key) const { return !at(key).is_null(); }

std::string ConfigFields::text(const std::string& key) const {
  if (!has(key)) return {};
  if (!at(key).is_string()) throw error(key, "must be a string; put it in quotes");
  return at(key).get<std::string>();
}

bool ConfigFields::flag(const std::string& key) const {
  if (has(key) && !at(key).is_boolean()) throw error(key, "must be true or false");
  return at(key) == true;
}

std::vector<std::string> ConfigFields::texts(const std::string& key) const {
  std::vector<std::string> texts;
  for (const auto& item : list(key)) {
    if (!item.is_string()) throw error(key, "must be a list of strings; put each in quotes");
    texts.push_back(item.get<std::string>());
  }
  return texts;
}

ConfigFields ConfigFields::map(const std::string& key) const { return child(at(key), key); }

std::vector<ConfigFields> ConfigFields::maps(const std::string& key) const {
  std::vector<ConfigFields> maps;
  for (const auto& item : list(key))
    maps.push_back(child(item, key + "[" + std::to_string(maps.size()) + "]"));
  return maps;
}

std::vector<std::string> ConfigFields::keys() const {
  std::vector<std::string> keys;
  for (const auto& item : value_->items()) keys.push_back(item.key());
  return keys;
}

std::string ConfigFields::json(const std::string& key) const { return has(key) ? to_text(at(key)) : ""; }

std::string quoted_name(std::string_view name) {
  std::string out;
  append_json_string(out, truncate_utf8(name, 256));
  return out;
}

}  // namespace troupe
