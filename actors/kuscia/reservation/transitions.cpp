#include <fmt/format.h>

#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/reservation/transitions.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* all_reserved = "TaskResourcesReserved";
constexpr const char* group_failed = "TaskResourceGroupFailed";
/// The scheduler matches this text.
constexpr const char* retry_reason =
    "Last reserved resources and need retry since partners doesn't reserve resources";

std::string flaw_of(const GroupSpec& spec) {
  if (spec.initiator.empty()) return "it has no initiator";
  if (spec.member_count() == 0) return "it has no parties";
  if (spec.min_reserved_members <= spec.member_count()) return "";
  return fmt::format("minReservedMembers is {}, but there are {} parties", spec.min_reserved_members,
                     spec.member_count());
}

void pending(GroupStep& step, const TaskResourceGroup& group, Time now) {
  const auto flaw = flaw_of(group.spec);
  step.status.start_time = now;
  mark(step.status.conditions, "TaskResourceGroupValidated", flaw.empty(), now, flaw);
  step.status.enter(flaw.empty() ? phase::creating : phase::failed, now);
  step.name_resources = flaw.empty();
}

void creating(GroupStep& step, Time now) {
  step.name_resources = step.create_resources = true;
  mark(step.status.conditions, "TaskResourcesCreated", true, now);
  step.status.enter(phase::reserving, now);
}

void reserving(GroupStep& step, const TaskResourceGroup& group, const GroupWorld& world) {
  step.nudge_pods = true;
  // The leader's control plane decides, and tells our TaskResources.
  if (!world.leads && !is_bfia(group.metadata)) return;

  const auto& phases = world.resource_phases;
  const auto needed = group.spec.min_reserved_members;
  const auto remaining = group.spec.member_count() - std::ranges::count(phases, phase::failed);
  const auto end = [&](const char* next, const std::string& problem) {
    mark(step.status.conditions, all_reserved, problem.empty(), world.now, problem);
    step.status.enter(next, world.now);
  };
  if (std::ssize(phases) < needed) {
    end(phase::failed,
        fmt::format("There are {} task resources, and {} must be reserved", phases.size(), needed));
  } else if (std::ranges::count(phases, phase::reserved) >= needed) {
    end(phase::reserved, "");
  } else if (remaining < needed) {
    step.resources_become = phase::failed;
    end(value_of(group.metadata.labels, label::protocol_type) == "bfia" ? phase::failed
                                                                        : phase::reserve_failed,
        fmt::format("The remaining no-failed parties count {} is less than the schedulable threshold {}",
                    remaining, needed));
  }
}

void reserve_failed(GroupStep& step, const TaskResourceGroup& group, Time now) {
  const auto retry_at = group.status.last_transition_time.value_or(Time()) + group.spec.retry_interval();
  if (now < retry_at) {
    step.wake_at = std::min(retry_at, step.wake_at.value_or(retry_at));
    return;
  }
  step.resources_become = phase::reserving;
  ++step.status.retry_count;
  step.status.enter(phase::reserving, now);
}

void complete(GroupStep& step, const char* resources_become, const char* milestone, Time now) {
  step.resources_become = resources_become;
  mark(step.status.conditions, milestone, true, now);
  step.status.completion_time = now;
}

std::optional<Time> expiry_of(const TaskResourceGroup& group, bool leads) {
  const auto& current = group.status.phase;
  if (current == phase::reserved || current == phase::failed || (current == phase::reserving && !leads))
    return std::nullopt;
  return group.metadata.creation_timestamp.value_or(Time()) + group.spec.lifecycle();
}

Resources summed_resources(const Object& pod) {
  Resources sum;
  for (const auto container : pod["spec"]["containers"].elements()) {
    const auto own = decode<Resources>(container["resources"]);
    for (const auto& [name, amount] : own.requests) sum.requests[name] += amount;
    for (const auto& [name, amount] : own.limits) sum.limits[name] += amount;
  }
  return sum;
}

Metadata resource_metadata(const TaskResourceGroup& group, const GroupMember& member) {
  Metadata metadata{.name = member.task_resource_name,
                    .ns = member.domain_ID,
                    .labels = {{label::group_uid, group.metadata.uid}},
                    .annotations = {{annotation::initiator, group.spec.initiator},
                                    {annotation::group, group.metadata.name},
                                    {annotation::self_as_initiator, ""}}};
  copy_keys(group.metadata.labels, metadata.labels, {label::protocol_type});
  copy_keys(group.metadata.annotations, metadata.annotations,
            {annotation::job_id, annotation::task_id, annotation::task_alias, annotation::party_master});
  for (const auto& [list, protocol] :
       {std::pair(annotation::kuscia_parties, "kuscia"), std::pair(annotation::bfia_parties, "bfia")}) {
    const auto joined = value_of(group.metadata.annotations, list);
    if (std::ranges::count(split(joined, '_'), member.domain_ID) == 0) continue;
    metadata.annotations[list] = member.domain_ID;
    if (metadata.labels[label::protocol_type].empty()) metadata.labels[label::protocol_type] = protocol;
  }
  return metadata;
}

}  // namespace

GroupStep next_step(const TaskResourceGroup& group, const GroupWorld& world) {
  GroupStep step{.status = group.status, .wake_at = expiry_of(group, world.leads)};
  const auto& current = group.status.phase;
  if (step.wake_at && world.now >= *step.wake_at) {
    mark(step.status.conditions, group_expired, true, world.now, "Its lifecycle has run out");
    step.status.enter(phase::failed, world.now);
  } else if (current.empty() || current == phase::pending) {
    pending(step, group, world.now);
  } else if (current == phase::creating) {
    creating(step, world.now);
  } else if (current == phase::reserving) {
    reserving(step, group, world);
  } else if (current == phase::reserve_failed) {
    reserve_failed(step, group, world.now);
  } else if (current == phase::reserved) {
    complete(step, phase::schedulable, "TaskResourcesScheduled", world.now);
  } else if (current == phase::failed) {
    complete(step, phase::failed, group_failed, world.now);
  }
  return step;
}

GroupStatus abandoned(GroupStatus status, const Error& last, Time now) {
  // The first time, Failed still has its work to do.
  if (status.phase == phase::failed) status.completion_time = now;
  const auto* milestone = status.phase == phase::creating ? "TaskResourcesCreated" : all_reserved;
  mark(status.conditions, milestone, false, now, std::string(cause_of(last)));
  status.enter(phase::failed, now);
  return status;
}

TaskResource new_resource(const TaskResourceGroup& group, const GroupMember& member,
                          const std::vector<Object>& pods, const Sides& sides, Time now) {
  const auto side = sides.of(member.domain_ID);
  TaskResource resource{.metadata = resource_metadata(group, member),
                        .spec = {.initiator = group.spec.initiator,
                                 .role = member.role,
                                 .min_reserved_pods = member.min_reserved_pods,
                                 .resource_reserved_seconds = group.spec.resource_reserved_seconds}};
  for (const auto& pod : pods) resource.spec.pods.push_back({std::string(pod.name()), summed_resources(pod)});
  if (side != Side::own) {
    for (const auto& pod : member.pods) resource.spec.pods.push_back({pod.name});
  } else if (member.min_reserved_pods < 1 || member.min_reserved_pods > std::ssize(pods)) {
    resource.spec.min_reserved_pods = std::ssize(pods);
  }
  // A follower takes the reservation of a BFIA partner as given.
  const bool is_done = side == Side::bfia_partner && !sides.leads(group.metadata, group.spec.initiator);
  resource.status = moved_to({.start_time = now}, is_done ? phase::reserved : phase::reserving, now);
  return resource;
}

TaskResourceStatus moved_to(TaskResourceStatus status, const std::string& phase, Time now) {
  status.phase = phase;
  status.last_transition_time = now;
  mark(status.conditions, phase, true, now, "Set by its task resource group");
  std::ranges::find(status.conditions, phase, &Milestone::type)->last_transition_time = now;
  if (phase == phase::reserving && is_reached(status.conditions, phase::reserved))
    mark(status.conditions, phase::reserved, false, now, retry_reason);
  if (phase == phase::schedulable || phase == phase::failed) status.completion_time = now;
  return status;
}

}  // namespace troupe::kuscia
