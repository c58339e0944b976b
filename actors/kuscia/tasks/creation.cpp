#include <fmt/format.h>

#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/common/ports.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/tasks/creation.hpp>
#include <troupe/actors/kuscia/tasks/objects.hpp>
#include <troupe/actors/kuscia/tasks/prechecks.hpp>
#include <troupe/actors/kuscia/tasks/reports.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::kuscia {
namespace {

Task<TaskPlan> read_plan(Context& ctx, const Attempt& reads, const KusciaTask& task,
                         const std::string& home) {
  if (task.spec.parties.size() > max_pods_of_task)
    throw Error(fmt::format("a task may have at most {} parties", max_pods_of_task));
  std::set<std::string> domains;
  std::set<std::string> image_names;
  for (const auto& party : task.spec.parties) {
    domains.insert(party.domain_ID);
    image_names.insert(party.app_image_ref);
  }
  const auto sides = co_await read_sides(reads, domains, home);
  if (!has_own_party(task.spec, sides)) image_names.clear();
  AppImages images;
  for (const auto& name : image_names) {
    if (const auto image = co_await reads.find(AppImage::kind, name))
      images[name] = std::make_shared<const AppImageSpec>(decode<AppImage>(*image).spec);
  }
  auto plan = plan_task(task, sides, images);
  for (const auto& party : plan) {
    if (!party.is_own || party.own_code.empty()) continue;
    const auto& domain = party.source.domain_ID;
    if (co_await has_consent(ctx, domain)) continue;
    throw Error(lacks_consent(
        domain, fmt::format("party {}: the task sets {}", party.source.party().str(), party.own_code)));
  }
  co_return plan;
}

/// The AppImage may change while the task runs, so what went beyond it cannot be worked out later.
TaskResourceGroup noting_own_code(TaskResourceGroup group, const TaskPlan& plan) {
  std::set<std::string> domains;
  for (const auto& party : plan) {
    if (party.is_own && !party.own_code.empty()) domains.insert(party.source.domain_ID);
  }
  if (!domains.empty())
    group.metadata.annotations[own_code_in_domains] = fmt::format("{}", fmt::join(domains, ","));
  return group;
}

/// It was made for an earlier task of this name, as before a restart, and is about to be deleted.
bool is_left_over(const Object& object, const KusciaTask& task) {
  const auto uid = object.label(label::task_uid);
  return uid && uid != task.metadata.uid &&
         object.metadata()["annotations"][annotation::task_id].is(task.metadata.name);
}

bool has_left_over_pods(Context& ctx, const KusciaTask& task, const TaskPlan& plan) {
  return std::ranges::any_of(plan, [&](const PartyPlan& party) {
    return party.is_own && std::ranges::any_of(party.pods, [&](const PodPlan& wanted) {
             const auto pod = ctx.get(kinds::pod, {party.source.domain_ID, wanted.name});
             return pod && is_left_over(*pod, task);
           });
  });
}

/// The task's object of that name, which is created if need be and never changed. Empty while a left-over one
/// has the name.
Task<Object> ensure(Context& ctx, const Attempt& reads, const KusciaTask& task, const Json& wanted) {
  const Kind kind{wanted.at("apiVersion"), wanted.at("kind")};
  const Key key{wanted.at("metadata").value("namespace", ""), wanted.at("metadata").at("name")};
  auto existing = co_await reads.get(kind, key);
  if (!existing) {
    auto created = co_await attempt(ctx.create(wanted));
    if (created) co_return std::move(*created);
    // The caches of some kinds hold only what tasks have made.
    if (created.error().already_exists()) existing = co_await ctx.fetch(kind, key);
    if (!existing || is_left_over(*existing, task)) throw Error(created.error());
  }
  if (existing->label(label::task_uid) == task.metadata.uid) co_return *existing;
  if (is_left_over(*existing, task)) co_return Object();
  throw Error(fmt::format("{} {} already exists and does not belong to this task", kind.name, key.str()));
}

Task<bool> create_pod(Context& ctx, const Attempt& reads, const KusciaTask& task, WantedPod& wanted,
                      TaskStatus& status) {
  for (const auto& config_map : wanted.config_maps) {
    if (!co_await ensure(ctx, reads, task, config_map)) co_return false;
  }
  const auto pod = co_await ensure(ctx, reads, task, wanted.pod);
  if (!pod) co_return false;
  const auto [ns, name] = pod.key();
  status.pod_statuses[pod.key().str()] = refreshed(PodReport{ns, name}, pod);

  for (auto& [object, report] : wanted.services) {
    object["metadata"]["ownerReferences"].push_back(to_tree(controller_reference(pod)));
    const auto service = co_await ensure(ctx, reads, task, object);
    if (!service) co_return false;
    if (!service.controller()["name"].is(name))
      throw Error(fmt::format("Service {} already exists and is not owned by {}", service.key().str(), name));
    // That of an earlier pod of this name goes with it.
    if (!service.controller()["uid"].is(pod.uid())) co_return false;
    status.service_statuses[service.key().str()] = refreshed(report, service);
  }
  co_return true;
}

}  // namespace

Task<bool> allocate_task_ports(Context& ctx, const Attempt& reads, const KusciaTask& task,
                               const std::string& home, TaskStatus& status) {
  const auto plan = co_await read_plan(ctx, reads, task, home);
  for (const auto& party : plan) {
    if (!party.is_own || !task.status.allocated_ports.empty()) continue;
    const auto keys = port_keys(party);
    const auto numbers = co_await allocate_ports(ctx, party.source.domain_ID, keys.size());
    if (!numbers) co_return false;
    auto& named = status.allocated_ports.emplace_back(party.source.domain_ID, party.source.role).named_port;
    for (std::size_t index = 0; index < keys.size(); ++index) named[keys[index]] = (*numbers)[index];
  }
  mark(status.conditions, ports_allocated, true, ctx.now());
  co_return true;
}

Task<bool> create_task_objects(Context& ctx, const Attempt& reads, const KusciaTask& task,
                               const std::string& home, TaskStatus& status) {
  auto plan = co_await read_plan(ctx, reads, task, home);
  assign_ports(plan, task.status.allocated_ports);
  // Before the checks, since those pods still take up the room that ours will have.
  if (has_left_over_pods(ctx, task, plan)) co_return false;
  co_await run_prechecks(ctx, reads, plan);
  for (auto& wanted : wanted_pods(task, plan)) {
    if (!co_await create_pod(ctx, reads, task, wanted, status)) co_return false;
  }
  const auto group = noting_own_code(wanted_group(task, plan), plan);
  if (!co_await ensure(ctx, reads, task, to_tree(group))) co_return false;
  mark(status.conditions, objects_created, true, ctx.now());
  co_return true;
}

}  // namespace troupe::kuscia
