// The life of a job: its phases, and the stage commands that users give. Nothing here reads or writes a
// cluster.
#pragma once

#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/jobs/kinds.hpp>

namespace troupe::kuscia {

struct JobWorld {
  Sides sides;
  /// By their Domains: the parties that are not partners, and those that have no Domain.
  std::set<std::string> own;
  std::set<std::string> unregistered;
  /// The phase of each of the job's tasks that exists, by name.
  StringMap tasks;
  bool approval_is_manual = false;
  /// If approval is manual only for want of a setting: what to tell the user.
  std::string approval_excuse;
  Time now;
};

/// Why a job is not getting on.
struct Holdup {
  std::string reason;
  std::string note;
  /// It is part of a normal run, so only worth telling if it lasts.
  bool usual = true;

  bool operator==(const Holdup&) const = default;
};

/// The work comes first, and the status is written once that is done.
struct JobStep {
  JobStatus status;
  /// To be set on the job.
  StringMap labels;
  StringMap annotations;
  bool assign_task_ids = false;
  bool stop_tasks = false;
  bool delete_unsucceeded_tasks = false;
  /// The places of the steps whose tasks are to be created.
  std::vector<std::size_t> start;
  std::optional<Holdup> holdup;
};

/// Throws Error for a party without a Namespace, and for partners of both protocols.
JobStep next_step(const KusciaJob& job, const JobWorld& world);

/// What becomes of a step's status when its work goes wrong.
void note_failed_restart(JobStatus& status, const JobWorld& world, const Error& error);
void note_taken_name(JobStatus& status, const std::string& task_id);

/// Nothing more will happen to it. A Failed job can still be restarted.
bool is_over(const Object& job);

}  // namespace troupe::kuscia
