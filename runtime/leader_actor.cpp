#include <fmt/format.h>

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/leader_actor.hpp>
#include <troupe/runtime/server_readiness.hpp>
#include <troupe/runtime/standby_check.hpp>

namespace troupe {
namespace {

using enum FamilyStatus::Phase;

constexpr Duration first_retry = 250ms;
constexpr Duration longest_retry = 5s;
// A CRD that was applied together with the manager takes a moment to be served.
constexpr Duration wait_for_crds = 3s;
constexpr Duration crd_poll = 1s;
constexpr Duration start_retry = 3s;
// A review is a request for each right, so a standby that has passed one waits long for the next.
constexpr Duration recheck_when_fit = 5min;
constexpr Duration recheck_when_unfit = 5s;

std::set<Kind> required_kinds(const Family& family) {
  std::set<Kind> kinds;
  for (const auto& controller : family.controllers()) {
    const auto& spec = controller.spec();
    for (const auto& access : spec.on_shards ? spec.hub_access : spec.access) {
      if (!access.view.optional) kinds.insert(access.kind);
    }
  }
  return kinds;
}

}  // namespace

LeaderActor::LeaderActor(ActorRef<LeaderActor> self, std::shared_ptr<const HostedFamily> family,
                         std::shared_ptr<Cluster> hub, Options options)
    : self_(std::move(self)), family_(std::move(family)), hub_(std::move(hub)), options_(std::move(options)) {
  if (options_.lease) elector_.emplace(hub_->client(), *options_.lease, family_->host->metrics);
}

void LeaderActor::start() { life_ = self_.run(live()); }

void LeaderActor::announce() const {
  auto status = status_;
  if (status.problem.empty()) status.problem = unfitness_;
  options_.on_status(status);
}

void LeaderActor::publish(FamilyStatus::Phase phase, std::string problem) {
  const bool may_lead = phase == syncing || phase == running;
  status_ = {family_->family.name(), phase, std::move(problem),
             may_lead ? status_.lease_expiry : std::nullopt};
  announce();
}

void LeaderActor::lead_until(Instant until) {
  may_write_until_ = until;
  if (term_) term_->extend(until);
  status_.lease_expiry = until - options_.lease->renew_deadline + options_.lease->duration;
  announce();
}

Task<std::optional<Error>> LeaderActor::check_required_crds() {
  for (const auto& name : family_->family.options().required_crds) {
    for (auto retry = first_retry;; retry = std::min(retry * 2, longest_retry)) {
      const auto crd =
          co_await attempt(hub_->client()->get(kinds::custom_resource_definition, {.name = name}));
      if (crd && *crd) break;
      if (crd)
        co_return Error(
            fmt::format(R"(customresourcedefinitions.apiextensions.k8s.io "{}" not found)", name));
      // A refusal without a reason is a gateway's, and may pass.
      if (const auto& [code, reason, causes] = crd.error().status();
          (code == 401 || code == 403) && !reason.empty())
        co_return crd.error();
      publish(checking, crd.error().what());
      co_await sleep_for(retry);
    }
  }
  co_return std::nullopt;
}

Task<std::vector<Kind>> LeaderActor::missing_kinds() {
  std::vector<Kind> missing;
  for (const auto& kind : required_kinds(family_->family)) {
    for (auto retry = first_retry;; retry = std::min(retry * 2, longest_retry)) {
      const auto found = co_await attempt(hub_->client()->discovery().resolve(kind));
      if (found) break;
      if (found.error().kind() == ErrorKind::unserved) {
        missing.push_back(kind);
        break;
      }
      if (retry == first_retry && !found.error().no_answer()) {
        log::error("cannot check for a kind; retrying",
                   {{"kind", kind.name}, {"error", found.error().what()}});
      }
      publish(checking, found.error().what());
      co_await sleep_for(retry);
    }
  }
  co_return missing;
}

Task<> LeaderActor::prepare() {
  const auto preparation = family_->family.options().prepare;  // A copy, since `family_` is replaced.
  if (!preparation) co_return;
  co_await await_server_readiness(*hub_->client());
  const Handle end_of_wait([this] {
    standby_check_.cancel();
    unfitness_.clear();
  });
  auto family = co_await preparation(*hub_->client(), [this] { stand_by(); });
  family.options().prepare = nullptr;
  if (family.options().namespaces.empty()) family.options().namespaces = family_->family.options().namespaces;
  family_ = std::make_shared<const HostedFamily>(family_->host, std::move(family), family_->managers);
}

Task<> LeaderActor::get_ready() {
  co_await prepare();
  if (co_await check_required_crds()) {
    co_await await_server_readiness(*hub_->client());
    if (const auto problem = co_await check_required_crds())
      throw problem->during("check crd whether exist failed");
  }
  auto missing = co_await missing_kinds();
  if (!missing.empty()) co_await await_server_readiness(*hub_->client());
  for (auto waited = 0ns; !missing.empty() && waited < wait_for_crds; waited += crd_poll) {
    co_await sleep_for(crd_poll);
    missing = co_await missing_kinds();
  }
  if (!missing.empty()) {
    std::vector<std::string> names;
    names.reserve(missing.size());
    for (const auto& kind : missing) names.push_back(fmt::format("{} ({})", kind.name, kind.api_version));
    throw Error(fmt::format("the cluster does not serve {}: install the CRD first", fmt::join(names, ", ")));
  }
}

void LeaderActor::on_lease_wait(const std::optional<Error>& refusal) {
  if (!refusal) return stand_by();
  standby_check_.cancel();
  unfitness_.clear();
  publish(standing_by, refusal->during("cannot take the Lease").what());
}

void LeaderActor::stand_by() {
  if (!standby_check_.running()) standby_check_ = self_.run(keep_checking());
}

// A rolling update stops the leader once its successor is ready, so that must not be one that cannot lead.
Task<> LeaderActor::keep_checking() {
  StandbyCheck check({family_, &family_->family}, hub_->client(),
                     options_.lease ? std::optional(options_.lease->lease) : std::nullopt);
  const auto leads = [this] { return status_.phase == syncing || status_.phase == running; };
  do {
    const auto fit = co_await attempt(check.run());
    const std::string problem = fit ? "" : fit.error().during("this replica is unfit to lead").what();
    if (std::exchange(unfitness_, problem) != problem && !fit)
      log::error("unfit to lead", {{"family", family_->family.name()}, {"error", fit.error().what()}});
    // An outage says nothing about which replica is the better one.
    if (elector_) elector_->give_way(!fit && !fit.error().no_answer());
    if (leads()) {
      announce();
    } else {
      publish(standing_by);
    }
    co_await sleep_for(fit ? recheck_when_fit : recheck_when_unfit);
  } while (!leads() || !unfitness_.empty());
}

Task<> LeaderActor::live() {
  const auto name = family_->family.name();
  for (std::string told;;) {
    const auto ready = co_await attempt(get_ready());
    if (ready) break;
    if (!options_.keep_trying) co_return publish(failed, ready.error().what());
    if (std::exchange(told, ready.error().what()) != ready.error().what())
      log::error("a family cannot start yet, and keeps trying", {{"family", name}, {"error", told}});
    publish(checking, told);
    co_await sleep_for(start_retry);
  }
  if (!elector_) co_return begin_term();

  publish(checking);
  while (!stopping_) {
    log::info("waiting for the Lease", {{"family", name}, {"lease", options_.lease->lease.str()}});
    const auto until = co_await elector_->acquire([this](const auto& refusal) { on_lease_wait(refusal); });
    if (unfitness_.empty()) standby_check_.cancel();
    lead_until(until);
    begin_term();
    const auto reason = co_await elector_->hold([this](Instant until) { lead_until(until); });
    end_term();
    log::error("lost the Lease and stopped all work", {{"family", name}, {"reason", reason}});
    publish(standing_by);
  }
}

void LeaderActor::begin_term() {
  const auto term = ++term_number_;
  publish(syncing);
  term_.emplace(
      family_, hub_, may_write_until_,
      Term::Callbacks{
          .on_status = [self = self_, term](const auto& status) { self.send(Supervised{term, status}); },
          .on_crash = [self = self_, term](const Error& error) { self.send(TermCrashed{term, error}); }});
}

void LeaderActor::end_term() {
  ++term_number_;
  term_.reset();
  if (!stopping_) timer_.cancel();
}

void LeaderActor::receive(Supervised message) {
  if (message.term != term_number_ || stopping_) return;
  const auto& [started, obstacle] = message.status;
  if (started && status_.phase != running) log::info("started", {{"family", family_->family.name()}});
  publish(started ? running : syncing, obstacle ? obstacle->what() : "");
}

void LeaderActor::receive(const TermCrashed& message) {
  if (message.term != term_number_) return;
  log::error("a supervisor crashed and will be restarted",
             {{"family", family_->family.name()}, {"error", message.error.what()}});
  end_term();
  if (stopping_) return;
  publish(syncing, message.error.what());
  timer_ = self_.send_after(first_retry * (1 << std::min(crashes_++, 7)), RestartTerm{});
}

void LeaderActor::receive(RestartTerm /*message*/) {
  if (timer_ && !term_ && !stopping_) begin_term();
}

void LeaderActor::receive(Resync /*message*/) {
  if (term_) term_->resync();
}

// The Lease is renewed while the passes end, so that no successor starts beside them.
void LeaderActor::receive(Stop /*message*/) {
  if (std::exchange(stopping_, true)) return;
  if (!term_) return receive(Drained{true});
  timer_ = self_.send_after(options_.shutdown_grace, Drained{false});
  term_->drain(Handle([self = self_] { self.send(Drained{true}); }));
}

void LeaderActor::receive(Drained message) {
  if (std::exchange(handing_over_, true)) return;
  if (!message.in_time) {
    log::warn("cancelled the passes that outlasted the shutdown grace", {{"family", family_->family.name()}});
  }
  timer_.cancel();
  end_term();
  life_.cancel();
  standby_check_.cancel();
  // A cancelled pass may have a write in flight: then the Lease is left to run out.
  life_ = self_.run(hand_over(message.in_time));
}

Task<> LeaderActor::hand_over(bool release) {
  if (elector_ && release) co_await elector_->release();
  publish(stopped);
}

}  // namespace troupe
