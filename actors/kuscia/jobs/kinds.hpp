// KusciaJob: steps that depend on each other, each of which becomes a KusciaTask.
#pragma once

#include <set>

#include <troupe/actors/kuscia/tasks/kinds.hpp>

namespace troupe::kuscia {

namespace phase {
inline constexpr const char* initialized = "initialized";
inline constexpr const char* awaiting_approval = "AwaitingApproval";
inline constexpr const char* approval_reject = "ApprovalReject";
inline constexpr const char* suspended = "Suspended";
inline constexpr const char* cancelled = "Cancelled";
}  // namespace phase

struct StepParty {
  std::string domain_ID;
  std::string role;
  std::optional<Resources> resources;
  std::vector<BandwidthLimit> bandwidth_limits;

  static void schema(Schema<StepParty>& s);
};
TROUPE_FIELDS(StepParty, domain_ID, role, resources, bandwidth_limits)

struct Step {
  std::string alias;
  std::string task_ID;
  std::vector<std::string> dependencies;
  bool tolerable = false;
  std::int64_t priority = 0;
  std::string app_image;
  std::string task_input_config;
  ScheduleConfig schedule_config;
  std::vector<StepParty> parties;

  static void schema(Schema<Step>& s);
};
TROUPE_FIELDS(Step, alias, task_ID, dependencies, tolerable, priority, app_image, task_input_config,
              schedule_config, parties)

struct JobSpec {
  std::string flow_ID;
  std::string initiator;
  std::string schedule_mode = "Strict";
  std::int64_t max_parallelism = 1;
  std::vector<Step> tasks;

  /// Of all its steps.
  std::set<std::string> domains() const;
  static void schema(Schema<JobSpec>& s);
};
TROUPE_FIELDS(JobSpec, flow_ID, initiator, schedule_mode, max_parallelism, tasks)

struct JobStatus {
  std::string phase;
  std::string reason;
  std::string message;
  Milestones conditions;
  /// Both by domain.
  StringMap approve_status;
  StringMap stage_status;
  /// By task ID.
  StringMap task_status;
  /// Only interconn uses it.
  std::map<std::string, std::vector<PartyProgress>> party_task_create_status;
  std::optional<Time> start_time;
  std::optional<Time> completion_time;
  std::optional<Time> last_reconcile_time;

  bool operator==(const JobStatus&) const = default;
};
TROUPE_FIELDS(JobStatus, phase, reason, message, conditions, approve_status, stage_status, task_status,
              party_task_create_status, start_time, completion_time, last_reconcile_time)

struct KusciaJob {
  static inline const Kind kind{api_version, "KusciaJob"};
  Metadata metadata;
  JobSpec spec;
  JobStatus status;

  /// It has partners, whichever protocol they speak.
  bool is_interconn() const;
  static void schema(Schema<KusciaJob>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(KusciaJob, metadata, spec, status)

Json job_crd();

}  // namespace troupe::kuscia

// Compiled once, in kinds.cpp.
namespace troupe::detail {
extern template const Layout& layout_of<kuscia::KusciaJob>();
extern template const Layout& layout_of<kuscia::JobStatus>();
}  // namespace troupe::detail
