// KusciaTask: one step of a computation, which becomes pods in the domain of each party.
#pragma once

#include <troupe/actors/kuscia/common/progress.hpp>
#include <troupe/actors/kuscia/common/rendering.hpp>

namespace troupe::kuscia {

/// 0 means the default.
struct ScheduleConfig {
  std::int64_t min_reserved_members = 0;
  std::int64_t resource_reserved_seconds = 0;
  std::int64_t lifecycle_seconds = 0;
  std::int64_t retry_interval_seconds = 0;

  static void schema(Schema<ScheduleConfig>& s);
};
TROUPE_FIELDS(ScheduleConfig, min_reserved_members, resource_reserved_seconds, lifecycle_seconds,
              retry_interval_seconds)

struct BandwidthLimit {
  std::string destination_ID;
  std::int64_t limit_KBps = 0;

  static void schema(Schema<BandwidthLimit>& s);
};
TROUPE_FIELDS(BandwidthLimit, destination_ID, limit_KBps)

struct TemplateOverlay {
  std::optional<std::int32_t> replicas;
  PodTemplate spec;
};
TROUPE_FIELDS(TemplateOverlay, replicas, spec)

struct TaskParty {
  std::string domain_ID;
  std::string role;
  std::string app_image_ref;
  std::int64_t min_reserved_pods = 0;
  std::vector<BandwidthLimit> bandwidth_limits;
  TemplateOverlay template_;  // NOLINT(readability-identifier-naming): the plain name is a keyword.

  Party party() const { return {domain_ID, role}; }
  static void schema(Schema<TaskParty>& s);
};
TROUPE_FIELDS(TaskParty, domain_ID, role, app_image_ref, min_reserved_pods, bandwidth_limits, template_)

struct TaskSpec {
  std::string initiator;
  std::string task_input_config;
  ScheduleConfig schedule_config;
  std::vector<TaskParty> parties;

  /// A party that is listed twice counts once, as its last entry has it.
  std::vector<TaskParty> distinct_parties() const;
  static void schema(Schema<TaskSpec>& s);
};
TROUPE_FIELDS(TaskSpec, initiator, task_input_config, schedule_config, parties)

struct PartyProgress {
  std::string domain_ID;
  std::string role;
  std::string phase;
  std::string message;

  Party party() const { return {domain_ID, role}; }
  bool operator==(const PartyProgress&) const = default;
  static void schema(Schema<PartyProgress>& s);
};
TROUPE_FIELDS(PartyProgress, domain_ID, role, phase, message)

struct TaskPorts {
  std::string domain_ID;
  std::string role;
  /// By "POD/PORT".
  std::map<std::string, std::int32_t> named_port;

  bool operator==(const TaskPorts&) const = default;
  static void schema(Schema<TaskPorts>& s);
};
TROUPE_FIELDS(TaskPorts, domain_ID, role, named_port)

struct PodReport {
  std::string ns;
  std::string pod_name;
  std::string pod_phase;
  std::string node_name;
  std::string reason;
  std::string message;
  std::string termination_log;
  std::optional<Time> create_time;
  std::optional<Time> schedule_time;
  std::optional<Time> start_time;
  std::optional<Time> ready_time;

  bool operator==(const PodReport&) const = default;
  static void schema(Schema<PodReport>& s);
};
TROUPE_FIELDS(PodReport, ns, pod_name, pod_phase, node_name, reason, message, termination_log, create_time,
              schedule_time, start_time, ready_time)

struct ServiceReport {
  std::string ns;
  std::string service_name;
  std::string port_name;
  std::int32_t port_number = 0;
  std::string scope;
  std::string reason;
  std::string message;
  std::optional<Time> create_time;
  std::optional<Time> ready_time;

  bool operator==(const ServiceReport&) const = default;
  static void schema(Schema<ServiceReport>& s);
};
TROUPE_FIELDS(ServiceReport, ns, service_name, port_name, port_number, scope, reason, message, create_time,
              ready_time)

struct TaskStatus {
  std::string phase;
  std::string reason;
  std::string message;
  /// The application reports it.
  std::optional<double> progress;
  Milestones conditions;
  std::vector<PartyProgress> party_task_status;
  std::vector<TaskPorts> allocated_ports;
  /// Both by "NAMESPACE/NAME".
  std::map<std::string, PodReport> pod_statuses;
  std::map<std::string, ServiceReport> service_statuses;
  std::optional<Time> start_time;
  std::optional<Time> completion_time;
  std::optional<Time> last_reconcile_time;

  /// Adds a Pending one if there is none.
  PartyProgress& entry_of(const Party& party);
  bool operator==(const TaskStatus&) const = default;
};
TROUPE_FIELDS(TaskStatus, phase, reason, message, progress, conditions, party_task_status, allocated_ports,
              pod_statuses, service_statuses, start_time, completion_time, last_reconcile_time)

struct KusciaTask {
  static inline const Kind kind{api_version, "KusciaTask"};
  Metadata metadata;
  TaskSpec spec;
  TaskStatus status;

  static void schema(Schema<KusciaTask>& s);
  static void crd(CrdOptions& c);
};
TROUPE_FIELDS(KusciaTask, metadata, spec, status)

Json task_crd();

}  // namespace troupe::kuscia

// Compiled once, in kinds.cpp.
namespace troupe::detail {
extern template const Layout& layout_of<kuscia::KusciaTask>();
extern template const Layout& layout_of<kuscia::TaskStatus>();
}  // namespace troupe::detail
