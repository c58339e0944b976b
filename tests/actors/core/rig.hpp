// A small kind and a simulated cluster that serves it, for tests of the core.
#pragma once

#include <catch2/catch.hpp>

#include <troupe/runtime/manager.hpp>
#include <troupe/testing.hpp>

namespace troupe::test {

struct GadgetSpec {
  std::string text;
  int size = 0;
};
TROUPE_FIELDS(GadgetSpec, text, size)

struct GadgetStatus {
  std::string phase;
  std::string note;
};
TROUPE_FIELDS(GadgetStatus, phase, note)

struct Gadget {
  static inline const Kind kind{"test.example.com/v1", "Gadget"};
  Metadata metadata;
  GadgetSpec spec;
  GadgetStatus status;
};
TROUPE_FIELDS(Gadget, metadata, spec, status)

using Lines = std::vector<std::string>;
using Reconcile = std::function<Task<Outcome>(Context&, const Gadget&)>;

/// Its spec and status take any field, so that tests can store what the struct does not know.
Json open_gadget_crd();

struct Rig {
  explicit Rig(std::uint64_t seed = 1);

  /// Counts its passes.
  Controller& control(Reconcile reconcile, std::string name = "gadget");
  testing::SimManager& start(const testing::RunSettings& settings = {});
  /// Lets all that is under way end, without the extra pass of settle().
  void calm() { sim.advance(1s); }

  void add_gadget(std::string name, GadgetSpec spec = {});
  void set_text(const std::string& name, const std::string& text);
  void put_config(const std::string& name, StringMap data, StringMap labels = {});
  Gadget gadget(const std::string& name) { return decode<Gadget>(hub.get(Gadget::kind, {.name = name})); }
  Object config(const std::string& name) { return hub.get(kinds::config_map, {.name = name}); }
  /// From now on every watch event comes seconds late.
  void delay_watches();
  /// Of the passes since the last call.
  Lines take_passes() { return std::exchange(passes, {}); }
  std::string last_error() const;

  Lines passes;
  testing::Simulation sim;
  testing::SimCluster& hub = sim.cluster();
  Family family{"test"};
  testing::SimManager* manager = nullptr;
};

}  // namespace troupe::test
