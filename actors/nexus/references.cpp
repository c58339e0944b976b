#include <map>

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/references.hpp>

namespace troupe::nexus {
namespace {

/// Where in a spec each kind of source is named.
struct Spelling {
  const Kind& kind;
  std::string_view whole;
  std::string_view one_key;
  std::string_view mounts;
};

}  // namespace

std::vector<Reference> references_of(const Object& object) {
  const auto kind = object.kind();
  if (kind == workgroup_kind) return {};
  const bool legacy = kind == legacy_kind;
  const auto environment = legacy ? object["spec"] : object["spec"]["runtimeEnvironment"];
  const auto variables = environment[legacy ? "env" : "environmentVariables"];
  const auto mapped = environment[legacy ? "envFrom" : "mappedEnvironmentVariables"];

  std::vector<Reference> references;
  for (const auto& spelling :
       {Spelling{kinds::secret, "secretRef", "secretKeyRef", "secretFileMounts"},
        Spelling{kinds::config_map, "configMapRef", "configMapKeyRef", "configurationFileMounts"}}) {
    std::map<std::string, bool> optional_by_name;
    const auto mention = [&](JsonView name, JsonView optional) {
      if (!name.is_string() || name.empty()) return;
      bool& every_time = optional_by_name.try_emplace(name.string(), true).first->second;
      every_time = every_time && optional.boolean().value_or(false);
    };
    for (const auto entry : mapped.elements())
      mention(entry[spelling.whole]["name"], entry[spelling.whole]["optional"]);
    for (const auto variable : variables.elements()) {
      const auto source = variable["valueFrom"][spelling.one_key];
      mention(source["name"], source["optional"]);
    }
    if (!legacy) {
      for (const auto& mount : environment[spelling.mounts].members()) mention(mount.name, {});
    }
    for (const auto& [name, optional] : optional_by_name)
      references.push_back({spelling.kind, name, optional});
  }
  return references;
}

}  // namespace troupe::nexus
