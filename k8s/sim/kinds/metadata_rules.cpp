#include <algorithm>
#include <set>

#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/sim/kinds/rules.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

constexpr std::size_t max_annotation_bytes = std::size_t{256} << 10U;

// Empty if the name is valid.
std::string_view broken_name_rule(const std::string& name, Resource::Names names) {
  switch (names) {
    case Resource::Names::subdomain:
      return is_dns_subdomain(name) ? "" : "must be a lowercase RFC 1123 subdomain";
    case Resource::Names::label: return is_dns_label(name) ? "" : "must be a lowercase RFC 1123 label";
    case Resource::Names::service:
      return is_dns_label(name) && name.front() >= 'a' ? "" : "must be a DNS-1035 label";
    default:
      return name != "." && name != ".." && name.find_first_of("/%") == std::string::npos
                 ? ""
                 : "may not be '.' or '..' or contain '/' or '%'";
  }
}

void validate_name(const Json& metadata, Resource::Names names, Problems& problems) {
  const auto check = [&](const char* field, const std::string& name) {
    const std::string_view rule = broken_name_rule(name, names);
    if (!rule.empty())
      problems.invalid(child_path("metadata", field),
                       to_text(at(metadata, field)) + ": " + std::string(rule));
  };
  if (std::string prefix = text_at(metadata, "generateName"); !prefix.empty()) {
    if (prefix.size() > 1 && prefix.back() == '-') prefix.back() = 'a';
    check("generateName", prefix);
  }
  if (text_at(metadata, "name").empty()) {
    problems.required("metadata.name", "name or generateName is required");
  } else {
    check("name", text_at(metadata, "name"));
  }
}

void validate_annotations(const Json& annotations, Problems& problems) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : members(annotations)) {
    if (!is_qualified_name(to_lower(key)))
      problems.invalid("metadata.annotations", to_text(key) + ": must be a qualified name");
    bytes += key.size() + text_of(value).size();
  }
  if (bytes > max_annotation_bytes) problems.too_long("metadata.annotations", max_annotation_bytes);
}

void validate_owners(const Json& owners, Problems& problems) {
  int controllers = 0;
  for (const Json& owner : elements(owners)) {
    for (const std::string field : {"apiVersion", "kind", "name", "uid"}) {
      if (text_at(owner, field).empty())
        problems.invalid("metadata.ownerReferences." + field, field + " must not be empty");
    }
    if (is_true(at(owner, "controller")) && ++controllers > 1) {
      problems.invalid("metadata.ownerReferences", "Only one reference can have Controller set to true");
    }
  }
}

void validate_finalizers(Admission& admission, const Resource& resource) {
  const Json& finalizers = at(admission.object, "metadata", "finalizers");
  const Json& old_metadata = at(admission.old, "metadata");
  std::set<std::string_view> old_names;
  for (const Json& finalizer : elements(at(old_metadata, "finalizers"))) old_names.insert(text_of(finalizer));
  const bool needs_domain =
      !resource.is(Resource::custom) && resource.kind.group().find('.') == std::string::npos;
  for (std::size_t i = 0; i < finalizers.size(); ++i) {
    const std::string& name = text_of(finalizers[i]);
    const bool standard = name == "kubernetes" || name == orphan_finalizer || name == foreground_finalizer;
    if (!is_qualified_name(name)) {
      admission.problems.invalid("metadata.finalizers", to_text(name) + ": must be a qualified name");
    } else if (needs_domain && !standard && !name.contains('/')) {
      admission.problems.invalid(
          child_path("metadata.finalizers", i),
          to_text(name) + ": name is neither a standard finalizer name nor is it fully qualified");
    }
    if (old_metadata.contains("deletionTimestamp") && !old_names.contains(name)) {
      admission.problems.forbidden(
          "metadata.finalizers",
          "no new finalizers can be added if the object is being deleted, found " + to_text(name));
    }
  }
  if (contains(finalizers, orphan_finalizer) && contains(finalizers, foreground_finalizer)) {
    admission.problems.invalid("metadata.finalizers",
                               "finalizer orphan and foregroundDeletion cannot be both set");
  }
}

}  // namespace

void validate_labels(const Json& labels, const std::string& path, Problems& problems) {
  for (const auto& [key, value] : members(labels)) {
    if (!is_qualified_name(key))
      problems.invalid(path, to_text(key) + ": a label's key must be a qualified name");
    if (!is_label_value(text_of(value))) {
      problems.invalid(path, to_text(value) +
                                 ": a label's value must be at most 63 letters, digits, '-', '_' or '.', "
                                 "alphanumeric at both ends");
    }
  }
}

void require_unchanged(Admission& admission, const std::string& path) {
  if (!admission.creating() && at_path(admission.object, path) != at_path(admission.old, path)) {
    admission.problems.invalid(path, "field is immutable");
  }
}

void validate_metadata(Admission& admission, const Resource& resource) {
  const Json& metadata = at(admission.object, "metadata");
  validate_name(metadata, resource.names, admission.problems);
  validate_labels(at(metadata, "labels"), "metadata.labels", admission.problems);
  validate_annotations(at(metadata, "annotations"), admission.problems);
  validate_owners(at(metadata, "ownerReferences"), admission.problems);
  validate_finalizers(admission, resource);
  for (const char* path :
       {"metadata.uid", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds"}) {
    require_unchanged(admission, path);
  }
}

}  // namespace troupe::sim
