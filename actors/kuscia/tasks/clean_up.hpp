// Deletes what a task has made. Its Services go with their pods, and its TaskResources with their group.
#pragma once

#include <troupe/actors/core/api/family.hpp>

namespace troupe::kuscia {

/// A failed task keeps its ConfigMaps and group for whoever looks into it, and any task its failed pods.
enum class Ending : std::uint8_t { succeeded, failed, deleted };

Task<> clean_up(Context& ctx, std::string task_name, std::string task_uid, Ending ending);
/// Declares what that needs for the controller that calls it, and adds the one that cleans up after deleted
/// tasks. They have no finalizer, so it starts from the objects.
void add_clean_up(Family& family, Controller& user, Duration grace);

}  // namespace troupe::kuscia
