#include <fmt/format.h>

#include <troupe/actors/core/pass/copy_removal.hpp>
#include <troupe/actors/core/pass/duplicate_shards.hpp>
#include <troupe/actors/core/pass/stamping.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::detail {
namespace {

// A server starts to delete a CRD's objects just before its discovery says so.
constexpr Duration discovery_lag = 250ms;
constexpr Duration oldest_look = 5s;
constexpr Duration while_outdated = 10s;
// Soon after a trip, so that the copies that were already waiting get their marks too.
constexpr Duration after_marking = 1s;

}  // namespace

CopyRemoval::CopyRemoval(Pass& pass, const Site& site, Object target, const Removal& options)
    : pass_(pass),
      site_(site),
      target_(std::move(target)),
      stamp_(Stamp::of(target_)),
      reason_(options.reason),
      grounds_(options.grounds),
      is_vouched_for_(grounds_ != Grounds::inferred),
      original_{target_.kind(), target_.key(), "", true} {
  const auto& assignment = pass.assignment();
  const auto* namesakes = pass.controller().hub.find(original_.kind);
  if (namesakes != nullptr && namesakes->cache && (!assignment || grounds_ == Grounds::orphaned)) {
    originals_ = namesakes->cache;
  } else if (assignment && assignment->origin.cache) {
    originals_ = assignment->origin.cache;
    original_ = pass.subject(original_.kind, original_.key);
  }
}

bool CopyRemoval::gave_the_work() const {
  const auto& assignment = pass_.assignment();
  return assignment && assignment->origin.cache == originals_ && original_.key == pass_.key();
}

bool CopyRemoval::has_new_work() const {
  const auto& work = pass_.assignment();
  return work && work != pass_.family().board().assignment(pass_.controller().spec.name, pass_.key(),
                                                           site_.cluster->name());
}

// The original has come back since the reconciler, or the one that gave it its work, found it missing.
bool CopyRemoval::is_outdated(const Object& original) const {
  if (!original || original.terminating()) return false;
  return grounds_ == Grounds::orphaned ||
         (gave_the_work() && pass_.assignment()->origin.uid != original.uid());
}

void CopyRemoval::infer_grounds(const Object& original) {
  using enum Absence::Cause;
  const auto& assignment = pass_.assignment();
  if (original) original_.uid = original.uid();
  if (!originals_ || (original && !original.terminating())) {
    if (grounds_ != Grounds::inferred) return;
    const bool is_placed =
        !assignment || pass_.family().board().is_placed(pass_.controller().spec.name, pass_.key());
    grounds_ = is_placed ? Grounds::withdrawn : Grounds::deliberate;
    // It reads the hub, but not from a cache: nobody can have seen a deletion.
    if (!originals_ && !assignment) grounds_ = Grounds::orphaned;
    return;
  }
  if (grounds_ == Grounds::deliberate) return;

  is_gone_ = true;
  // What went with the hub that this one replaces was deleted by no user, and has another history's version.
  const bool is_inherited = stamp_ && stamp_->uid != hub_->uid;
  auto absence = originals_->absence(original_.key, stamp_ && !is_inherited ? stamp_->version : "");
  if (original || (gave_the_work() && assignment->origin.deleted == originals_->losses()))
    absence.cause = deleted;
  if (original_.uid.empty()) original_.uid = absence.uid;
  grounds_ = absence.cause == deleted && !is_inherited ? Grounds::deliberate : Grounds::orphaned;
  if (absence.cause == lost) {
    accident_ = fmt::format("the hub lost {} {} with its CRD or namespace, or in a restore",
                            original_.kind.name, original_.key.str());
  }
}

void CopyRemoval::warn_once(std::string about, const std::string& why) {
  if (pass_.memory().warned_of.insert(std::move(about)).second)
    pass_.log(log::Level::warn, "left an object that is not provably ours", {{"why", why}});
}

Task<bool> CopyRemoval::is_ours() {
  const auto provenance = hub_->provenance_of(target_);
  if (provenance == Provenance::other_hub)
    warn_once(stamp_.value_or(Stamp()).uid, hub_->describe_foreign(target_));
  if (provenance != Provenance::unstamped) co_return provenance == Provenance::ours;
  if (grounds_ == Grounds::orphaned && !hub_->replaces.contains("unstamped")) co_return false;
  if (is_vouched_for_ || target_.name() != original_.key.name) co_return true;
  // It may only share its name with the original.
  const auto whole =
      target_.partial() ? co_await site_.cluster->client()->get(target_.kind(), target_.key()) : target_;
  if (whole && was_written_by_us(pass_, *whole)) co_return true;
  warn_once(std::string(target_.uid()),
            fmt::format("{} {} was not made by this controller", target_.kind().name, target_.key().str()));
  co_return false;
}

Task<> CopyRemoval::identify_hub() {
  auto& lookout = pass_.family().lookout();
  if (const auto& assignment = pass_.assignment()) {
    hub_ = co_await lookout.identity(pass_.hub_identity()->ns, assignment->origin_since);
    co_return;
  }
  auto ns = !originals_ || originals_->namespaced() ? original_.key.ns : "";
  if (stamp_ && !stamp_->ns.empty()) ns = stamp_->ns;
  hub_ = co_await lookout.identity(std::move(ns), {pass_.host().executor.now() - oldest_look});
}

Task<> CopyRemoval::look_at_hub() {
  auto& family = pass_.family();
  const auto now = pass_.host().executor.now();
  auto since = pass_.assignment() ? pass_.assignment()->origin.seen
                                  : HubLookout::Moment{family.brake()->since(*claim_)};
  const bool asks_of_crd = is_gone_ && may_be_custom(original_.kind);
  if (asks_of_crd && grounds_ == Grounds::deliberate) {
    until_certain_ = since.time + discovery_lag - now;
    if (until_certain_ <= 0s) since = {since.time + discovery_lag - 1ns};
  }
  if (grounds_ == Grounds::orphaned || since.time < now - oldest_look) since = {now - oldest_look};

  hub_ = co_await family.lookout().identity(hub_->ns, since);
  if (hub_->refusal) throw hub_->refusal->during("cannot tell whether the hub's namespace is being deleted");
  if (hub_->going) {
    accident_ = fmt::format("the hub's namespace {} is being deleted, or is gone", hub_->ns);
  } else if (asks_of_crd && co_await family.lookout().is_going(original_.kind, since)) {
    accident_ = fmt::format("the hub's CRD of {} is being deleted, or is gone", original_.kind.name);
  } else {
    co_return;
  }
  if (grounds_ != Grounds::deliberate) co_return;
  grounds_ = Grounds::orphaned;
  originals_->doubt_deletions(hub_->going ? original_.key.ns : "");
}

// The hub's cache may be behind whoever made the copy.
Task<bool> CopyRemoval::original_is_back() {
  if (!is_gone_ || grounds_ != Grounds::orphaned) co_return false;
  const auto live = co_await attempt(pass_.family().hub()->client()->get(original_.kind, original_.key));
  if (!live && live.error().kind() != ErrorKind::unserved)
    throw Error(live.error().during("asking the hub").what());
  co_return live && *live && !(*live)->terminating();
}

Task<> CopyRemoval::hold(const Brake::Ruling& ruling) {
  if (ruling.is_news) {
    log::error("the brake has tripped",
               {{"family", pass_.family().family().name()}, {"detail", ruling.explanation}});
    pass_.record_event({kinds::namespace_, {hub_->ns, hub_->ns}, hub_->uid, true}, EventType::warning,
                       "BrakeTripped", ruling.explanation);
  }
  pass_.put_off(ruling.wait, Error(ruling.explanation));
  if (held_since(target_) == ruling.held) co_return;
  co_await annotate(pass_, site_, target_, annotation::held, format_time(ruling.held.value_or(Time())));
  pass_.come_back_after(after_marking);
}

// A controller may also run on a shard just as it would on the hub.
bool CopyRemoval::is_of_a_copy() const {
  if (pass_.workplace().shard_id == 0) return false;
  const auto& hub = pass_.controller().hub;
  return pass_.assignment() || hub.find(target_.kind()) != nullptr || (stamp_ && !hub.bindings.empty());
}

Task<bool> CopyRemoval::may_go() {
  if (!is_of_a_copy()) co_return true;
  co_await identify_hub();
  const auto original = originals_ ? originals_->peek(original_.key) : Object();
  const bool was_outdated = is_outdated(original);
  infer_grounds(original);
  if (was_outdated || has_new_work()) {
    pass_.come_back_after(while_outdated);
    co_return false;
  }
  auto& family = pass_.family();
  if (!co_await is_ours()) co_return false;
  if (grounds_ == Grounds::deliberate && !is_gone_) co_return true;
  if (grounds_ == Grounds::withdrawn && co_await is_kept_by_a_duplicate(pass_, site_, target_))
    co_return false;
  if (!accident_.empty() && !pass_.has_claim(target_) && co_await original_is_back()) co_return false;

  claim_ = pass_.claim(target_, fmt::format("{} {}", original_.kind.name, original_.key.str()));
  co_await look_at_hub();
  if (hub_->provenance_of(target_) == Provenance::other_hub) co_return false;
  const auto ruling = family.brake()->rule(*claim_, {grounds_, *hub_, accident_, held_since(target_)});
  if (ruling.held) {
    co_await hold(ruling);
    co_return false;
  }
  if (const auto wait = std::max(ruling.wait, until_certain_); wait > 0s) {
    if (pass_.host().on_write_due) pass_.host().on_write_due(pass_.host().executor.now() + wait);
    // The rest of a receiver's work is done, and its rollout need not wait for the grace period.
    if (grounds_ == Grounds::orphaned) {
      pass_.come_back_after(wait);
    } else {
      pass_.put_off(wait);
    }
    co_return false;
  }
  co_return !co_await original_is_back() && !has_new_work();
}

Motive CopyRemoval::motive() const {
  if (!hub_) return {reason_};
  Motive motive{reason_, originals_ ? std::optional(original_) : std::nullopt};
  if (!motive.reason.empty()) return motive;
  if (grounds_ == Grounds::orphaned) motive.reason = "its original has been missing for the grace period";
  if (grounds_ == Grounds::withdrawn) motive.reason = "its original is no longer for this shard";
  if (grounds_ == Grounds::deliberate && is_gone_) motive.reason = "its original was deleted";
  if (held_since(target_) && grounds_ != Grounds::deliberate) motive.reason = "the brake was released";
  return motive;
}

void CopyRemoval::carried_out() const {
  if (claim_ && !pass_.host().dry_run) pass_.family().brake()->carried_out(*claim_);
}

}  // namespace troupe::detail
