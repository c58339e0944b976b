// The widget controller, except that every pass also reads one ConfigMap, and so subscribes to it.
#include "examples/widget/widget.hpp"

namespace {

troupe::Task<troupe::Outcome> reconcile_with_shared(troupe::Context& ctx, const Widget& widget) {
  if (!ctx.get<troupe::ConfigMap>("shared")) throw troupe::Error("there is no ConfigMap named shared");
  return reconcile(ctx, widget);
}

}  // namespace

int main(int argc, char** argv) {
  troupe::Family family("widget");
  family.controller<Widget>("widget", reconcile_with_shared).owns(troupe::kinds::config_map);
  return troupe::run(argc, argv, std::move(family));
}
