#include <map>

#include <fmt/format.h>

#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/progress.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/common/warnings.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

constexpr Duration wait_for_cache = 1s;
// CRDs are not watched.
constexpr Duration wait_for_crd = 10s;

struct Sighting {
  /// Of the object, if this term has seen it.
  std::optional<Time> created;
  std::optional<Instant> missing_since;
};

Sighting& sighting_of(Context& ctx, const Kind& kind, const Key& key) {
  return ctx.state<std::map<std::pair<std::string, Key>, Sighting>>()[{kind.name, key}];
}

Time creation_of(const Object& object) {
  return time_in(object.metadata()["creationTimestamp"]).value_or(Time());
}

Task<std::optional<Object>> fetch_crd(Context& ctx, const Kind& kind) {
  return ctx.fetch(kinds::custom_resource_definition,
                   fmt::format("{}.{}", plural_of(to_lower(kind.name)), kind.group()));
}

bool has_lasted(const std::optional<Object>& holder, Time since) {
  return holder && !holder->terminating() && creation_of(*holder) <= since;
}

/// What took the object with it, if anything did. The server's own times tell, so a restart forgets nothing.
Task<std::string> taker_of(Context& ctx, const Kind& kind, const Key& key, const std::vector<Object>& left) {
  auto existed_at = sighting_of(ctx, kind, key).created.value_or(Time());
  for (const auto& object : left) existed_at = std::max(existed_at, creation_of(object));
  if (!key.ns.empty()) {
    if (!has_lasted(co_await ctx.fetch(kinds::namespace_, key.ns), existed_at)) co_return "namespace";
  }
  // Copies of its own kind cannot outlast the CRD.
  if (std::ranges::all_of(left, [&](const Object& object) { return object.kind() == kind; })) co_return "";
  co_return has_lasted(co_await fetch_crd(ctx, kind), existed_at) ? "" : "CRD";
}

}  // namespace

void declare_absence(Controller& controller) {
  controller.reads(kinds::custom_resource_definition, {.live = true})
      .reads(kinds::namespace_, views::labels_only);
}

void note_presence(Context& ctx, const Object& object) {
  sighting_of(ctx, object.kind(), object.key()) = {creation_of(object)};
}

bool was_present(Context& ctx, const Kind& kind, const Key& key) {
  return sighting_of(ctx, kind, key).created.has_value();
}

Task<std::optional<Outcome>> doubt_deletion(Context& ctx, Kind kind, Key key, std::vector<Object> left,
                                            Duration grace) {
  if (co_await ctx.fetch(kind, key)) co_return after(wait_for_cache);
  if (const auto taker = co_await taker_of(ctx, kind, key, left); !taker.empty()) {
    warn_once(ctx, left.front(), "Kept",
              fmt::format("{} {} went with its {}, so what was made for it is kept: restore it, or delete "
                          "those objects by hand",
                          kind.name, key.str(), taker));
    co_return done();
  }
  if (was_present(ctx, kind, key) && !ctx.vanished(kind, key)) co_return std::nullopt;

  auto& since = sighting_of(ctx, kind, key).missing_since;
  if (!since) {
    since = ctx.instant();
    ctx.log(log::Level::info, "nobody saw it being deleted, so what was made for it waits for --orphan-grace",
            {{"kind", kind.name}, {"object", key.str()}});
  }
  if (ctx.instant() - *since >= grace) co_return std::nullopt;
  co_return after(*since + grace - ctx.instant());
}

Task<std::optional<Duration>> wait_for_restore(Context& ctx, Metadata user, std::vector<Kind> needed,
                                               Duration grace) {
  for (const auto& kind : needed) {
    const auto crd = co_await fetch_crd(ctx, kind);
    if (has_lasted(crd, user.creation_timestamp.value_or(Time()))) continue;
    const Duration left = crd && !crd->terminating() ? creation_of(*crd) + grace - ctx.now() : wait_for_crd;
    if (left <= 0s) continue;
    warn_once(ctx, user.origin, "AwaitingRestore",
              fmt::format("The CRD of {} was deleted: waiting for its objects to come back", kind.name));
    co_return left;
  }
  co_return std::nullopt;
}

}  // namespace troupe::kuscia
