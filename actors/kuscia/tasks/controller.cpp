// Carries out the steps of KusciaTasks.
#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/common/ports.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/common/work_metrics.hpp>
#include <troupe/actors/kuscia/controllers.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/actors/kuscia/domains/standing.hpp>
#include <troupe/actors/kuscia/tasks/clean_up.hpp>
#include <troupe/actors/kuscia/tasks/creation.hpp>
#include <troupe/actors/kuscia/tasks/prechecks.hpp>
#include <troupe/actors/kuscia/tasks/reports.hpp>
#include <troupe/actors/kuscia/tasks/transitions.hpp>
#include <troupe/base/metrics.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::kuscia {
namespace {

/// Its series goes with the task's state.
struct Requeues {
  std::optional<Counter> counter;
};

void count_requeue(Context& ctx) {
  auto& counter = ctx.state<Requeues>().counter;
  if (!counter) {
    counter = ctx.metrics().counter("kuscia_task_requeue_count", "Passes over a task that failed.",
                                    {{"task_name", ctx.key().str()}});
  }
  counter->add();
}

/// One of another task that has the name counts as absent. An absence is confirmed once.
Task<Object> read_own(Context& ctx, const KusciaTask& task, Kind kind, Key key, bool known_to_be_absent) {
  const auto is_own = [&](const std::optional<Object>& object) {
    return object && object->label(label::task_uid) == task.metadata.uid;
  };
  auto object = ctx.get(kind, key);
  if (!is_own(object) && !known_to_be_absent) object = co_await ctx.fetch(kind, key);
  co_return is_own(object) ? *object : Object();
}

Task<TaskWorld> read_world(Context& ctx, const Attempt& reads, const KusciaTask& task,
                           const std::string& home) {
  TaskWorld world{.now = ctx.now()};
  if (const auto group =
          co_await read_own(ctx, task, TaskResourceGroup::kind, {.name = task.metadata.name}, false)) {
    world.group = decode<TaskResourceGroup>(group);
    const auto& initiator = world.group->spec.initiator;
    world.leads = (co_await read_sides(reads, {initiator}, home)).leads(world.group->metadata, initiator);
  }
  for (const auto& [key, report] : task.status.pod_statuses)
    world.pods[key] =
        co_await read_own(ctx, task, kinds::pod, {report.ns, report.pod_name}, report.reason == pod_missing);
  for (const auto& [key, report] : task.status.service_statuses) {
    world.services[key] = co_await read_own(ctx, task, kinds::service, {report.ns, report.service_name},
                                            report.reason == service_missing);
  }
  co_return world;
}

/// Throws Error once something that let the task start has been taken back.
Task<> require_leave(Context& ctx, const Attempt& reads, const KusciaTask& task,
                     const TaskResourceGroup& group, const Options& options, Deadlines& deadlines) {
  std::set<std::string> domains;
  for (const auto& member : group.spec.parties) domains.insert(member.domain_ID);
  for (const auto& member : group.spec.out_of_controlled_parties) domains.insert(member.domain_ID);
  const auto sides = co_await read_sides(reads, domains, options.domain_id);
  if (!sides.foreign.empty()) throw Error(not_a_domains(*sides.foreign.begin()));
  for (const auto& domain : domains) {
    if (co_await was_deleted(ctx, domain, task.metadata.origin, options, deadlines))
      throw Error("the Domain " + domain + " was deleted");
  }
  const auto consenting = value_of(group.metadata.annotations, own_code_in_domains);
  for (const auto name : split(consenting, ',')) {
    const std::string domain(name);
    if (domain.empty()) continue;
    if (!co_await has_consent(ctx, domain))
      throw Error(lacks_consent(domain, "the task sets its own command or variables"));
  }
}

Task<> finish(Context& ctx, const KusciaTask& task) {
  const bool failed = task.status.phase == phase::failed;
  if (failed) {
    const auto group = ctx.get<TaskResourceGroup>(task.metadata.name);
    if (group && value_of(group->metadata.labels, label::task_uid) == task.metadata.uid)
      co_await ctx.set_status(*group, failed_with_task(group->status, ctx.now()));
  }
  co_await clean_up(ctx, task.metadata.name, task.metadata.uid, failed ? Ending::failed : Ending::succeeded);
}

Task<Outcome> store(Context& ctx, const KusciaTask& task, TaskStatus status,
                    std::optional<Time> wake_at = {}) {
  if (!stamp_if_changed(status, task.status, ctx.now()))
    co_return wake_at ? after(*wake_at - ctx.now()) : done();
  co_await ctx.set_status(task, status);
  if (status.completion_time) task_metrics.count_result(ctx, status.phase);
  co_return again();
}

bool is_being_created(const TaskStatus& status) {
  return (status.phase.empty() || status.phase == phase::pending) &&
         !is_reached(status.conditions, objects_created);
}

Task<Outcome> create(Context& ctx, const Attempt& reads, const KusciaTask& task, const std::string& home) {
  auto status = task.status;
  status.phase = phase::pending;
  if (!is_reached(status.conditions, ports_allocated)) {
    if (!co_await allocate_task_ports(ctx, reads, task, home, status)) co_return after(port_pool_wait);
    co_return co_await store(ctx, task, status);
  }
  // A pod must never run twice, so a cache that lags may not say that there is none yet. Its update wakes us.
  const auto live = co_await ctx.fetch(KusciaTask::kind, task.metadata.name);
  if (!live || live->resource_version() != task.metadata.resource_version) co_return done();
  if (!co_await create_task_objects(ctx, reads, task, home, status)) co_return done();
  co_return co_await store(ctx, task, status);
}

Task<Outcome> take_step(Context& ctx, const Attempt& reads, const KusciaTask& task, const Options& options) {
  const auto& home = options.domain_id;
  if (is_finished(task.status.phase)) {
    co_await finish(ctx, task);
    co_return co_await store(ctx, task, completed(task, ctx.now()));
  }
  if (is_being_created(task.status)) co_return co_await create(ctx, reads, task, home);
  const auto world = co_await read_world(ctx, reads, task, home);
  auto [status, wake_at] = next_step(task, world);
  Deadlines deadlines(ctx.now());
  if (world.group && !is_finished(status.phase))
    co_await require_leave(ctx, reads, task, *world.group, options, deadlines);
  const auto outcome = co_await store(ctx, task, std::move(status), wake_at);
  deadlines.heed(outcome);
  co_return outcome.type == Outcome::Type::again ? outcome : deadlines.outcome();
}

TaskStatus given_up(const KusciaTask& task, const Error& last, Time now) {
  auto status = task.status;
  status.message = gave_up(KusciaTask::kind, last);
  if (is_being_created(status) && is_reached(status.conditions, ports_allocated))
    mark(status.conditions, objects_created, false, now, "KusciaTaskCreateFailed",
         std::string(cause_of(last)));
  status.phase = phase::failed;
  return status;
}

Task<Outcome> reconcile(Context& ctx, const Object& object, const Options& options) {
  // Before decoding, since most tasks of a cluster have ended.
  if (object["status"]["completionTime"]) co_return done();
  const auto task = decode<KusciaTask>(object);
  const auto& current = task.status.phase;
  if (value_of(task.metadata.labels, label::task_unschedulable) == "true" && current != phase::failed)
    co_return done();

  const Attempt reads(ctx, attempts_of_work);
  const auto outcome = co_await task_metrics.time(ctx, current.empty() ? phase::pending : current,
                                                  take_step(ctx, reads, task, options));
  if (outcome) {
    reads.succeeded();
    co_return *outcome;
  }
  count_requeue(ctx);
  // A result stands, however long the clean-up takes.
  if (is_finished(current)) throw Error(outcome.error());
  if (const auto wait = reads.failed(outcome.error())) co_return after(*wait);
  const std::vector inputs{TaskResourceGroup::kind, AppImage::kind, Domain::kind};
  if (const auto wait = co_await wait_for_restore(ctx, task.metadata, inputs, options.orphan_grace))
    co_return after(*wait);
  co_return co_await store(ctx, task, given_up(task, outcome.error(), ctx.now()));
}

}  // namespace

void add_task_controller(Family& family, const Options& options) {
  const auto with_options = [options](Context& ctx, const Object& task) {
    return reconcile(ctx, task, options);
  };
  auto& controller = family.controller("kuscia-task-controller", KusciaTask::kind, with_options)
                         .reads(KusciaTask::kind, views::in_cross_domain)
                         .reads(AppImage::kind)
                         .reads(kinds::service, views::made_for_tasks)
                         .writes(kinds::service, Writes::create)
                         .writes(kinds::pod, Writes::create)
                         .writes(kinds::config_map, Writes::create)
                         .writes(TaskResourceGroup::kind, Writes::create | Writes::status)
                         .resync(resync_period)
                         .queue_gauge("kuscia_task_worker_queue_size");
  // A Service blocks the deletion of its pod, which some clusters allow only with this right.
  family.options().extra_rights.push_back({"", {"pods/finalizers"}, {"update"}});
  declare_absence(controller);
  add_prechecks(family, controller);
  add_clean_up(family, controller, options.orphan_grace);
}

}  // namespace troupe::kuscia
