// Carries out the steps of KusciaJobs.
#include <fmt/format.h>

#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/common/work_metrics.hpp>
#include <troupe/actors/kuscia/controllers.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/actors/kuscia/jobs/new_task.hpp>
#include <troupe/actors/kuscia/jobs/transitions.hpp>
#include <troupe/actors/kuscia/tasks/transitions.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::kuscia {
namespace {

/// Partners normally answer sooner.
constexpr auto usual_wait = 5s;

/// The last that an Event told of.
struct Told {
  std::optional<Holdup> holdup;
};

Outcome tell(Context& ctx, const Object& job, const std::optional<Holdup>& holdup) {
  auto& told = ctx.state<Told>().holdup;
  if (holdup && holdup != told) {
    const auto due = time_in(job["status"]["lastReconcileTime"]).value_or(Time()) + usual_wait;
    if (holdup->usual && ctx.now() < due) return after(due - ctx.now());
    ctx.event(job, EventType::warning, holdup->reason, holdup->note);
  }
  told = holdup;
  return done();
}

std::vector<Object> tasks_of(Context& ctx, const KusciaJob& job) {
  return ctx.list(KusciaTask::kind, {.selector = Selector::matching({{label::controller, made_by::job},
                                                                     {label::job_uid, job.metadata.uid}})});
}

/// Empty if it is known whether partners' jobs need approval.
std::string approval_excuse(const Options& options) {
  if (options.enable_workload_approve) return "";
  return fmt::format("Partners' jobs wait for approval, since {} and --enable-workload-approve is not given",
                     options.why_unknown);
}

Task<JobWorld> read_world(Context& ctx, const Attempt& reads, const KusciaJob& job, const Options& options) {
  auto domains = job.spec.domains();
  JobWorld world{.approval_is_manual = options.enable_workload_approve != false,
                 .approval_excuse = approval_excuse(options),
                 .now = ctx.now()};
  for (const auto& name : domains) {
    const auto domain = co_await reads.find(Domain::kind, name);
    if (!domain) world.unregistered.insert(name);
    if (domain && !(*domain)["spec"]["role"].is("partner")) world.own.insert(name);
  }
  domains.insert(job.spec.initiator);
  world.sides = co_await read_sides(reads, domains, options.domain_id);
  if (world.sides.foreign.contains(job.spec.initiator)) {
    // That fails a new job at once, and the label may be newer than the cache.
    const Attempt deciding(ctx, 1);
    world.sides = co_await read_sides(deciding, domains, options.domain_id);
  }
  for (const auto& task : tasks_of(ctx, job)) {
    const auto current = task["status"]["phase"];
    if (!task.terminating())
      world.tasks[std::string(task.name())] = current.empty() ? phase::pending : current.string();
  }
  co_return world;
}

Task<> edit_job(Context& ctx, KusciaJob job, const JobStep& step) {
  for (const auto& [key, value] : step.labels) job.metadata.labels[key] = value;
  for (const auto& [key, value] : step.annotations) job.metadata.annotations[key] = value;
  for (auto& each : job.spec.tasks) {
    if (step.assign_task_ids && each.task_ID.empty())
      each.task_ID = with_random_suffix(job.metadata.name, ctx.random());
  }
  co_await ctx.update(job);
}

Task<> stop_tasks(Context& ctx, const KusciaJob& job, const Sides& sides) {
  for (const auto& object : tasks_of(ctx, job)) {
    if (is_finished(object["status"]["phase"].string())) continue;
    const auto task = decode<KusciaTask>(object);
    auto status = stopped(task, sides);
    stamp_if_changed(status, task.status, ctx.now());
    co_await ctx.set_status(task, status);
  }
}

Task<> delete_unsucceeded_tasks(Context& ctx, const KusciaJob& job, const JobWorld& world,
                                JobStatus& status) {
  for (const auto& task : tasks_of(ctx, job)) {
    if (task["status"]["phase"].is(phase::succeeded)) continue;
    // Guarded, since it may have succeeded by now.
    const auto removed =
        co_await attempt(ctx.remove(task, {.guarded = true, .reason = "its job is restarted"}));
    if (removed) continue;
    if (!is_input_error(removed.error())) throw Error(removed.error());
    note_failed_restart(status, world, removed.error());
  }
}

/// A step is also known by its alias, since applying a job again can drop its generated IDs.
bool has_lost_a_party(const Object& task, const KusciaJob& job) {
  const auto alias = task.metadata()["annotations"][annotation::task_alias];
  for (const auto party : task["spec"]["parties"].elements()) {
    const auto is_it = [&](const StepParty& each) {
      return party["domainID"].is(each.domain_ID) && party["role"].string() == each.role;
    };
    const auto still_has_it = [&](const Step& step) {
      return (step.task_ID == task.name() || alias.is(step.alias)) &&
             std::ranges::any_of(step.parties, is_it);
    };
    if (std::ranges::none_of(job.spec.tasks, still_has_it)) return true;
  }
  return false;
}

/// If its step remains, such a task is then made again for the parties that are left.
Task<> delete_tasks_of_former_parties(Context& ctx, const KusciaJob& job) {
  for (const auto& task : tasks_of(ctx, job)) {
    if (!is_finished(task["status"]["phase"].string()) && has_lost_a_party(task, job))
      co_await ctx.remove(task, {.guarded = true, .reason = "one of its parties was removed from its job"});
  }
}

/// It is this job's, or is going with an earlier job of this name.
bool is_no_rival(const Object& task, const KusciaJob& job) {
  const auto owner = task.controller();
  return task.label(label::job_uid) == job.metadata.uid || task.terminating() ||
         (owner["kind"].is(KusciaJob::kind.name) && owner["name"].is(job.metadata.name));
}

Task<> start_task(Context& ctx, const Attempt& reads, const KusciaJob& job, const Step& step,
                  const Sides& sides, JobStatus& status) {
  if (const auto cached = ctx.get(KusciaTask::kind, step.task_ID)) {
    if (is_no_rival(*cached, job)) co_return;
    // Either way, the cache will tell when the name is free.
    const auto live = co_await ctx.fetch(KusciaTask::kind, step.task_ID);
    if (live && !is_no_rival(*live, job)) note_taken_name(status, step.task_ID);
    co_return;
  }
  std::optional<AppImage> image;
  if (std::ranges::any_of(step.parties, [](const StepParty& party) { return party.resources.has_value(); })) {
    if (const auto found = co_await reads.find(AppImage::kind, step.app_image))
      image = decode<AppImage>(*found);
  }
  co_await ctx.create(new_task(job, step, sides, image));
  status.task_status[step.task_ID] = phase::pending;
}

Task<Outcome> store(Context& ctx, const KusciaJob& job, JobStatus status, Time now,
                    const std::optional<Holdup>& holdup = {}) {
  if (!stamp_if_changed(status, job.status, now)) co_return tell(ctx, job.metadata.origin, holdup);
  co_await ctx.set_status(job, status);
  if (status.completion_time && !job.status.completion_time) job_metrics.count_result(ctx, status.phase);
  co_return again();
}

/// Such a task would be made, and run, again.
bool has_lost_a_task(const KusciaJob& job, const JobWorld& world) {
  return job.status.phase == phase::running &&
         std::ranges::any_of(job.status.task_status,
                             [&](const auto& entry) { return !world.tasks.contains(entry.first); });
}

Task<std::optional<Duration>> wait_for_tasks(Context& ctx, const KusciaJob& job, const Options& options) {
  return wait_for_restore(ctx, job.metadata, {KusciaTask::kind}, options.orphan_grace);
}

Task<Outcome> take_step(Context& ctx, const Attempt& reads, const KusciaJob& job, const Options& options) {
  co_await delete_tasks_of_former_parties(ctx, job);
  const auto world = co_await read_world(ctx, reads, job, options);
  auto step = next_step(job, world);
  if (!step.labels.empty() || !step.annotations.empty() || step.assign_task_ids) {
    co_await edit_job(ctx, job, step);
    co_return again();
  }
  if (!step.stop_tasks && has_lost_a_task(job, world)) {
    if (const auto wait = co_await wait_for_tasks(ctx, job, options)) co_return after(*wait);
  }
  if (step.stop_tasks) co_await stop_tasks(ctx, job, world.sides);
  if (step.delete_unsucceeded_tasks) co_await delete_unsucceeded_tasks(ctx, job, world, step.status);
  for (const auto place : step.start) {
    if (step.status.phase == phase::running)
      co_await start_task(ctx, reads, job, job.spec.tasks[place], world.sides, step.status);
  }
  co_return co_await store(ctx, job, step.status, world.now, step.holdup);
}

/// Interconn keeps mirrors of jobs in the namespaces of domains. Anywhere else, a job is a mistake.
Task<Outcome> look_at_stray(Context& ctx, const Attempt& reads, const Object& job) {
  if (co_await reads.find(Domain::kind, job.ns())) co_return done();
  co_return tell(
      ctx, job,
      Holdup{"WrongNamespace", fmt::format("Jobs run only in the namespace {}", cross_domain), false});
}

Task<Outcome> reconcile(Context& ctx, const Object& object, const Options& options) {
  // Before decoding, since most jobs of a cluster have ended.
  if (is_over(object)) co_return forget();
  const Attempt reads(ctx, attempts_of_work);
  if (object.ns() != cross_domain) co_return co_await look_at_stray(ctx, reads, object);

  const auto job = decode<KusciaJob>(object);
  const auto& current = job.status.phase;
  const auto outcome = co_await job_metrics.time(ctx, current.empty() ? phase::initialized : current,
                                                 take_step(ctx, reads, job, options));
  if (outcome) {
    reads.succeeded();
    co_return *outcome;
  }
  if (current == phase::failed) throw Error(outcome.error());
  if (const auto wait = reads.failed(outcome.error())) co_return after(*wait);
  if (const auto wait = co_await wait_for_tasks(ctx, job, options)) co_return after(*wait);
  // The next pass stops its tasks, and completes it.
  auto status = job.status;
  status.phase = phase::failed;
  status.message = gave_up(KusciaJob::kind, outcome.error());
  co_return co_await store(ctx, job, status, ctx.now());
}

}  // namespace

void add_job_controller(Family& family, const Options& options) {
  auto& controller =
      family
          .controller("kuscia-job-controller", KusciaJob::kind,
                      [options](Context& ctx, const Object& job) { return reconcile(ctx, job, options); })
          .writes(KusciaJob::kind, Writes::update)
          .owns(KusciaTask::kind, views::in_cross_domain, Writes::create | Writes::remove | Writes::status)
          .reads(AppImage::kind)
          .reads(Domain::kind, views::role_only)
          .resync(resync_period)
          .queue_gauge("kuscia_job_worker_queue_size");
  declare_absence(controller);
  if (options.enable_workload_approve) return;
  const auto explain = [excuse = approval_excuse(options)](Context& ctx, const Key&) -> Task<Outcome> {
    ctx.log(log::Level::warn, excuse);
    co_return forget();
  };
  family.key_controller("kuscia-approval-notice", explain).start_with({.name = "start"});
}

}  // namespace troupe::kuscia
