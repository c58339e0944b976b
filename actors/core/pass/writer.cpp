#include <fmt/format.h>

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

std::string describe(const Write& write) {
  return fmt::format("{} {} {}{}{}", to_string(write.verb), write.kind.name, write.key.str(),
                     write.subresource.empty() ? "" : " ", write.subresource);
}

std::size_t target_of(const Write& write) { return std::hash<std::string>()(describe(write)); }

}  // namespace

void PassWriter::subscribe(const Kind& kind, const Key& key) const {
  const auto* binding = site_.find(kind);
  if (binding == nullptr || !binding->cache) return;
  if (binding->cache == pass_.controller().primary && key == pass_.key()) return;
  pass_.reader().subscribe(make_topic(binding->cache.get(), TopicType::key, key.ns, key.name));
}

Task<Object> PassWriter::send(Write write, Object base) const {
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
  const auto before_send = [&] {
    pass_.check_gate();
    flight.so_far(unknown);
  };
  auto& client = *site_.cluster->client();
  auto reply = co_await attempt(client.write(std::move(write), {.before_send = before_send}));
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
  if (pass_.host().dry_run) return;
  pass_.memory().futile_writes[target_of(write)] = {std::hash<std::string_view>()(intent),
                                                    std::string(reply.resource_version())};
}

}  // namespace troupe::detail
