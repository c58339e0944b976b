#include <set>

#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

void validate_names(const Json& definition, Problems& problems) {
  const Json& spec = at(definition, "spec");
  const std::string& group = text_at(spec, "group");
  if (text_at(definition, "metadata", "name") != text_at(spec, "names", "plural") + "." + group) {
    problems.invalid("metadata.name", R"(must be spec.names.plural+"."+spec.group)");
  }
  if (!is_dns_subdomain(group) || !group.contains('.'))
    problems.invalid("spec.group", "should be a domain with at least one dot");
  for (const std::string name : {"plural", "kind"}) {
    const std::string& value = text_at(spec, "names", name);
    if (!is_dns_label(name == "kind" ? to_lower(value) : value))
      problems.invalid("spec.names." + name, "must be a DNS-1035 label");
  }
  const std::string& scope = text_at(spec, "scope");
  if (scope != "Cluster" && scope != "Namespaced") problems.unsupported("spec.scope", "Cluster, Namespaced");
  for (const ResourcePtr& builtin : builtin_resources()) {
    if (builtin->collection == text_at(definition, "metadata", "name"))
      throw not_modelled("a CRD for the built-in " + builtin->collection);
  }
}

// Returns the name of the storage version.
std::string validate_versions(const Json& definition, Problems& problems) {
  const Json& versions = at(definition, "spec", "versions");
  std::set<std::string> names;
  std::vector<std::string> stored;
  for (std::size_t i = 0; i < versions.size(); ++i) {
    const std::string path = child_path("spec.versions", i);
    const std::string& name = text_at(versions[i], "name");
    if (!is_dns_label(name)) problems.invalid(path + ".name", "must be a DNS-1035 label");
    if (!names.insert(name).second) problems.invalid("spec.versions", "must contain unique version names");
    if (is_true(at(versions[i], "storage"))) stored.push_back(name);
    const Json& schema = at(versions[i], "schema", "openAPIV3Schema");
    if (schema.is_object()) {
      custom_schema(
          to_text(schema), text_at(definition, "metadata", "name"),
          versions.size() == 1 ? "spec.validation.openAPIV3Schema" : path + ".schema.openAPIV3Schema");
    } else {
      problems.required(path + ".schema.openAPIV3Schema");
    }
  }
  if (stored.size() == 1) return stored.front();
  problems.invalid("spec.versions", "must have exactly one version marked as storage version");
  return {};
}

// A real server does this in a second write, a moment later.
void establish(Json& definition, const std::string& storage_version) {
  Json& status = definition["status"];
  status["acceptedNames"] = at(definition, "spec", "names");
  if (!contains(at(status, "storedVersions"), storage_version))
    status["storedVersions"].push_back(storage_version);
  if (!at(status, "conditions").empty()) return;
  const auto add = [&](const char* type, const char* reason, const char* message) {
    status["conditions"].push_back({{"type", type},
                                    {"status", "True"},
                                    {"reason", reason},
                                    {"message", message},
                                    {"lastTransitionTime", at(definition, "metadata", "creationTimestamp")}});
  };
  add("NamesAccepted", "NoConflicts", "no conflicts found");
  add("Established", "InitialNamesAccepted", "the initial names have been accepted");
}

}  // namespace

void admit_definition(Admission& admission) {
  if (text_at(admission.object, "spec", "conversion", "strategy") != "None")
    throw not_modelled("conversion webhooks");
  validate_names(admission.object, admission.problems);
  require_unchanged(admission, "spec.scope");
  require_unchanged(admission, "spec.names.kind");
  establish(admission.object, validate_versions(admission.object, admission.problems));
}

}  // namespace troupe::sim
