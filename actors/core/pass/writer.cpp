#include <fmt/format.h>

#include <troupe/actors/core/pass/contest.hpp>
#include <troupe/actors/core/pass/reach.hpp>
#include <troupe/actors/core/pass/shard_kubeconfigs.hpp>
#include <troupe/actors/core/pass/writer.hpp>

namespace troupe::detail {
namespace {

/// Tells the caches of a write from its start to its end, also when the pass is cancelled in between.
class Flight {
 public:
  Flight(std::vector<std::shared_ptr<Cache>> caches, Key key, Subscriber writer)
      : caches_(std::move(caches)), key_(std::move(key)), writer_(std::move(writer)) {
    for (const auto& cache : caches_) cache->begin_write(key_, writer_);
  }
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  ~Flight() {
    for (const auto& cache : caches_) cache->end_write(key_, writer_, outcome_);
  }

  void so_far(WriteOutcome::Type type, Object object = {}) { outcome_ = {type, std::move(object)}; }
  WriteOutcome::Type outcome() const { return outcome_.type; }

 private:
  std::vector<std::shared_ptr<Cache>> caches_;
  Key key_;
  Subscriber writer_;
  WriteOutcome outcome_;
};

/// The write may have been stored, or its refusal shows that the cache is behind.
bool leaves_doubt(const Error& error, Verb verb) {
  return error.outcome_unknown() || error.status().code == 409 || (error.not_found() && verb != Verb::create);
}

}  // namespace

std::string describe(const Write& write) {
  return fmt::format("{} {} {}{}{}", to_string(write.verb), write.kind.name, write.key.str(),
                     write.subresource.empty() ? "" : " ", write.subresource);
}

std::size_t target_of(const Write& write) { return std::hash<std::string>()(describe(write)); }

void PassWriter::subscribe(const Kind& kind, const Key& key) const {
  const auto* binding = site_.find(kind);
  if (binding == nullptr || !binding->cache) return;
  if (binding->cache == pass_.controller().primary && key == pass_.key()) return;
  pass_.reader().subscribe(make_topic(binding->cache.get(), TopicType::key, key.ns, key.name));
}

Task<Object> PassWriter::send(Write write, Object base, Motive motive) const {
  if (site_.confined) co_await confine(pass_, site_, write);
  require_no_shard_kubeconfig(pass_, write);
  auto& pacer = pass_.workplace().pacer;
  auto& executor = pass_.host().executor;
  const auto target = paced_target(pass_, site_, write);
  std::optional<Pacer::Content> content;
  if (pacer.is_busy(target, executor.now())) {
    content = content_of(pass_, write, base);
    if (auto delay = pacer.delay(target, *content, executor.now())) {
      auto why = co_await give_way(pass_, site_, write, target, std::move(*delay));
      pass_.note_paced(target);
      if (!base) throw Error(std::move(why));
      co_return base;
    }
  }
  const bool is_create = write.verb == Verb::create;
  auto reply = co_await send_now(std::move(write), std::move(base), std::move(motive));
  if (!pass_.host().dry_run) pacer.stored(target, content, executor.now());
  if (is_create && !reply.metadata()["generateName"].empty())
    pass_.memory().last_generated_name = reply.name();
  co_return reply;
}

void PassWriter::trace_delete(const Kind& kind, const Key& key, const Motive& motive, bool is_certain) const {
  const auto reason = motive.reason.empty() ? fmt::format("{} asked for it, woken by: {}",
                                                          pass_.controller().spec.name, pass_.cause().str())
                                            : motive.reason;
  const auto& cluster = site_.cluster->name();
  const auto said = is_certain ? reason : reason + "; the server's answer was lost";
  log::info("deleted", {{"controller", pass_.controller().spec.name},
                        {"kind", kind.name},
                        {"object", key.str()},
                        {"cluster", cluster},
                        {"reason", said}});
  pass_.controller().metrics->deleted(kind.name);
  const auto where = pass_.workplace().shard_id == 0 ? "" : " on the shard " + cluster;
  pass_.note_delete(motive.subject.value_or(pass_.subject(kind, key)),
                    fmt::format("{} {}{}: {}", kind.name, key.str(), where, said));
}

Task<Object> PassWriter::send_now(Write write, Object base, Motive motive) const {
  using enum WriteOutcome::Type;
  auto& family = pass_.family();
  pass_.check_gate();
  write.field_manager = family.options().field_manager;
  write.dry_run = pass_.host().dry_run;
  const auto description = describe(write);
  const auto verb = write.verb;
  const bool dry_run = write.dry_run;
  // The reply from another subresource, such as scale, is not the object.
  const bool replies_with_object = write.subresource.empty() || write.subresource == "status";
  const Trim trim(write.kind, {}, family.hosted().managers);
  pass_.record_write(description, write.body);

  Flight flight(dry_run ? std::vector<std::shared_ptr<Cache>>() : site_.cluster->caches_of(write.kind),
                write.key, pass_.reader().who());
  // What would be stored, as far as lists care: a patch may change anything.
  Object intended = verb == Verb::remove ? base : Object();
  const auto kind = write.kind;
  const auto key = write.key;
  const auto body = verb == Verb::create || verb == Verb::update || verb == Verb::apply ? write.body : "";
  bool may_delete = verb == Verb::remove && !dry_run;
  // Also if the pass is cancelled while the request is out.
  const Handle trace([&] {
    if (may_delete && flight.outcome() != refused)
      trace_delete(kind, key, motive, flight.outcome() != unknown);
  });
  const auto before_send = [&] {
    pass_.check_gate();
    flight.so_far(unknown);
  };
  auto& client = *site_.cluster->client();
  auto reply = co_await attempt(client.write(std::move(write), {.before_send = before_send}));
  if (!reply && !reply.error().outcome_unknown()) may_delete = false;
  if (!reply && leaves_doubt(reply.error(), verb)) {
    if (!body.empty()) intended = Object::from_compact(body);
    flight.so_far(unknown, intended);
    pass_.reader().raise_doubt();
  } else if (!reply) {
    flight.so_far(refused);
  }
  if (dry_run && pass_.host().on_dry_run) {
    RehearsedWrite rehearsed{site_.cluster->name(), description};
    if (!reply) rehearsed.refusal = reply.error().what();
    if (reply && replies_with_object) {
      rehearsed.before = base.partial() ? (co_await client.get(kind, key)).value_or(Object()) : base;
      if (verb != Verb::remove) rehearsed.after = *reply;
    }
    pass_.host().on_dry_run(rehearsed);
  }
  if (!reply) throw reply.error().during(description);
  if (!replies_with_object) reply = (co_await client.get(kind, key)).value_or(Object());

  const Object kept = *reply ? trim.keep_checked(reply->view()) : Object();
  const bool is_over = is_gone(kept);
  flight.so_far(is_over ? gone : stored, kept ? kept : base);
  if (!dry_run && (is_over || kept.resource_version() != base.resource_version())) pass_.note_progress();
  co_return kept;
}

bool PassWriter::is_futile(const Write& write, std::string_view intent, const Object& current) const {
  const auto* memory = pass_.memory_if_any();
  if (memory == nullptr) return false;
  const auto known = memory->futile_writes.find(target_of(write));
  return known != memory->futile_writes.end() &&
         known->second.intent == std::hash<std::string_view>()(intent) &&
         known->second.version == current.resource_version();
}

void PassWriter::note_futile(const Write& write, std::string_view intent, const Object& reply) const {
  if (pass_.host().dry_run || pass_.was_paced(target_of(write))) return;
  pass_.memory().futile_writes[target_of(write)] = {std::hash<std::string_view>()(intent),
                                                    std::string(reply.resource_version())};
}

}  // namespace troupe::detail
