#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/pass/contest.hpp>
#include <troupe/actors/core/pass/writer.hpp>
#include <troupe/base/result_of.hpp>

namespace troupe::detail {
namespace {

// The server's clock dates field managers, in whole seconds.
constexpr Duration clock_tolerance = 5s;

std::size_t input_of(const Pass& pass, const Write& write) {
  if (pass.assignment()) return pass.assignment()->version;
  const Object& object = pass.object();
  const bool is_own = object && write.kind == object.kind() && write.key == object.key();
  // A fight over the reconciled object changes it each time, though not its generation if only over its
  // status.
  if (is_own && write.subresource.empty()) return std::hash<std::string_view>()(object.uid());
  const auto edition = object.generation() != 0 || is_own ? std::to_string(object.generation())
                                                          : std::string(object.resource_version());
  return make_topic(nullptr, {}, object.uid(), edition, object.metadata()["labels"].text(),
                    object.metadata()["annotations"].text());
}

// Caches keep only our own entries of managedFields.
Task<std::string> find_rival(Pass& pass, const Site& site, const Write& write, Duration fought_for) {
  const auto live = co_await attempt(site.cluster->client()->get(write.kind, write.key));
  if (!live) co_return "something else";
  if (!*live) co_return "something that deletes it";
  const auto& ours = pass.family().options().field_manager;
  auto latest = pass.host().executor.wall_time() - fought_for - clock_tolerance;
  std::string rival;
  for (const auto entry : (*live)->metadata()["managedFields"].elements()) {
    const auto time = result_of([&] { return parse_time(entry["time"].string()); }).value_or(MicroTime());
    const bool same_part =
        write.verb == Verb::remove || entry["subresource"].is("status") == (write.subresource == "status");
    if (entry["manager"].is(ours) || !same_part || time < latest) continue;
    latest = time;
    rival = entry["manager"].string();
  }
  if (!rival.empty()) co_return fmt::format("the field manager {:?}", rival);
  co_return fmt::format(
      "another process with the field manager {:?}, an admission webhook, or a writer that only "
      "removes fields",
      ours);
}

}  // namespace

std::size_t paced_target(Pass& pass, const Site& site, const Write& write) {
  const auto prefix =
      write.verb == Verb::create ? JsonView(write.body)["metadata"]["generateName"].raw_string() : "";
  if (prefix.empty()) return target_of(write);
  const Key last{write.key.ns, pass.memory().last_generated_name};
  const auto caches = site.cluster->caches_of(write.kind);
  const bool has_gone =
      !caches.empty() && std::ranges::none_of(caches, [&](const auto& cache) { return cache->holds(last); });
  return has_gone ? make_topic(nullptr, {}, write.kind.name, write.key.ns, prefix, pass.key().name)
                  : target_of(write);
}

Pacer::Content content_of(const Pass& pass, const Write& write, const Object& base) {
  const auto writer = make_topic(&pass.controller(), {}, pass.key().ns, pass.key().name);
  Pacer::Content content{writer, pass.id(), input_of(pass, write)};
  content.read(write, base);
  return content;
}

Task<Error> give_way(Pass& pass, const Site& site, const Write& write, std::size_t target,
                     Pacer::Delay delay) {
  if (delay.is_news) {
    delay.rival = co_await find_rival(pass, site, write, delay.fought_for);
    pass.workplace().pacer.name_rival(target, delay.rival);
  }
  const auto text = fmt::format("{} keeps being undone by {}, and is slowed down", describe(write),
                                delay.rival.empty() ? "something else" : delay.rival);
  if (delay.is_news) {
    pass.log(log::Level::warn, "a write is contested", {{"write", describe(write)}, {"rival", delay.rival}});
    pass.record_event(
        pass.subject(write.kind, write.key), EventType::warning, "Contested",
        pass.assignment() ? fmt::format("on the shard {}, {}", site.cluster->name(), text) : text);
  }
  pass.controller().metrics->contested();
  if (pass.host().on_write_due) pass.host().on_write_due(delay.due);
  pass.put_off(delay.due - pass.host().executor.now(), Error(text));
  co_return Error(ErrorKind::stale, text);
}

}  // namespace troupe::detail
