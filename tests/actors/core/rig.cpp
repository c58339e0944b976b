#include "tests/actors/core/rig.hpp"

namespace troupe::test {

Json open_gadget_crd() {
  auto crd = crd_for<Gadget>();
  for (const auto* part : {"spec", "status"}) {
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"][part] = {
        {"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
  }
  return crd;
}

Rig::Rig(std::uint64_t seed) : sim(seed) { hub.apply(open_gadget_crd()); }

Controller& Rig::control(Reconcile reconcile, std::string name) {
  return family.controller<Gadget>(
      std::move(name), [this, reconcile = std::move(reconcile)](Context& ctx, const Gadget& gadget) {
        passes.push_back(gadget.metadata.name);
        return reconcile(ctx, gadget);
      });
}

testing::SimManager& Rig::start(const testing::RunSettings& settings) {
  manager = &sim.run(family, settings);
  sim.advance(0s);
  return *manager;
}

void Rig::add_gadget(std::string name, GadgetSpec spec) {
  hub.create(Gadget{.metadata = {.name = std::move(name)}, .spec = std::move(spec)});
}

void Rig::set_text(const std::string& name, const std::string& text) {
  hub.patch(Gadget::kind, {.name = name}, {{"spec", {{"text", text}}}});
}

void Rig::put_config(const std::string& name, StringMap data, StringMap labels) {
  hub.apply(
      to_tree(ConfigMap{.metadata = {.name = name, .labels = std::move(labels)}, .data = std::move(data)}));
}

void Rig::delay_watches() {
  sim.start_faults({.only = {testing::Fault::delayed_watch}, .rate = 4, .at_most = 1000});
}

std::string Rig::last_error() const {
  std::string error;
  for (const auto& pass : manager->host().history.recent()) {
    if (!pass.error.empty()) error = pass.error;
  }
  return error;
}

}  // namespace troupe::test
