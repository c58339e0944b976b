// The kind, and the controller that keeps a ConfigMap with each object's greeting.
#pragma once

#include <troupe/troupe.hpp>

struct StarterSpec {
  std::string who;

  static void schema(troupe::Schema<StarterSpec>& s) {
    s.field(&StarterSpec::who).describe("Whom to greet.").required().min_length(1);
  }
};
TROUPE_FIELDS(StarterSpec, who)

struct StarterStatus {
  std::vector<troupe::Condition> conditions;
};
TROUPE_FIELDS(StarterStatus, conditions)

struct Starter {
  static inline const troupe::Kind kind{"example.com/v1", "Starter"};
  troupe::Metadata metadata;
  StarterSpec spec;
  StarterStatus status;
};
TROUPE_FIELDS(Starter, metadata, spec, status)

inline troupe::Task<troupe::Outcome> reconcile(troupe::Context& ctx, const Starter& object) {
  // A read is also a subscription: this pass runs again when "greeting" appears, changes or goes.
  auto settings = ctx.get<troupe::ConfigMap>("greeting").value_or(troupe::ConfigMap()).data;
  settings.try_emplace("word", "Hello");
  co_await ctx.apply(troupe::ConfigMap{.metadata = object.metadata.identity(),
                                       .data = {{"text", settings["word"] + ", " + object.spec.who}}});

  auto status = object.status;
  troupe::set_condition(status.conditions,
                        {"Ready", troupe::ConditionStatus::True, "Greeted", "", object.metadata.generation},
                        ctx.now());
  co_await ctx.set_status(object, status);
  co_return troupe::done();
}

inline troupe::Family make_family() {
  troupe::Family family("starter", {.crds = [] { return std::vector{troupe::crd_for<Starter>()}; }});
  family.controller<Starter>("starter", reconcile).owns(troupe::kinds::config_map);
  return family;
}
