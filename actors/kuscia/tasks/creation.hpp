// The first steps of a task: its ports, and then its objects.
#pragma once

#include <troupe/actors/kuscia/common/attempts.hpp>
#include <troupe/actors/kuscia/tasks/kinds.hpp>

namespace troupe::kuscia {

inline constexpr const char* ports_allocated = "PortsAllocated";
inline constexpr const char* objects_created = "ResourceCreated";
/// An annotation of a task's group: the domains, with commas, whose consent its pods needed.
inline constexpr const char* own_code_in_domains = "kuscia.secretflow/own-code-in";

/// Each records its work in `status` and gives true, or gives false if it must wait: for the port pool, or
/// for the objects of an earlier task of this name to go. `home` is the own domain.
Task<bool> allocate_task_ports(Context& ctx, const Attempt& reads, const KusciaTask& task,
                               const std::string& home, TaskStatus& status);
Task<bool> create_task_objects(Context& ctx, const Attempt& reads, const KusciaTask& task,
                               const std::string& home, TaskStatus& status);

}  // namespace troupe::kuscia
