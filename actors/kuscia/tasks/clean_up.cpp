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

std::vector<Object> unwanted(Context& ctx, std::string_view task_uid, Ending ending) {
  const Filter of_task{.selector = labelled(label::task_uid, task_uid), .ns = ""};
  std::vector<Object> objects;
  for (const auto& [kind, view] : made_kinds()) {
    if (ending == Ending::failed && kind != kinds::pod) continue;
    for (auto& object : ctx.list(kind, of_task)) {
      const bool is_evidence =
          ending != Ending::deleted && kind == kinds::pod && object["status"]["phase"].is(phase::failed);
      if (!is_evidence && !object.terminating()) objects.push_back(std::move(object));
    }
  }
  return objects;
}

/// "TASK/UID": a restarted job has several tasks of one name.
std::vector<Key> task_of(const Object& object) {
  const auto name = object.metadata()["annotations"][annotation::task_id].string();
  const auto uid = object.label(label::task_uid).value_or("");
  if (name.empty() || uid.empty() || object.label(label::controller) != made_by::task) return {};
  return {{cross_domain, name + "/" + std::string(uid)}};
}

Task<Outcome> follow_task(Context& ctx, const Key& key) {
  const auto name = key.name.substr(0, key.name.rfind('/'));
  const auto uid = key.name.substr(name.size() + 1);
  if (const auto task = ctx.get(KusciaTask::kind, name); task && task->uid() == uid) {
    // A write that was given up for lost may land after the task has ended.
    const auto status = (*task)["status"];
    if (status["completionTime"])
      co_await clean_up(ctx, uid, status["phase"].is(phase::succeeded) ? Ending::succeeded : Ending::failed);
    co_return done();
  }
  if (unwanted(ctx, uid, Ending::deleted).empty()) co_return forget();
  const auto live = is_dns_subdomain(name) ? co_await ctx.fetch(KusciaTask::kind, name) : std::nullopt;
  if (live && live->uid() == uid) co_return again();
  co_await clean_up(ctx, uid, Ending::deleted);
  co_return forget();
}

}  // namespace

Task<> clean_up(Context& ctx, std::string task_uid, Ending ending) {
  for (const auto& object : unwanted(ctx, task_uid, ending)) co_await ctx.remove(object);
}

void add_clean_up(Family& family, Controller& user) {
  auto& follower = family.key_controller("kuscia-task-clean-up", follow_task)
                       .reads(KusciaTask::kind, views::in_cross_domain);
  for (const auto& [kind, view] : made_kinds()) {
    follower.keys_from(kind, task_of, view).writes(kind, Writes::remove);
    user.reads(kind, view).writes(kind, Writes::remove);
  }
}

}  // namespace troupe::kuscia
