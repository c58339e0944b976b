#include <fmt/format.h>

#include <troupe/actors/core/api/family.hpp>

namespace troupe {
namespace {

ReconcileObject by_key(Family::ReconcileKey reconcile) {
  return [reconcile = std::move(reconcile)](Context& ctx, const Object& /*object*/) {
    return reconcile(ctx, ctx.key());
  };
}

}  // namespace

Family::Family(std::string name, FamilyOptions options)
    : name_(std::move(name)), options_(std::move(options)) {
  if (options_.field_manager.empty()) options_.field_manager = name_;
  if (options_.lease_name.empty()) options_.lease_name = name_;
}

Controller& Family::add(detail::ControllerSpec spec) {
  for (const auto& other : controllers_) {
    if (other.spec().name == spec.name)
      throw Error(fmt::format(R"(there are two controllers named "{}")", spec.name));
  }
  if (spec.kind) spec.access.push_back({.kind = *spec.kind, .reads = true, .writes = Writes::status});
  return controllers_.emplace_back(std::move(spec));
}

Controller& Family::controller(std::string name, const Kind& kind, ReconcileObject reconcile) {
  return add({.name = std::move(name), .kind = kind, .reconcile = std::move(reconcile)});
}

Controller& Family::key_controller(std::string name, const Kind& kind, ReconcileKey reconcile) {
  return add({.name = std::move(name),
              .kind = kind,
              .reconcile = by_key(std::move(reconcile)),
              .sees_absence = true});
}

Controller& Family::key_controller(std::string name, ReconcileKey reconcile) {
  return add({.name = std::move(name), .reconcile = by_key(std::move(reconcile)), .sees_absence = true});
}

}  // namespace troupe
