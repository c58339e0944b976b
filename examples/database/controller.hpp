// Runs one Redis server for each Database, and has it save its data before it is deleted.
#pragma once

#include <troupe/base/random.hpp>

#include "admin.hpp"
#include "children.hpp"

namespace database {

/// Connects to a Database's server. It blocks.
using Connect = std::function<Admin(const Key&)>;

inline Admin connect_in_cluster(const Key& key) { return {key.name + "." + key.ns + ".svc", port}; }

inline bool is_up(Context& ctx) {
  const auto set = ctx.get(kinds::stateful_set, ctx.key());
  return set && (*set)["status"]["readyReplicas"].integer() > 0;
}

inline Task<> command(Context& ctx, const Connect& connect, const Secret& secret, OutsideCall call) {
  co_await ctx.blocking(call, [&] {
    const auto admin = connect(ctx.key());
    admin.call({"AUTH", secret.data.at("password").value});
    admin.call({call.name});
  });
}

/// Gives the reason and message of the Ready condition.
inline Task<std::pair<std::string, std::string>> provide(Context& ctx, const Database& db,
                                                         const Connect& connect) {
  if (db.status.password_generated && !ctx.get<Secret>(ctx.key()))
    co_return {"PasswordLost", "Restore the Secret " + db.metadata.name};
  const auto secret = co_await ctx.create_if_absent(
      Secret{.metadata = db.metadata.identity(), .data = {{"password", Bytes{secure_random_hex()}}}});
  for (const auto& wanted : services_and_budget(db)) co_await ctx.apply(wanted);

  auto storage = db.spec.storage;  // The server refuses a change to a claim template.
  if (const auto set = ctx.get(kinds::stateful_set, ctx.key())) {
    for (const auto claim : (*set)["spec"]["volumeClaimTemplates"].elements())
      storage = decode<Quantity>(claim["spec"]["resources"]["requests"]["storage"]);
  }
  co_await ctx.apply(stateful_set(db, storage));
  if (!is_up(ctx)) co_return {"Starting", ""};
  const auto answered = co_await attempt(command(ctx, connect, secret, {"PING", false}));
  if (!answered) co_return {"Unreachable", answered.error().what()};
  co_return {"Serving", storage == db.spec.storage ? "" : "Its storage cannot be changed"};
}

inline Task<Outcome> reconcile(Context& ctx, const Database& db, const Connect& connect) {
  const auto [reason, message] = co_await provide(ctx, db, connect);
  Progress status{.password_generated = true, .conditions = db.status.conditions};
  const auto ready = reason == "Serving" ? ConditionStatus::True : ConditionStatus::False;
  set_condition(status.conditions, {"Ready", ready, reason, message, db.metadata.generation}, ctx.now());
  co_await ctx.set_status(db, status);
  co_return reason == "Unreachable" ? after(5s) : done();
}

/// The garbage collector removes the children afterwards. The volume stays.
inline Task<Outcome> save(Context& ctx, const Connect& connect) {
  const auto secret = ctx.get<Secret>(ctx.key());
  if (secret && is_up(ctx)) co_await command(ctx, connect, *secret, {"SAVE"});
  co_return done();
}

inline Family make_family(const Connect& connect = connect_in_cluster) {
  Family family("database", {.crds = [] { return std::vector{crd_for<Database>()}; }});
  constexpr auto applied = Writes::create | Writes::patch;
  family
      .controller<Database>(
          "database", [connect](Context& ctx, const Database& db) { return reconcile(ctx, db, connect); })
      .owns(kinds::secret, {}, Writes::create)
      .owns(kinds::service, {}, applied)
      .owns(kinds::pod_disruption_budget, {}, applied)
      .owns(kinds::stateful_set, {}, applied)
      .finalizer<Database>("example.com/save",
                           [connect](Context& ctx, const Database&) { return save(ctx, connect); });
  return family;
}

}  // namespace database
