// Keeps a ConfigMap equal to each Widget's `spec.env`, then marks the Widget Ready.
#pragma once

#include <troupe/troupe.hpp>

struct WidgetSpec {
  std::string image;
  std::optional<int> replicas;
  std::vector<std::string> args;
  troupe::StringMap env;
};
TROUPE_FIELDS(WidgetSpec, image, replicas, args, env)

struct WidgetStatus {
  std::int64_t observed_generation = 0;
  std::string phase;
};
TROUPE_FIELDS(WidgetStatus, observed_generation, phase)

struct Widget {
  static inline const troupe::Kind kind{"bench.example.com/v1", "Widget"};
  troupe::Metadata metadata;
  WidgetSpec spec;
  WidgetStatus status;
};
TROUPE_FIELDS(Widget, metadata, spec, status)

inline troupe::Task<troupe::Outcome> reconcile(troupe::Context& ctx, const Widget& widget) {
  co_await ctx.upsert<troupe::ConfigMap>(widget.metadata.name,
                                         [&](auto& settings) { settings.data = widget.spec.env; });
  co_await ctx.set_status(widget, {.observed_generation = widget.metadata.generation, .phase = "Ready"});
  co_return troupe::done();
}

inline troupe::Family widget_family() {
  troupe::Family family("widget", {.crds = [] { return std::vector{troupe::crd_for<Widget>()}; }});
  family.controller<Widget>("widget", reconcile).owns(troupe::kinds::config_map);
  return family;
}
