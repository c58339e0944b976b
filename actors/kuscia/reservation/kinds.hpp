// A TaskResourceGroup holds a task's pods back until enough parties have room. Each has a TaskResource.
#pragma once

#include <troupe/actors/kuscia/common/app_image.hpp>
#include <troupe/actors/kuscia/common/progress.hpp>

namespace troupe::kuscia {

namespace phase {
inline constexpr const char* creating = "Creating";
inline constexpr const char* reserving = "Reserving";
inline constexpr const char* reserve_failed = "ReserveFailed";
inline constexpr const char* reserved = "Reserved";
inline constexpr const char* schedulable = "Schedulable";
}  // namespace phase

inline constexpr std::int64_t default_reserved_seconds = 30;
inline constexpr std::int64_t default_lifecycle_seconds = 300;
inline constexpr std::int64_t default_retry_seconds = 30;
inline std::int64_t positive_or(std::int64_t value, std::int64_t fallback) {
  return value > 0 ? value : fallback;
}

inline constexpr const char* group_expired = "TaskResourceGroupExpired";

struct MemberPod {
  std::string name;

  bool operator==(const MemberPod&) const = default;
  static void schema(Schema<MemberPod>& s);
};
TROUPE_FIELDS(MemberPod, name)

struct GroupMember {
  std::string domain_ID;
  std::string role;
  std::int64_t min_reserved_pods = 0;
  std::string task_resource_name;
  std::vector<MemberPod> pods;

  bool operator==(const GroupMember&) const = default;
  static void schema(Schema<GroupMember>& s);
};
TROUPE_FIELDS(GroupMember, domain_ID, role, min_reserved_pods, task_resource_name, pods)

struct GroupSpec {
  std::string initiator;
  std::int64_t min_reserved_members = 0;
  std::int64_t resource_reserved_seconds = 0;
  std::int64_t retry_interval_seconds = 0;
  std::int64_t lifecycle_seconds = 0;
  std::vector<GroupMember> parties;
  std::vector<GroupMember> out_of_controlled_parties;

  std::int64_t member_count() const { return std::ssize(parties) + std::ssize(out_of_controlled_parties); }
  std::chrono::seconds lifecycle() const;
  std::chrono::seconds retry_interval() const;
  bool operator==(const GroupSpec&) const = default;
  static void schema(Schema<GroupSpec>& s);
};
TROUPE_FIELDS(GroupSpec, initiator, min_reserved_members, resource_reserved_seconds, retry_interval_seconds,
              lifecycle_seconds, parties, out_of_controlled_parties)

struct GroupStatus {
  std::string phase;
  std::int64_t retry_count = 0;
  Milestones conditions;
  std::optional<Time> start_time;
  std::optional<Time> last_transition_time;
  std::optional<Time> completion_time;

  void enter(std::string next, Time now) {
    phase = std::move(next);
    last_transition_time = now;
  }
  bool operator==(const GroupStatus&) const = default;
  static void schema(Schema<GroupStatus>& s);
};
TROUPE_FIELDS(GroupStatus, phase, retry_count, conditions, start_time, last_transition_time, completion_time)

struct TaskResourceGroup {
  static inline const Kind kind{api_version, "TaskResourceGroup"};
  Metadata metadata;
  GroupSpec spec;
  GroupStatus status;

  static void schema(Schema<TaskResourceGroup>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(TaskResourceGroup, metadata, spec, status)

struct ReservedPod {
  std::string name;
  Resources resources;

  static void schema(Schema<ReservedPod>& s);
};
TROUPE_FIELDS(ReservedPod, name, resources)

struct TaskResourceSpec {
  std::string initiator;
  std::string role;
  std::int64_t min_reserved_pods = 0;
  std::int64_t resource_reserved_seconds = 0;
  std::vector<ReservedPod> pods;

  static void schema(Schema<TaskResourceSpec>& s);
};
TROUPE_FIELDS(TaskResourceSpec, initiator, role, min_reserved_pods, resource_reserved_seconds, pods)

struct TaskResourceStatus {
  std::string phase;
  Milestones conditions;
  std::optional<Time> start_time;
  std::optional<Time> last_transition_time;
  std::optional<Time> completion_time;

  static void schema(Schema<TaskResourceStatus>& s);
};
TROUPE_FIELDS(TaskResourceStatus, phase, conditions, start_time, last_transition_time, completion_time)

/// It has no status subresource: the status is written with the object.
struct TaskResource {
  static inline const Kind kind{api_version, "TaskResource"};
  Metadata metadata;
  TaskResourceSpec spec;
  TaskResourceStatus status;

  static void schema(Schema<TaskResource>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(TaskResource, metadata, spec, status)

std::vector<Json> reservation_crds();

}  // namespace troupe::kuscia

// Compiled once, in kinds.cpp.
namespace troupe::detail {
extern template const Layout& layout_of<kuscia::TaskResourceGroup>();
extern template const Layout& layout_of<kuscia::GroupStatus>();
extern template const Layout& layout_of<kuscia::TaskResource>();
extern template const Layout& layout_of<kuscia::TaskResourceStatus>();
}  // namespace troupe::detail
