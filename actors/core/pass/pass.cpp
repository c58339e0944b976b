#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {
namespace {

// A conflict is a race that the next pass wins. Only one that keeps coming back is worth telling anyone.
constexpr int quiet_conflicts = 5;
// A receiver that fails may be waiting for someone to annotate the hub's namespace, or to grant a right.
constexpr Duration identity_age_while_failing = 5s;
constexpr Duration identity_age_while_unknown = 30s;

std::string incarnation(const Object& object) {
  return fmt::format("{}@{}", object.uid(), object.resource_version());
}

Json finalizers_patch(const Object& object, const std::string& name, bool wanted) {
  Json names = Json::array();
  for (const auto other : object.metadata()["finalizers"].elements()) {
    if (!other.is(name)) names.push_back(other.string());
  }
  if (wanted) names.push_back(name);
  return {{"metadata", {{"finalizers", names}}}};
}

}  // namespace

Pass::Pass(std::shared_ptr<const Workplace> workplace, Key key, Turn turn)
    : workplace_(std::move(workplace)),
      controller_(workplace_->controllers[turn.controller]),
      key_(std::move(key)),
      turn_(std::move(turn)),
      reader_({workplace_->router, turn_.slot}),
      id_(host().executor.random()),
      started_(host().executor.now()),
      running_(controller_.metrics->running()) {
  // Worth one more try, since a CRD may have gained the field that it pruned.
  if (turn_.memory && turn_.cause.type() == CauseType::resync) turn_.memory->futile_writes.clear();
}

Memory& Pass::memory() {
  if (!turn_.memory) turn_.memory = std::make_shared<Memory>();
  return *turn_.memory;
}

std::pair<Timeline::Era, Timeline::Era> Pass::eras() const {
  return {controller_.local.cluster->era(), controller_.hub.cluster->era()};
}

void Pass::check_gate() {
  family().gate().check();
  if (eras() == first_eras_) return;
  reader_.raise_doubt();  // What it read may be the same in the new lists, and then nothing would wake it.
  throw Error(ErrorKind::stale, "the cluster has gone back to an older state during this pass");
}

void Pass::log(log::Level level, std::string_view message, log::Fields fields) const {
  if (!log::enabled(level)) return;
  const auto id = fmt::format("{:016x}", id_);
  std::vector<log::Field> all{{"controller", controller_.spec.name}};
  if (workplace_->shard_id != 0) all.push_back({"cluster", controller_.local.cluster->name()});
  all.insert(all.end(), {{"namespace", key_.ns}, {"name", key_.name}, {"reconcileID", id}});
  all.insert(all.end(), fields);
  log::write(level, message, all);
}

void Pass::record_read(const Kind& kind, std::string_view ns, std::string_view what) {
  const auto size = reads_.size() + kind.name.size() + ns.size() + what.size() + 3;
  if (size > History::max_read_bytes_per_pass) return;
  reads_.reserve(size);
  reads_.append(kind.name).append(" ").append(ns).append(ns.empty() ? "" : "/").append(what).append("\n");
}

void Pass::record_write(std::string description, std::string_view content) {
  if (host().dry_run) {
    log(host().on_dry_run ? log::Level::debug : log::Level::info, "dry run", {{"would", description}});
    dry_run_hash_ = make_topic(nullptr, {}, std::to_string(dry_run_hash_), description, content);
  }
  if (writes_.size() < History::max_writes_per_pass) writes_.push_back(std::move(description));
}

void Pass::supersede(const Object& base, const Object& reply) {
  if (reply.resource_version() != base.resource_version()) successors_[incarnation(base)] = reply;
}

Object Pass::latest(const Object& read) const {
  Object object = read;
  while (!successors_.empty()) {
    const auto next = successors_.find(incarnation(object));
    if (next == successors_.end()) break;
    object = next->second;
  }
  return object;
}

void Pass::load_object() {
  turn_.object_exists = true;  // Until it is known not to, since the read may throw.
  Context ctx(*this);
  object_ = ctx.get(*controller_.spec.kind, key_).value_or(Object());
  turn_.object_exists = static_cast<bool>(object_);
  if (!object_) return;
  const auto uid_hash = std::hash<std::string_view>()(object_.uid());
  const auto earlier = std::exchange(turn_.uid_hash, uid_hash);
  if (earlier == uid_hash || earlier == 0) return;
  turn_.memory.reset();
  turn_.failures = 0;
}

void Pass::come_back_after(Duration wait) { come_back_ = std::min(wait, come_back_.value_or(wait)); }

void Pass::put_off(Duration wait, std::optional<Error> why) {
  come_back_after(wait);
  is_put_off_ = true;
  if (!put_off_by_) put_off_by_ = std::move(why);
}

std::shared_ptr<Brake::Claim> Pass::claim(const Object& copy, std::string original) {
  auto& claim = memory().claims[*claimed_.emplace(copy.uid()).first];
  if (!claim) claim = family().brake()->claim(workplace_->cluster->name(), std::move(original));
  return claim;
}

bool Pass::has_claim(const Object& copy) const {
  return turn_.memory && turn_.memory->claims.contains(std::string(copy.uid()));
}

bool Pass::was_paced(std::size_t target) const { return std::ranges::count(paced_, target) > 0; }

Task<> Pass::identify_hub_for(Kind kind, std::string ns) {
  if (assignment_) co_return;
  hub_identity_ = nullptr;
  const auto* originals = controller_.hub.find(kind);
  if (originals == nullptr) co_return;
  if (originals->cache && !originals->cache->namespaced()) ns.clear();
  hub_identity_ =
      co_await family().lookout().identity(std::move(ns), {started_ - identity_age_while_unknown});
}

Task<Outcome> Pass::receive(Context& ctx) {
  assignment_ = family().board().assignment(controller_.spec.name, key_, workplace_->cluster->name());
  skipped_ = !assignment_;
  turn_.object_exists = !skipped_;
  if (skipped_) co_return forget();

  auto& lookout = family().lookout();
  const auto& origin = assignment_->origin.cache;
  const auto ns = origin && origin->namespaced() ? key_.ns : "";
  hub_identity_ = co_await lookout.identity(ns, assignment_->origin_since);
  if (turn_.failures > 0 || hub_identity_->uid.empty()) {
    const auto age = turn_.failures > 0 ? identity_age_while_failing : identity_age_while_unknown;
    hub_identity_ = co_await lookout.refreshed(hub_identity_, age);
  }

  const auto outcome = co_await controller_.spec.receive(ctx, assignment_->parcel.work.get());
  if (!assignment_->last || outcome.type != Outcome::Type::done || come_back_) co_return outcome;
  turn_.object_exists = false;
  co_return forget();
}

Task<Outcome> Pass::reconcile(Context& ctx) {
  const auto& spec = controller_.spec;
  if (spec.receive) co_return co_await receive(ctx);
  if (spec.kind) load_object();
  if (object_ && !spec.finalizer.empty()) {
    const bool held = object_.has_finalizer(spec.finalizer);
    if (held && object_.terminating()) co_return co_await finalize(ctx);
    if (!held && !object_.terminating() && spec.add_finalizer == AddFinalizer::first) {
      co_await add_finalizer(ctx);
      object_ = latest(object_);
    }
  }
  skipped_ = !spec.sees_absence && (!object_ || object_.terminating());
  if (skipped_) co_return forget();
  const auto outcome = co_await spec.reconcile(ctx, object_);
  // A pass that deletes its own object is spared the echo, but the clean-up must still run.
  if (turn_.made_progress && !spec.finalizer.empty()) {
    const auto now = ctx.get(*spec.kind, key_);
    if (now && now->terminating() && now->has_finalizer(spec.finalizer)) co_return again();
  }
  co_return outcome;
}

Task<> Pass::add_finalizer(Context& ctx) {
  const auto& spec = controller_.spec;
  if (spec.finalizer.empty()) {
    throw Error(
        ErrorKind::terminal,
        fmt::format(
            R"(controller "{}" has declared no finalizer: add .finalizer(name, clean_up, AddFinalizer::on_request))",
            spec.name));
  }
  if (!object_) throw Error(ErrorKind::terminal, "an absent object cannot be given a finalizer");
  const auto current = latest(object_);
  if (!current.has_finalizer(spec.finalizer))
    co_await ctx.patch(current, finalizers_patch(current, spec.finalizer, true));
}

Task<Outcome> Pass::finalize(Context& ctx) {
  const auto& spec = controller_.spec;
  const auto outcome = co_await spec.clean_up(ctx, object_);
  if (outcome.type == Outcome::Type::again || outcome.type == Outcome::Type::after || come_back_)
    co_return outcome;
  const auto current = latest(object_);
  const auto released =
      co_await attempt(ctx.patch(current, finalizers_patch(current, spec.finalizer, false)));
  if (!released && !released.error().not_found()) throw Error(released.error());
  co_return forget();
}

Task<> Pass::run() {
  Context ctx(*this);
  try {
    conclude(co_await reconcile(ctx));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stale && come_back_ && !reader_.raised_doubt()) {
      ended_ = true;
      turn_.result = PassResult::after;
      turn_.delay = std::max<Duration>(*come_back_, 1ms);
      is_put_off_ = true;
      co_return;
    }
    auto result = PassResult::failed;
    if (error.kind() == ErrorKind::stale && !reader_.raised_doubt()) result = PassResult::stale;
    if (error.kind() == ErrorKind::terminal) result = PassResult::failed_for_good;
    fail(error, result);
  } catch (...) {
    controller_.metrics->panicked();
    fail(current_error(), PassResult::failed);
  }
}

void Pass::drop_unasked_claims() {
  if (!turn_.memory) return;
  std::erase_if(turn_.memory->claims, [this](const auto& claim) { return !claimed_.contains(claim.first); });
}

void Pass::conclude(Outcome outcome) {
  ended_ = true;
  drop_unasked_claims();
  if (turn_.memory || !loaded_.empty()) memory().loaded = std::move(loaded_);
  if (come_back_ && outcome.type != Outcome::Type::again)
    outcome =
        after(outcome.type == Outcome::Type::after ? std::min(outcome.delay, *come_back_) : *come_back_);
  turn_.delay = outcome.delay;
  if (outcome.type == Outcome::Type::again) turn_.result = PassResult::again;
  if (outcome.type == Outcome::Type::after) turn_.result = PassResult::after;
  if (outcome.type == Outcome::Type::forget) {
    workplace_->router->retain(turn_.slot, {});
    turn_.memory.reset();
  } else {
    reader_.drop_unread();
  }
}

void Pass::fail(const Error& error, PassResult result) {
  ended_ = true;
  error_ = error;
  if (!loaded_.empty()) memory().loaded = std::move(loaded_);
  turn_.result = result;
  turn_.lost_a_race = is_race(error);
  // One copy that the shard keeps refusing must not keep the brake on for those whose originals are back.
  if (!claimed_.empty() && error.kind() == ErrorKind::status && !turn_.lost_a_race) drop_unasked_claims();
  const bool routine = is_race(error) && turn_.failures < quiet_conflicts;
  log(routine || result == PassResult::stale ? log::Level::debug : log::Level::error, "a pass failed",
      {{"error", error.what()}});
}

void Pass::report_to_hub() {
  if (error_ && is_race(*error_) && turn_.failures < quiet_conflicts) return;
  const auto& error = put_off_by_ ? put_off_by_ : error_;
  const bool is_unfinished = turn_.result == PassResult::again || (is_put_off_ && !error_) ||
                             (assignment_->last && turn_.result == PassResult::after);
  if (is_unfinished && !error) return;
  const auto state = error ? ShardResult::State::failed : ShardResult::State::done;
  family().board().report(controller_.spec.name, key_, assignment_->version, workplace_->shard_id,
                          {controller_.local.cluster->name(), state, error, std::move(report_)});
}

PassRecord Pass::take_record() {
  const auto took = host().executor.now() - started_;
  const auto& error = error_ ? error_ : put_off_by_;
  return {.controller = controller_.spec.name,
          .cluster = controller_.local.cluster->name(),
          .key = key_,
          .cause = turn_.cause,
          .started = host().executor.wall_time() - std::chrono::floor<std::chrono::microseconds>(took),
          .took = took,
          .writes = std::move(writes_),
          .result = turn_.result,
          .error = error ? std::string(truncate_utf8(error->what(), 1024)) : "",
          .queued = turn_.queued,
          .reads = std::move(reads_)};
}

void Pass::abandon() {
  if (!ended_) turn_.result = PassResult::cancelled;
  if (!skipped_) host().history.add(take_record());
}

Turn Pass::finish() {
  running_.cancel();
  if (!ended_) {
    fail(Error("the pass was cancelled at its deadline of " + format_duration(controller_.spec.deadline)),
         PassResult::timed_out);
  }
  record_deletes();
  if (assignment_) report_to_hub();
  // The pass may have deleted its own object, and is spared the echo of that.
  if (turn_.made_progress && object_) turn_.object_exists = controller_.primary->holds(key_);
  if (skipped_) return std::move(turn_);

  auto record = take_record();
  if (turn_.result != PassResult::stale) turn_.error = record.error;
  controller_.metrics->ended(turn_.result, record.took);
  log(log::Level::debug, "a pass ended", {{"cause", turn_.cause.str()}});
  if (const auto& on_pass = family().options().on_pass) on_pass(record);
  host().history.add(std::move(record));

  // Nothing was stored, so asking for another pass would only find the same to do.
  if (dry_run_hash_ != 0 && std::exchange(memory().last_dry_run, dry_run_hash_) == dry_run_hash_) {
    turn_.result = PassResult::done;
  }
  return std::move(turn_);
}

}  // namespace troupe::detail
