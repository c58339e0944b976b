// Parts for building objects of kinds that have no struct.
#pragma once

#include <troupe/base/json.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe {

/// Its type and metadata, and nothing else.
Json blank_object(const Kind& kind, const Metadata& metadata);
/// Makes `owner` the controller, and holds up its deletion in the foreground.
OwnerReference controller_reference(const Object& owner);
/// An entry of a container's `env`.
Json env_variable(std::string_view name, std::string_view value);

}  // namespace troupe
