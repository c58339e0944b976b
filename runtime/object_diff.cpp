#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/redaction.hpp>
#include <troupe/base/text.hpp>
#include <troupe/runtime/object_diff.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_value_bytes = 2048;

struct Leaf {
  std::string text;
  std::string shown;
  bool masked = false;
};
using Leaves = std::map<std::string, Leaf>;

bool names_a_credential(std::string_view name) {
  auto plain = to_lower(name);
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == '-' || letter == '.'; });
  constexpr std::array words{"token",      "password", "passwd",         "credential",
                             "privatekey", "apikey",   "accesskey",      "secretkey",
                             "keydata",    "cookie",   "requestheaders", "lastappliedconfiguration"};
  return plain.ends_with("secret") || plain.ends_with("authorization") ||
         std::ranges::any_of(words, [&](const char* word) { return plain.contains(word); });
}

bool is_bookkeeping(const std::string& parent, const std::string& name) {
  static const std::set<std::string> in_metadata{
      "managedFields", "resourceVersion", "uid", "generation", "creationTimestamp", "name", "namespace"};
  if (parent.empty()) return name == "apiVersion" || name == "kind";
  return parent == "metadata" && in_metadata.contains(name);
}

std::string path_to(const std::string& parent, const std::string& name) {
  const bool plain = !name.empty() && std::ranges::all_of(name, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
  });
  if (!plain) return fmt::format("{}[{:?}]", parent, name);
  return parent.empty() ? name : parent + "." + name;
}

void flatten(const Json& value, const std::string& path, bool masked, Leaves& leaves) {
  if (value.is_object() && !value.empty()) {
    // As in a container's `env`.
    const auto name = value.find("name");
    const bool named_so =
        name != value.end() && name->is_string() && names_a_credential(name->get<std::string>());
    for (const auto& [member, its] : value.items()) {
      if (is_bookkeeping(path, member)) continue;
      flatten(its, path_to(path, member),
              masked || names_a_credential(member) || (named_so && member == "value"), leaves);
    }
  } else if (value.is_array() && !value.empty()) {
    for (std::size_t at = 0; at < value.size(); ++at)
      flatten(value[at], fmt::format("{}[{}]", path, at), masked, leaves);
  } else if (!value.is_null()) {
    const auto shown = value.is_string() ? Json(redact(value.get_ref<const std::string&>())) : value;
    leaves[path] = {to_text(value), to_text(shown), masked && value.is_string()};
  }
}

Leaves leaves_of(const Object& object) {
  Leaves leaves;
  if (!object) return leaves;
  flatten(object.tree(), "", false, leaves);
  const bool is_secret = object["kind"].is("Secret");
  for (auto& [path, leaf] : leaves) {
    if (is_secret && (path.starts_with("data") || path.starts_with("stringData"))) leaf.masked = true;
  }
  return leaves;
}

std::string line(char sign, const std::string& path, const Leaf& leaf) {
  const auto shown = leaf.masked ? masked_text : truncate_utf8(leaf.shown, max_value_bytes);
  return fmt::format("{} {}: {}{}\n", sign, path, shown,
                     !leaf.masked && shown.size() < leaf.shown.size() ? "..." : "");
}

}  // namespace

std::string object_diff(const Object& before, const Object& after) {
  std::map<std::string, std::pair<std::optional<Leaf>, std::optional<Leaf>>> both;
  for (auto& [path, leaf] : leaves_of(before)) both[path].first = std::move(leaf);
  for (auto& [path, leaf] : leaves_of(after)) both[path].second = std::move(leaf);
  std::string text;
  for (const auto& [path, sides] : both) {
    const auto& [was, is] = sides;
    if (was && is && was->text == is->text) continue;
    if (was) text += line('-', path, *was);
    if (is) text += line('+', path, *is);
  }
  return text;
}

}  // namespace troupe
