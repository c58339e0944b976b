// What server-side apply would do, worked out on this side.
#pragma once

#include <optional>
#include <span>
#include <string>

#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// Applying `intent` as `manager` would change nothing in `live`: it would set no field and remove none.
/// `live` has been through a Trim that names the manager. When in doubt the answer is no.
bool is_applied(JsonView intent, const Object& live, std::string_view manager);

/// One of `old_managers` still has an Update entry in `live`, which has been through a Trim that names them.
bool needs_migration(const Object& live, std::span<const std::string> old_managers);

/// The JSON patch that hands the fields of the old managers' Update entries to `manager`'s Apply entry, so
/// that its next apply can remove them. `live` is untrimmed. Empty if there is nothing to hand over.
std::optional<std::string> migration_patch(const Object& live, std::span<const std::string> old_managers,
                                           std::string_view manager, std::string_view subresource = {});

}  // namespace troupe
