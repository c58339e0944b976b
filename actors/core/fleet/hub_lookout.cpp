#include <nlohmann/json.hpp>

#include <troupe/actors/core/fleet/hub_lookout.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe {
namespace {

// Namespaces come and go. An answer that is forgotten is asked for again.
constexpr std::size_t max_answers = 10'000;
// A shard's worker is kept waiting.
constexpr Duration longest_wait = 10s;

HubIdentity identity_in(const Object& ns) {
  HubIdentity identity{.ns = std::string(ns.name()), .uid = std::string(ns.uid()), .going = ns.terminating()};
  const auto annotations = ns.metadata()["annotations"];
  const auto replaces = annotations[annotation::replaces].string();
  for (const auto uid : split(replaces, ',')) {
    if (!trim(uid).empty()) identity.replaces.emplace(trim(uid));
  }
  if (const auto release = annotations[annotation::release_brake]) {
    const auto time = time_in(release);
    if (time) identity.released = *time;
    if (!time) {
      log::warn("the brake stays on, since its release is not a time",
                {{"namespace", identity.ns}, {"annotation", annotation::release_brake}});
    }
  }
  return identity;
}

}  // namespace

template <class Name, class Answer, class Ask>
Task<Answer> HubLookout::recent(std::map<Name, std::shared_ptr<Question<Answer>>>& questions, Name name,
                                Moment since, Ask ask) {
  std::unique_lock lock(mutex_);
  if (questions.size() > max_answers) questions.clear();
  auto& known = questions[std::move(name)];
  if (!known) known = std::make_shared<Question<Answer>>();
  const auto question = known;
  since.requests = std::min(since.requests, requests_.load());
  const auto is_recent = [&] {
    return question->answered > since.requests || (question->answered > 0 && question->asked_at > since.time);
  };
  if (is_recent()) co_return question->answer;
  lock.unlock();

  const Handle turn = co_await question->turn.acquire();
  lock.lock();
  if (is_recent()) co_return question->answer;
  const auto number = ++requests_;
  const auto now = question->tried_at = hub_->executor().now();
  auto earlier = question->answer;
  lock.unlock();

  const auto answer = co_await attempt(ask(std::move(earlier)));
  // Not as it came, or it would be taken for the shard's failure.
  if (!answer) throw Error(answer.error().during("asking the hub").what());
  lock.lock();
  question->answered = number;
  question->asked_at = now;
  co_return question->answer = *answer;
}

Task<std::shared_ptr<const HubIdentity>> HubLookout::identity(std::string ns, Moment since) {
  if (ns.empty()) ns = "kube-system";
  return recent(namespaces_, ns, since,
                [this, ns](Identity earlier) { return read_identity(ns, std::move(earlier)); });
}

Task<std::shared_ptr<const HubIdentity>> HubLookout::refreshed(Identity known, Duration age) {
  const auto since = now();
  {
    const std::scoped_lock lock(mutex_);
    const auto question = namespaces_.find(known->ns);
    if (question != namespaces_.end()) {
      if (since.time - question->second->tried_at < age) co_return known;
      question->second->tried_at = since.time;
    }
  }
  co_return (co_await attempt(identity(known->ns, since))).value_or(known);
}

Task<bool> HubLookout::is_going(Kind kind, Moment since) {
  return recent(kinds_, kind, since,
                [this, kind](bool /*earlier*/) { return hub_->discovery().is_going(kind); });
}

Task<HubLookout::Identity> HubLookout::read_identity(std::string ns, Identity earlier) {
  const auto found = co_await attempt(hub_->get(kinds::namespace_, {.name = ns}, {.timeout = longest_wait}));
  if (found && *found) co_return std::make_shared<const HubIdentity>(identity_in(**found));
  if (!found && found.error().status().reason != "Forbidden") throw Error(found.error());
  if (!found && !earlier) {
    log::warn("copies get no stamp and none is pruned, for want of a right: apply the roles of `troupe rbac`",
              {{"error", found.error().what()}});
  }
  auto identity = earlier ? *earlier : HubIdentity{.ns = ns};
  const auto going = found ? Result<bool>(true) : co_await attempt(refuses_new_objects(ns));
  if (!going && going.error().status().reason != "Forbidden") throw Error(going.error());
  identity.going = going.value_or(false);
  identity.refusal = going ? std::nullopt : std::optional(found.error());
  co_return std::make_shared<const HubIdentity>(std::move(identity));
}

// Admission tells whoever may record an Event.
Task<bool> HubLookout::refuses_new_objects(std::string ns) {
  const bool core = event_api_ == EventApi::core_v1;
  const Kind kind{core ? "v1" : "events.k8s.io/v1", "Event"};
  const Json event{{"apiVersion", kind.api_version},
                   {"kind", kind.name},
                   {"metadata", {{"name", "troupe-probe"}, {"namespace", ns}}},
                   {core ? "involvedObject" : "regarding", {{"namespace", ns}}},
                   {"eventTime", to_tree(hub_->executor().wall_time())},
                   {core ? "reportingComponent" : "reportingController", controller_},
                   {"reportingInstance", controller_},
                   {"type", "Normal"},
                   {"action", "Probe"},
                   {"reason", "Probe"}};
  const auto made = co_await attempt(hub_->write({.verb = Verb::create,
                                                  .kind = kind,
                                                  .key = {ns, "troupe-probe"},
                                                  .body = to_text(event),
                                                  .dry_run = true}));
  if (made) co_return false;
  if (made.error().has_cause("NamespaceTerminating") || made.error().not_found()) co_return true;
  throw Error(made.error());
}

}  // namespace troupe
