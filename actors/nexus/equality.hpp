// When a copy is close enough to need no write. The original drops empty values and adds `divisor: "0"`.
#pragma once

#include <troupe/k8s/objects/object.hpp>

namespace troupe::nexus {

bool same_spec(JsonView left, JsonView right);
/// The `data` and `binaryData` of two Secrets or ConfigMaps. A key with an empty value is still a key.
bool same_data(const Object& left, const Object& right);

}  // namespace troupe::nexus
