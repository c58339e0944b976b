#include <nlohmann/json.hpp>

#include <troupe/k8s/objects/manifest.hpp>

namespace troupe {

Json blank_object(const Kind& kind, const Metadata& metadata) {
  return {{"apiVersion", kind.api_version}, {"kind", kind.name}, {"metadata", to_tree(metadata)}};
}

OwnerReference controller_reference(const Object& owner) {
  auto kind = owner.kind();
  return {.api_version = std::move(kind.api_version),
          .kind = std::move(kind.name),
          .name = std::string(owner.name()),
          .uid = std::string(owner.uid()),
          .controller = true,
          .block_owner_deletion = true};
}

Json env_variable(std::string_view name, std::string_view value) {
  return {{"name", name}, {"value", value}};
}

}  // namespace troupe
