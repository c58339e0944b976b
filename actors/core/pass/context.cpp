#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe {
namespace {

Board& board_for(const detail::Pass& pass, const std::string& channel, std::type_index work_type) {
  const auto receives = [&](const Controller& controller) {
    return controller.spec().name == channel && controller.spec().work_type == work_type;
  };
  if (std::ranges::none_of(pass.family().family().controllers(), receives)) {
    throw Error(fmt::format(
        R"(nothing receives from the channel "{}": add family.shard_controller(channel, ...))", channel));
  }
  if (pass.workplace().shard_id != 0) throw Error("only a controller on the hub can dispatch work");
  return pass.family().board();
}

Board::Origin origin_of_work(const detail::Pass& pass, bool last) {
  const Object& object = pass.object();
  if (!last && is_copy(object)) {
    throw Error(
        ErrorKind::terminal,
        fmt::format("{} {} is a hub's copy, and is not sent on: is this a shard's kubeconfig? If it is to "
                    "be an original, remove its annotation {}",
                    object.kind().name, object.key().str(), annotation::hub));
  }
  const auto& cache = pass.controller().primary;
  Board::Origin origin{cache, std::string(object.uid()), std::string(object.resource_version()), std::nullopt,
                       pass.family().lookout().now()};
  if (!cache || (object && !object.terminating())) return origin;
  const auto losses = cache->losses();
  auto absence = cache->absence(pass.key());
  if (object || absence.cause == Absence::Cause::deleted) origin.deleted = losses;
  if (!object) origin.uid = std::move(absence.uid);
  return origin;
}

}  // namespace

bool is_race(const Error& error) { return error.status().code == 409 || error.kind() == ErrorKind::stale; }

Context::Context(detail::Pass& pass)
    : ClusterView(pass, pass.controller().local), hub_(pass, pass.controller().hub) {}

const Key& Context::key() const { return pass().key(); }

Time Context::now() const {
  return std::chrono::floor<std::chrono::seconds>(pass().host().executor.wall_time());
}

Instant Context::instant() const { return pass().host().executor.now(); }

Task<std::string> Context::server_version() {
  auto& requester = pass().controller().local.cluster->client()->requester();
  const auto reply = co_await requester.send({.request = {.target = "/version"}, .repeatable = true});
  co_return Object::parse(reply.body)["gitVersion"].string();
}

std::uint64_t Context::random() const { return pass().host().executor.random(); }

void Context::log(log::Level level, std::string_view message, log::Fields fields) const {
  pass().log(level, message, fields);
}

Metrics& Context::metrics() const { return pass().host().metrics; }

void Context::event(const Object& regarding, EventType type, std::string reason, std::string note) {
  if (pass().host().dry_run) return;
  pass().workplace().events.record(regarding, type, std::move(reason), std::move(note));
}

Task<> Context::add_finalizer() { return pass().add_finalizer(*this); }

void* Context::own_state(std::type_index type, Make make_one) {
  auto& value = pass().memory().state[type];
  if (!value) value = make_one();
  return value.get();
}

void* Context::shared_state(std::type_index type, Make make_one) {
  const std::scoped_lock lock(pass().workplace().shared_mutex);
  auto& value = pass().workplace().shared[type];
  if (!value) value = make_one();
  return value.get();
}

Task<Handle> Context::lock(std::string name) { return pass().family().lock(std::move(name)); }

void Context::check_gate() const { pass().check_gate(); }

bool Context::admit(const OutsideCall& call) {
  if (!call.changes_something) return true;
  check_gate();
  pass().record_write("call " + call.name, "");
  const Host& host = pass().host();
  if (host.dry_run && host.on_dry_run)
    host.on_dry_run({cluster_name(), fmt::format("call {} for {}", call.name, key().str())});
  if (host.dry_run) return false;
  pass().note_progress();
  return true;
}

const std::function<std::any(const Key&)>* Context::fake_of(const std::string& name) const {
  const auto& fakes = pass().host().fakes;
  const auto fake = fakes.find(name);
  return fake == fakes.end() ? nullptr : &fake->second;
}

std::vector<ShardResult> Context::dispatch(const std::string& channel, detail::Parcel parcel, bool last) {
  return board_for(pass(), channel, parcel.type)
      .dispatch(channel, key(), parcel, last, origin_of_work(pass(), last), pass().reader());
}

std::vector<ShardResult> Context::dispatch_to(const std::string& channel, std::type_index type,
                                              const std::vector<Allotment<detail::Parcel>>& parcels) {
  return board_for(pass(), channel, type)
      .dispatch_to(channel, key(), parcels, origin_of_work(pass(), false), pass().reader());
}

const std::vector<ShardInfo>& Context::shards() {
  if (pass().workplace().shard_id != 0) throw Error("only a controller on the hub can list the shards");
  if (!shards_) shards_ = pass().family().board().shards(pass().reader());
  return *shards_;
}

void Context::withdraw(const std::string& channel) { pass().family().board().withdraw(channel, key()); }

bool Context::has_work(const std::string& channel, const Key& key) const {
  return pass().family().board().has_work(channel, key);
}

void Context::report(std::string name, std::string value) {
  pass().report()[std::move(name)] = std::move(value);
}

}  // namespace troupe
