// Carries out the steps of TaskResourceGroups.
#include <fmt/format.h>

#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/controllers.hpp>
#include <troupe/actors/kuscia/reservation/transitions.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/carry.hpp>

namespace troupe::kuscia {
namespace {

constexpr int attempts_of_group = 16;

/// The version of each TaskResource when its pods were last looked at, by UID.
struct Nudged {
  StringMap versions;
};

Filter members_of(const TaskResourceGroup& group) {
  return {.selector = labelled(label::group_uid, group.metadata.uid), .ns = ""};
}

/// What a group needs of a TaskResource. Others write to it, and one that cannot be read in full still
/// counts.
struct Reservation {
  Object object;
  /// Only the phase, unless `is_whole`.
  TaskResourceStatus status;
  bool is_whole = false;
};

Reservation reservation_in(const Object& resource) {
  const auto status = result_of([&] { return decode<TaskResourceStatus>(resource["status"]); });
  return {resource, status.value_or(TaskResourceStatus{.phase = resource["status"]["phase"].string()}),
          status.has_value()};
}

bool are_too_few(const TaskResourceGroup& group, std::size_t resources) {
  const bool only_follows = value_of(group.metadata.annotations, annotation::self_as_initiator) == "false" &&
                            !is_bfia(group.metadata);
  return group.status.phase == phase::reserving && !only_follows &&
         std::cmp_less(resources, group.spec.min_reserved_members);
}

/// Anyone may give a TaskResource in their own namespace the group's label, so the group must name it too.
std::vector<Object> only_named(const TaskResourceGroup& group, std::vector<Object> resources) {
  std::erase_if(resources, [&](const Object& resource) {
    const auto names_it = [&](const GroupMember& member) {
      return member.domain_ID == resource.ns() && member.task_resource_name == resource.name();
    };
    return std::ranges::none_of(group.spec.parties, names_it) &&
           std::ranges::none_of(group.spec.out_of_controlled_parties, names_it);
  });
  return resources;
}

Task<std::vector<Reservation>> read_resources(Context& ctx, const TaskResourceGroup& group) {
  auto objects = only_named(group, ctx.list(TaskResource::kind, members_of(group)));
  if (are_too_few(group, objects.size()))
    objects = only_named(group, co_await ctx.fetch_list(TaskResource::kind, members_of(group)));
  std::vector<Reservation> resources;
  std::ranges::transform(objects, std::back_inserter(resources), reservation_in);
  co_return resources;
}

Task<TaskResourceGroup> name_resources(Context& ctx, TaskResourceGroup group) {
  for (auto* members : {&group.spec.parties, &group.spec.out_of_controlled_parties}) {
    for (auto& member : *members) {
      if (member.task_resource_name.empty())
        member.task_resource_name = with_random_suffix(group.metadata.name, ctx.random());
    }
  }
  co_return co_await ctx.update(group);
}

Task<std::vector<Object>> read_pods(const Attempt& reads, const TaskResourceGroup& group,
                                    const GroupMember& member) {
  const auto task_uid = value_of(group.metadata.labels, label::task_uid);
  std::vector<Object> pods;
  for (const auto& [name] : member.pods) {
    const auto pod = co_await reads.find(kinds::pod, {member.domain_ID, name});
    if (!pod || (!task_uid.empty() && pod->label(label::task_uid) != task_uid))
      throw Error(fmt::format("pod {}/{} not found", member.domain_ID, name));
    pods.push_back(*pod);
  }
  co_return pods;
}

Task<> create_resources(Context& ctx, const Attempt& reads, const TaskResourceGroup& group, bool leads,
                        const std::string& home) {
  auto members = group.spec.parties;
  if (leads || is_bfia(group.metadata)) {
    const auto& partners = group.spec.out_of_controlled_parties;
    members.insert(members.begin(), partners.begin(), partners.end());
  }
  std::set<std::string> domains{group.spec.initiator};
  for (const auto& member : members) domains.insert(member.domain_ID);
  const auto sides = co_await read_sides(reads, domains, home);

  for (const auto& member : members) {
    std::vector<Object> pods;
    if (!sides.is_partner(member.domain_ID)) pods = co_await read_pods(reads, group, member);
    const auto resource = co_await ctx.create_if_absent(new_resource(group, member, pods, sides, ctx.now()));
    const Json link{
        {"metadata",
         {{"labels", {{label::group_uid, group.metadata.uid}, {label::resource_uid, resource.metadata.uid}}},
          {"annotations", {{annotation::resource, resource.metadata.name}}}}}};
    for (const auto& pod : pods) co_await ctx.patch(pod, link, {.guarded = false});
  }
}

// Any update makes the scheduler try a pod again, so each gets one whenever its TaskResource is Reserving
// anew.
Task<> nudge_pods(Context& ctx, const TaskResourceGroup& group, const std::vector<Reservation>& resources) {
  auto& versions = ctx.state<Nudged>().versions;
  for (const auto& [object, status, is_whole] : resources) {
    const auto metadata = decode<Metadata>(object.metadata());
    const bool waits = status.phase == phase::reserving;
    const auto due =
        std::max(group.status.last_transition_time, status.last_transition_time).value_or(Time());
    // Times are whole seconds, so they can hide a change.
    const auto seen = value_of(versions, metadata.uid);
    const bool changed = !seen.empty() && seen != metadata.resource_version;
    for (const auto& pod :
         ctx.list(kinds::pod, {.selector = labelled(label::resource_uid, metadata.uid), .ns = metadata.ns})) {
      const auto last = time_in(pod.metadata()["annotations"][annotation::reserving_since]);
      if (last && !(waits && (changed || *last < due))) continue;
      const auto stamp = std::max({ctx.now(), due, last.value_or(Time()) + 1s});
      const Json nudge{{"metadata", {{"annotations", {{annotation::reserving_since, format_time(stamp)}}}}}};
      co_await ctx.patch(pod, nudge, {.guarded = false});
    }
    versions[metadata.uid] = metadata.resource_version;
  }
}

Task<> move_resource(Context& ctx, const Reservation& resource, const std::string& next) {
  const auto stored = resource.object.tree().value("status", Json::object());
  auto moved = moved_to(resource.status, next, ctx.now());
  if (!resource.is_whole) moved.conditions.clear();  // They would replace those that could not be read.
  const auto wanted = carry_unknown_fields(stored, to_tree(resource.status), to_tree(moved));
  const Json changes{{"status", merge_patch_between(stored, wanted)}};
  co_await ctx.patch(resource.object, changes);
}

Task<std::optional<Duration>> wait_for_resources(Context& ctx, const TaskResourceGroup& group,
                                                 Duration grace) {
  return wait_for_restore(ctx, group.metadata, {TaskResource::kind}, grace);
}

Task<Outcome> take_step(Context& ctx, const Attempt& reads, TaskResourceGroup group, const Options& options) {
  const auto sides = co_await read_sides(reads, {group.spec.initiator}, options.domain_id);
  const auto resources = co_await read_resources(ctx, group);
  if (are_too_few(group, resources.size())) {
    if (const auto wait = co_await wait_for_resources(ctx, group, options.orphan_grace))
      co_return after(*wait);
  }
  GroupWorld world{.leads = sides.leads(group.metadata, group.spec.initiator), .now = ctx.now()};
  for (const auto& resource : resources) world.resource_phases.push_back(resource.status.phase);
  const auto step = next_step(group, world);

  if (step.name_resources) group = co_await name_resources(ctx, group);
  if (step.create_resources) co_await create_resources(ctx, reads, group, world.leads, options.domain_id);
  if (step.nudge_pods) co_await nudge_pods(ctx, group, resources);
  for (const auto& resource : resources) {
    if (!step.resources_become.empty()) co_await move_resource(ctx, resource, step.resources_become);
  }
  if (step.status == group.status) co_return step.wake_at ? after(*step.wake_at - ctx.now()) : done();
  co_await ctx.set_status(group, step.status);
  co_return again();
}

Task<Outcome> reconcile(Context& ctx, const TaskResourceGroup& group, const Options& options) {
  if (group.status.completion_time) co_return forget();
  const Attempt reads(ctx, attempts_of_group);
  const auto outcome = co_await attempt(take_step(ctx, reads, group, options));
  if (outcome) {
    reads.succeeded();
    co_return *outcome;
  }
  if (const auto wait = reads.failed(outcome.error())) {
    const Duration left =
        group.metadata.creation_timestamp.value_or(Time()) + group.spec.lifecycle() - ctx.now();
    co_return after(left > 0s ? std::min(*wait, left) : *wait);
  }
  if (const auto wait = co_await wait_for_resources(ctx, group, options.orphan_grace)) co_return after(*wait);
  co_await ctx.set_status(group, abandoned(group.status, outcome.error(), ctx.now()));
  co_return again();
}

}  // namespace

void add_reservation_controller(Family& family, const Options& options) {
  auto& controller = family.controller<TaskResourceGroup>(
      "taskresourcegroup-controller",
      [options](Context& ctx, const TaskResourceGroup& group) { return reconcile(ctx, group, options); });
  declare_absence(controller);
  controller.writes(TaskResourceGroup::kind, Writes::update)
      .owns(TaskResource::kind, {}, Writes::create | Writes::patch)
      .reads(kinds::pod)
      .writes(kinds::pod, Writes::patch)
      .resync(resync_period)
      .queue_gauge("task_resource_group_worker_queue_size");
}

}  // namespace troupe::kuscia
