#include <fmt/format.h>

#include <troupe/actors/kuscia/tasks/reports.hpp>
#include <troupe/actors/kuscia/tasks/transitions.hpp>

namespace troupe::kuscia {
namespace {

/// The phase that each pod counts as, by "NAMESPACE/NAME".
using PodPhases = std::map<std::string, std::string>;

/// Parties by phase. One that we do not know counts as Pending.
class Tally {
 public:
  void add(const PartyProgress& entry) {
    const bool known = is_finished(entry.phase) || entry.phase == phase::running;
    names_[known ? entry.phase : phase::pending].push_back(entry.party().str());
  }
  std::int64_t count(const char* phase) { return std::ssize(names_[phase]); }
  std::string list(const char* phase) { return fmt::format("party[{}]", fmt::join(names_[phase], ",")); }

 private:
  std::map<std::string, std::vector<std::string>> names_;
};

Object found_in(const std::map<std::string, Object>& objects, const std::string& key) {
  const auto found = objects.find(key);
  return found == objects.end() ? Object() : found->second;
}

void fail_for_too_few(TaskStatus& status, std::int64_t remaining, std::int64_t needed,
                      const std::string& who) {
  status.phase = phase::failed;
  status.message = fmt::format(
      "The remaining no-failed party task counts {} are less than the task success threshold {}. {}",
      remaining, needed, who);
}

void fail_with_group(TaskStatus& status, const TaskResourceGroup& group) {
  status.phase = phase::failed;
  status.reason = "TaskResourceGroupPhaseFailed";
  if (is_reached(group.status.conditions, group_expired)) {
    status.message = fmt::format("The task was not scheduled within {} seconds of its entire lifecycle",
                                 positive_or(group.spec.lifecycle_seconds, default_lifecycle_seconds));
    return;
  }
  std::vector<std::string> causes;
  for (const auto& condition : group.status.conditions) {
    if (condition.status != "True" && !condition.reason.empty())
      causes.push_back(fmt::format("{} failed: {}", condition.type, condition.reason));
  }
  status.message = fmt::format("{}", fmt::join(causes, ","));
}

const TaskResourceGroup& group_of(const KusciaTask& task, const TaskWorld& world) {
  if (!world.group) throw Error(fmt::format("TaskResourceGroup {:?} not found", task.metadata.name));
  return *world.group;
}

void pending(TaskStatus& status, const KusciaTask& task, const TaskWorld& world, const PodPhases& pods) {
  const auto parties = task.spec.distinct_parties();
  Tally tally;
  for (const auto& party : parties) tally.add(status.entry_of(party.party()));
  const auto needed = positive_or(task.spec.schedule_config.min_reserved_members, std::ssize(parties));
  const auto remaining = std::ssize(parties) - tally.count(phase::failed);
  const bool has_begun =
      pods.empty() ? tally.count(phase::pending) < std::ssize(parties)
                   : std::ranges::any_of(pods, [](const auto& pod) { return pod.second != phase::pending; });
  if (remaining < needed) {
    fail_for_too_few(status, remaining, needed, "failed " + tally.list(phase::failed));
  } else if (has_begun) {
    status.phase = phase::running;
  } else if (const auto& group = group_of(task, world); group.status.phase == phase::failed) {
    fail_with_group(status, group);
  }
}

std::string phase_of_own(const GroupMember& member, const PodPhases& pods) {
  std::map<std::string, std::int64_t> counts;
  for (const auto& [name] : member.pods) {
    const auto pod = pods.find(Key{member.domain_ID, name}.str());
    ++counts[pod == pods.end() ? phase::failed : pod->second];
  }
  const auto needed = positive_or(member.min_reserved_pods, std::ssize(member.pods));
  if (std::ssize(member.pods) - counts[phase::failed] < needed) return phase::failed;
  if (counts[phase::succeeded] >= needed) return phase::succeeded;
  return counts[phase::running] > 0 ? phase::running : phase::pending;
}

/// Partners come first. Their entries, and any of strangers, are others' to write and stay as they are.
Tally update_parties(TaskStatus& status, const GroupSpec& group, const PodPhases& pods) {
  std::vector<PartyProgress> entries;
  entries.reserve(group.member_count());
  for (const auto& member : group.out_of_controlled_parties)
    entries.push_back(status.entry_of({member.domain_ID, member.role}));
  for (const auto& member : group.parties) {
    auto& entry = entries.emplace_back(status.entry_of({member.domain_ID, member.role}));
    if (!is_finished(entry.phase)) entry.phase = phase_of_own(member, pods);
  }
  Tally tally;
  std::set<Party> members;
  for (const auto& entry : entries) {
    tally.add(entry);
    members.insert(entry.party());
  }
  std::ranges::copy_if(status.party_task_status, std::back_inserter(entries),
                       [&](const PartyProgress& entry) { return !members.contains(entry.party()); });
  status.party_task_status = std::move(entries);
  return tally;
}

void roll_up(TaskStatus& status, const TaskResourceGroup& group, bool leads, const PodPhases& pods) {
  auto tally = update_parties(status, group.spec, pods);
  const auto unseen =
      is_bfia(group.metadata) && !leads ? std::ssize(group.spec.out_of_controlled_parties) : 0;
  const auto needed = group.spec.min_reserved_members - unseen;
  const auto remaining = group.spec.member_count() - unseen - tally.count(phase::failed);
  if (remaining < needed) {
    fail_for_too_few(
        status, remaining, group.spec.min_reserved_members,
        fmt::format("pending {}, running {}, successful {}, failed {}", tally.list(phase::pending),
                    tally.list(phase::running), tally.list(phase::succeeded), tally.list(phase::failed)));
  } else if (tally.count(phase::succeeded) >= needed) {
    status.phase = phase::succeeded;
  }
}

void running(TaskStatus& status, const TaskResourceGroup& group, const TaskWorld& world,
             const PodPhases& pods) {
  const auto& reservation = group.status.phase;
  // These never see their group turn Reserved, or have no pods that wait for it.
  const bool only_watches = !world.leads || group.spec.parties.empty();
  if (reservation == phase::failed) {
    fail_with_group(status, group);
  } else if (reservation == phase::reserved || (reservation == phase::reserving && only_watches)) {
    roll_up(status, group, world.leads, pods);
  }
  mark(status.conditions, is_finished(status.phase) ? "Success" : "Running", status.phase != phase::failed,
       world.now);
}

/// Its pods go only with the whole task.
bool fail_for_former_party(TaskStatus& status, const TaskSpec& task, const GroupSpec& group) {
  for (const auto* members : {&group.parties, &group.out_of_controlled_parties}) {
    for (const auto& member : *members) {
      const Party party{member.domain_ID, member.role};
      if (std::ranges::count(task.parties, party, &TaskParty::party) > 0) continue;
      status.phase = phase::failed;
      status.reason = "PartyRemoved";
      status.message = fmt::format("The party {} was removed from the task", party.str());
      return true;
    }
  }
  return false;
}

void fail_if_active(std::string& value) {
  if (value == phase::pending || value == phase::running) value = phase::failed;
}

}  // namespace

TaskStep next_step(const KusciaTask& task, const TaskWorld& world) {
  TaskStep step{task.status};
  if (world.group && fail_for_former_party(step.status, task.spec, world.group->spec)) return step;
  const auto patience = world.group ? world.group->spec.lifecycle() : GroupSpec().lifecycle();
  PodPhases pods;
  for (auto& [key, report] : step.status.pod_statuses) {
    const auto pod = found_in(world.pods, key);
    report = refreshed(std::move(report), pod);
    const auto [counts_as, deadline] = judge_pod(pod, patience, world.now);
    pods[key] = counts_as;
    if (deadline) step.wake_at = std::min(*deadline, step.wake_at.value_or(*deadline));
  }
  for (auto& [key, report] : step.status.service_statuses)
    report = refreshed(std::move(report), found_in(world.services, key));

  if (task.status.phase == phase::running) {
    running(step.status, group_of(task, world), world, pods);
  } else {
    pending(step.status, task, world, pods);
  }
  return step;
}

TaskStatus stopped(const KusciaTask& task, const Sides& sides) {
  auto status = task.status;
  status.phase = phase::failed;
  status.reason = "KusciaJobStopped";
  status.message = "Job was stopped";
  for (const auto& party : task.spec.parties) {
    // A domain that has lost its Namespace must not keep a job from stopping.
    if (sides.knows(party.domain_ID) && !sides.is_partner(party.domain_ID))
      status.entry_of(party.party()).phase = phase::failed;
  }
  return status;
}

TaskStatus completed(const KusciaTask& task, Time now) {
  auto status = task.status;
  status.completion_time = now;
  if (status.phase != phase::failed) return status;
  if (status.party_task_status.empty()) {
    for (const auto& party : task.spec.parties) status.entry_of(party.party());
  }
  for (auto& entry : status.party_task_status) fail_if_active(entry.phase);
  for (auto& [key, report] : status.pod_statuses) fail_if_active(report.pod_phase);
  return status;
}

GroupStatus failed_with_task(GroupStatus status, Time now) {
  if (status.phase == phase::reserved || status.phase == phase::failed) return status;
  mark(status.conditions, "DependentTaskFailed", true, now);
  status.enter(phase::failed, now);
  return status;
}

}  // namespace troupe::kuscia
