
#include <fmt/format.h>

#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/jobs/graph.hpp>
#include <troupe/actors/kuscia/jobs/transitions.hpp>
#include <troupe/base/parse_number.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* validated = "JobValidated";
constexpr const char* accepted = "JobAccepted";
constexpr const char* rejected = "JobRejected";
constexpr const char* not_configured = "ApprovalNotConfigured";
constexpr const char* created = "JobCreateStageSucceeded";
constexpr const char* not_created = "JobCreateStageFailed";
constexpr const char* started = "JobStartStageSucceeded";
constexpr const char* not_started = "JobStartStageFailed";
constexpr const char* restarted = "JobRestartStageSucceeded";
constexpr const char* not_restarted = "JobRestartStageFailed";

using Domains = std::set<std::string>;
using Values = std::initializer_list<std::string_view>;

Domains those(Domains domains, const StringMap& reports, Values values, bool have_one) {
  std::erase_if(domains, [&](const std::string& domain) {
    return (std::ranges::count(values, value_of(reports, domain)) > 0) != have_one;
  });
  return domains;
}
Domains with(const Domains& domains, const StringMap& reports, Values values) {
  return those(domains, reports, values, true);
}
Domains without(const Domains& domains, const StringMap& reports, Values values) {
  return those(domains, reports, values, false);
}

std::string next_version(const std::string& text) {
  const auto version = parse_number<std::int64_t>(text).value_or(0);
  return std::to_string(version < std::numeric_limits<std::int64_t>::max() ? version + 1 : 1);
}

class Transition {
 public:
  Transition(const KusciaJob& job, const JobWorld& world)
      : job_(job),
        world_(world),
        parties_(job.spec.domains()),
        leads_(world.sides.leads(job.metadata, job.spec.initiator)),
        bfia_(is_bfia(job.metadata)),
        stage_(value_of(job.metadata.labels, label::job_stage)),
        trigger_(value_of(job.metadata.labels, label::job_stage_trigger)),
        step_{job.status} {}

  JobStep take() {
    if (in("") || in(phase::initialized)) {
      initialize();
    } else if (in(phase::succeeded) || in(phase::cancelled) || in(phase::approval_reject)) {
      complete();
    } else if (!forget_former_parties() && !obey_stage() && !heed_rejection()) {
      if (in(phase::awaiting_approval)) await_approval();
      if (in(phase::pending)) await_parties();
      if (in(phase::running)) run();
      if (in(phase::suspended)) fail_active_entries();
      if (in(phase::failed) && !status().completion_time) wind_up();
    }
    return step_;
  }

 private:
  JobStatus& status() { return step_.status; }
  bool in(std::string_view phase) const { return job_.status.phase == phase; }

  void enter(const char* phase, std::string reason, std::string message = {}) {
    status().phase = phase;
    status().reason = std::move(reason);
    status().message = std::move(message);
  }
  void complete() {
    if (!status().completion_time) status().completion_time = world_.now;
  }
  void report_own(const char* value) {
    for (const auto& domain : world_.own) status().stage_status[domain] = value;
  }
  void fail_active_entries() {
    for (auto& [id, entry] : status().task_status) {
      // The entry may be older than the task's result.
      if (!is_finished(entry))
        entry = value_of(world_.tasks, id) == phase::succeeded ? phase::succeeded : phase::failed;
    }
  }
  void wind_up() {
    step_.stop_tasks = true;
    fail_active_entries();
    complete();
  }
  void command_start() {
    step_.labels = {
        {label::job_stage, "Start"},
        {label::job_stage_trigger, job_.spec.initiator},
        {label::job_stage_version, next_version(value_of(job_.metadata.labels, label::job_stage_version))}};
  }
  void wait_for(const Domains& domains, std::string reason, std::string_view what) {
    step_.holdup = {std::move(reason), fmt::format("Waiting for {} to {}", fmt::join(domains, ", "), what)};
  }

  /// Interconn sends the job and its tasks to the domains that these name. Says whether one has changed.
  bool forget_former_parties() {
    if (!leads_ || in(phase::failed)) return false;
    for (const auto* key : {annotation::self_parties, annotation::kuscia_parties, annotation::bfia_parties}) {
      const auto named = value_of(job_.metadata.annotations, key);
      if (auto left = only_among(named, '_', parties_); left != named)
        step_.annotations[key] = std::move(left);
    }
    return !step_.annotations.empty();
  }

  /// The parties that must accept the job. Only Kuscia's own protocol tells of partners' answers.
  Domains voters() const {
    if (!job_.is_interconn() || bfia_) return leads_ || !world_.approval_is_manual ? Domains() : world_.own;
    auto all = parties_;
    // A partner cannot answer for one of our domains by calling it the initiator.
    if (leads_ || !world_.own.contains(job_.spec.initiator)) all.erase(job_.spec.initiator);
    return all;
  }

  /// Also one that comes after the party had accepted. Says whether there is one.
  bool heed_rejection() {
    auto against = with(parties_, status().approve_status, {rejected});
    if (!voters().contains(job_.spec.initiator)) against.erase(job_.spec.initiator);
    if (against.empty() || in(phase::failed)) return false;
    enter(phase::approval_reject, fmt::format("Party: {} approval reject.", *against.begin()));
    wind_up();
    return true;
  }

  /// Says whether the pass ends here.
  bool obey_stage() {
    const auto command = fmt::format("Party: {} execute the cmd: {}.", trigger_, stage_);
    if (stage_ == "Start" && !(leads_ && bfia_) &&
        !without(world_.own, status().stage_status, {started}).empty()) {
      report_own(started);
    } else if (stage_ == "Stop" && !(in(phase::failed) && status().completion_time)) {
      enter(phase::failed, command, command);
      report_own("JobStopStageSucceeded");
      wind_up();
    } else if (stage_ == "Cancel") {
      enter(phase::cancelled, command, command);
      report_own("JobCancelStageSucceeded");
      wind_up();
    } else if (stage_ == "Suspend" && in(phase::running)) {
      enter(phase::suspended, command);
      report_own("JobSuspendStageSucceeded");
      step_.stop_tasks = true;
    } else {
      return stage_ == "Restart" && status_of(status().conditions, validated) != "False" && restart(command);
    }
    return true;
  }

  bool restart(const std::string& command) {
    if (in(phase::failed) || in(phase::suspended)) {
      // Stopping and restarting a job is no way round its approval.
      const bool is_approved = without(voters(), status().approve_status, {accepted}).empty();
      enter(is_approved ? phase::running : phase::awaiting_approval, command,
            "This job is restarted by " + trigger_);
      report_own(restarted);
      step_.delete_unsucceeded_tasks = true;
      std::erase_if(status().task_status, [](const auto& entry) { return entry.second != phase::succeeded; });
      status().completion_time.reset();
      return true;
    }
    if (!in(phase::running)) return false;
    if (const auto late = without(parties_, status().stage_status, {restarted, not_restarted});
        !late.empty()) {
      wait_for(late, "AwaitingParties", "restart the job");
      return true;
    }
    if (leads_) command_start();
    return leads_;
  }

  bool fail_for(const std::string& flaw) {
    if (flaw.empty()) return false;
    mark(status().conditions, validated, false, world_.now, "ValidateFailed", "Validate job failed, " + flaw);
    enter(phase::failed, "ValidateFailed");
    return true;
  }

  void initialize() {
    const auto& initiator = job_.spec.initiator;
    if (!world_.sides.knows(initiator)) {
      fail_for(fmt::format("can't find initiator namespace {} under cluster, {}", initiator,
                           world_.sides.lack_of(initiator)));
      return;
    }
    if (fail_for(flaw_of(job_.spec.tasks)) || annotate()) return;
    mark(status().conditions, validated, true, world_.now);
    admit_own_parties();
    const bool needs_approval = (job_.is_interconn() && !bfia_) || !voters().empty();
    status().phase = needs_approval ? phase::awaiting_approval : phase::pending;
  }

  /// Says whether there is anything to write.
  bool annotate() {
    const auto& present = job_.metadata.annotations;
    if (present.contains(annotation::self_parties) ||
        (world_.own.empty() && present.contains(annotation::self_as_initiator)))
      return false;
    const bool leads = leads_ && !world_.sides.is_partner(job_.spec.initiator);
    std::map<Side, std::vector<std::string>> domains;
    for (const auto& domain : parties_) {
      if (const auto side = world_.sides.of(domain); leads || side == Side::own)
        domains[side].push_back(domain);
    }
    if (domains.contains(Side::kuscia_partner) && domains.contains(Side::bfia_partner))
      throw Error("can't create a job with partners using both bfia and kuscia protocol");

    auto& added = step_.annotations;
    added[annotation::self_as_initiator] = leads ? "true" : "false";
    if (leads) added[annotation::initiator] = job_.spec.initiator;
    for (const auto& [side, key] : {std::pair(Side::own, annotation::self_parties),
                                    std::pair(Side::kuscia_partner, annotation::kuscia_parties),
                                    std::pair(Side::bfia_partner, annotation::bfia_parties)}) {
      if (domains.contains(side)) added[key] = fmt::format("{}", fmt::join(domains[side], "_"));
    }
    if (domains.contains(Side::bfia_partner)) step_.labels[label::protocol_type] = "bfia";
    std::erase_if(added, [&](const auto& entry) { return value_of(present, entry.first) == entry.second; });
    return !added.empty();
  }

  /// Also later, for a party whose Domain has come since.
  void admit_own_parties() {
    if (leads_ && bfia_) return;
    for (const auto& domain : world_.own) {
      status().stage_status.try_emplace(domain, created);
      if (leads_) status().approve_status.try_emplace(domain, accepted);
    }
  }

  bool lacks_domains() {
    if (world_.unregistered.empty()) return false;
    step_.holdup = {
        "DomainNotFound",
        fmt::format("The job cannot start: there is no Domain for {}", fmt::join(world_.unregistered, ", ")),
        false};
    return true;
  }

  bool is_held_for_want_of_setting(const Domains& silent) const {
    return !leads_ && !world_.approval_excuse.empty() &&
           std::ranges::any_of(silent, [this](const auto& domain) { return world_.own.contains(domain); });
  }

  void await_approval() {
    admit_own_parties();
    if (!leads_ && !world_.approval_is_manual) {
      for (const auto& domain : without(world_.own, status().approve_status, {rejected}))
        status().approve_status[domain] = accepted;
    }
    if (status().reason == not_configured) enter(phase::awaiting_approval, "");
    if (lacks_domains()) return;
    const auto silent = without(voters(), status().approve_status, {accepted});
    if (is_held_for_want_of_setting(silent)) {
      enter(phase::awaiting_approval, not_configured, world_.approval_excuse);
      step_.holdup = {not_configured, world_.approval_excuse, false};
      return;
    }
    if (!silent.empty()) return wait_for(silent, "AwaitingApproval", "approve the job");
    status().phase = phase::pending;
  }

  bool fail_if_any(const char* value, std::string_view what) {
    const auto culprits = with(parties_, status().stage_status, {value});
    if (!culprits.empty()) enter(phase::failed, fmt::format("Party: {} {} failed.", *culprits.begin(), what));
    return !culprits.empty();
  }

  void run_once_all(Values values, std::string_view what) {
    const auto late = without(parties_, status().stage_status, values);
    if (!late.empty()) return wait_for(late, "AwaitingParties", what);
    status().phase = phase::running;
  }

  void await_parties() {
    admit_own_parties();
    if (!bfia_) {
      if (!fail_if_any(not_created, "start") && !lacks_domains())
        run_once_all({created, started, restarted}, "create the job");
    } else if (!leads_) {
      status().phase = phase::running;
    } else if (stage_ != "Start" && without(parties_, status().stage_status, {created}).empty()) {
      command_start();
    } else if (!fail_if_any(not_created, "create") && !fail_if_any(not_started, "start")) {
      run_once_all({started}, "start the job");
    }
  }

  void run() {
    const auto& steps = job_.spec.tasks;
    // The spec may have been edited since it was validated.
    if (fail_for(flaw_of(steps))) return;
    step_.assign_task_ids =
        leads_ && std::ranges::any_of(steps, [](const Step& step) { return step.task_ID.empty(); });
    if (step_.assign_task_ids) return;

    auto& tasks = status().task_status = {};
    for (const auto& step : steps) {
      if (const auto task = world_.tasks.find(step.task_ID); task != world_.tasks.end()) tasks.insert(*task);
    }
    auto next = schedule(job_.spec, job_.is_interconn(), tasks);
    status().phase = next.phase;
    step_.start = std::move(next.start);
    if (next.phase == phase::succeeded) complete();
    if (next.waits_for_ids) wait_for({job_.spec.initiator}, "AwaitingTaskIDs", "send the IDs of the tasks");
  }

  const KusciaJob& job_;
  const JobWorld& world_;
  Domains parties_;
  bool leads_;
  bool bfia_;
  std::string stage_;
  std::string trigger_;
  JobStep step_;
};

}  // namespace

JobStep next_step(const KusciaJob& job, const JobWorld& world) { return Transition(job, world).take(); }

void note_failed_restart(JobStatus& status, const JobWorld& world, const Error& error) {
  for (const auto& domain : world.own) status.stage_status[domain] = not_restarted;
  status.message = fmt::format("The restart could not delete a task: {}", cause_of(error));
}

void note_taken_name(JobStatus& status, const std::string& task_id) {
  status.phase = phase::failed;
  status.reason = "CreateTaskFailed";
  status.message =
      fmt::format("Failed to create task {} because of a task with the same name already exists", task_id);
}

bool is_over(const Object& job) {
  const auto current = job["status"]["phase"];
  return job["status"]["completionTime"] &&
         (current.is(phase::succeeded) || current.is(phase::cancelled) || current.is(phase::approval_reject));
}

}  // namespace troupe::kuscia
