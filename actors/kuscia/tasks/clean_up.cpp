#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/reservation/kinds.hpp>
#include <troupe/actors/kuscia/tasks/clean_up.hpp>
#include <troupe/actors/kuscia/tasks/kinds.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

std::vector<std::pair<Kind, View>> made_kinds() {
  return {{kinds::pod, {}}, {kinds::config_map, views::made_for_tasks}, {TaskResourceGroup::kind, {}}};
}

/// "TASK/UID": a restarted job has several tasks of one name.
std::vector<Key> task_of(const Object& object) {
  const auto name = object.metadata()["annotations"][annotation::task_id].string();
  const auto uid = object.label(label::task_uid).value_or("");
  if (!is_dns_subdomain(name) || uid.empty() || object.label(label::controller) != made_by::task) return {};
  return {{cross_domain, name + "/" + std::string(uid)}};
}

const char* reason_for(Ending ending) {
  if (ending == Ending::deleted) return "its task was deleted";
  return ending == Ending::failed ? "its task has failed" : "its task has succeeded";
}

std::vector<Object> unwanted(Context& ctx, const std::string& task_name, const std::string& task_uid,
                             Ending ending) {
  const Filter of_task{.selector = labelled(label::task_uid, task_uid), .ns = ""};
  std::vector<Object> objects;
  for (const auto& [kind, view] : made_kinds()) {
    if (ending == Ending::failed && kind != kinds::pod) continue;
    for (auto& object : ctx.list(kind, of_task)) {
      const bool is_evidence =
          ending != Ending::deleted && kind == kinds::pod && object["status"]["phase"].is(phase::failed);
      // Anyone may label an object with a task's UID, also under the name of a task that does not exist.
      const bool is_ours = task_of(object) == std::vector<Key>{{cross_domain, task_name + "/" + task_uid}};
      if (is_ours && !is_evidence && !object.terminating()) objects.push_back(std::move(object));
    }
  }
  return objects;
}

Task<Outcome> follow_task(Context& ctx, const Key& key, Duration grace) {
  const auto name = key.name.substr(0, key.name.rfind('/'));
  const auto uid = key.name.substr(name.size() + 1);
  const auto task = ctx.get(KusciaTask::kind, name);
  if (task && task->uid() == uid) {
    note_presence(ctx, *task);
    // A write that was given up for lost may land after the task has ended.
    const auto status = (*task)["status"];
    if (status["completionTime"])
      co_await clean_up(ctx, name, uid,
                        status["phase"].is(phase::succeeded) ? Ending::succeeded : Ending::failed);
    co_return done();
  }
  const auto left = unwanted(ctx, name, uid, Ending::deleted);
  if (left.empty()) co_return forget();
  if (task) {
    // A successor waits for the names.
    const auto live = co_await ctx.fetch(KusciaTask::kind, name);
    if (!live || live->uid() == uid) co_return again();
  } else if (const auto wait =
                 co_await doubt_deletion(ctx, KusciaTask::kind, {cross_domain, name}, left, grace)) {
    co_return *wait;
  }
  co_await clean_up(ctx, name, uid, Ending::deleted);
  co_return forget();
}

}  // namespace

Task<> clean_up(Context& ctx, std::string task_name, std::string task_uid, Ending ending) {
  for (const auto& object : unwanted(ctx, task_name, task_uid, ending))
    co_await ctx.remove(object, {.reason = reason_for(ending)});
}

void add_clean_up(Family& family, Controller& user, Duration grace) {
  const auto follow = [grace](Context& ctx, const Key& key) { return follow_task(ctx, key, grace); };
  auto& follower =
      family.key_controller("kuscia-task-clean-up", follow).reads(KusciaTask::kind, views::in_cross_domain);
  declare_absence(follower);
  for (const auto& [kind, view] : made_kinds()) {
    follower.keys_from(kind, task_of, view).writes(kind, Writes::remove);
    user.reads(kind, view).writes(kind, Writes::remove);
  }
}

}  // namespace troupe::kuscia
