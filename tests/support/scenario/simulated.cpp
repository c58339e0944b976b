#include <nlohmann/json.hpp>

#include <troupe/runtime/testing/simulation.hpp>

#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {
namespace {

class SimulatedScenario final : public Scenario {
 public:
  std::string ns() const override { return "scenario"; }

  testing::SimCluster& cluster(const std::string& name) override {
    auto& named = sim_.cluster(name);
    if (known_.insert(name).second) named.use_namespace(ns());
    return named;
  }

  void install(const std::vector<Json>& crds, const std::string& name) override {
    for (const auto& crd : crds) cluster(name).apply(crd);
  }

  std::string kubeconfig(const std::string& name) override { return cluster(name).kubeconfig(); }

  void stop() override {
    if (manager_ != nullptr) std::exchange(manager_, nullptr)->stop();
  }

  bool eventually(const std::function<bool()>& condition, Duration limit) override {
    return sim_.run_until(condition, limit);
  }
  void let_pass(Duration duration) override { sim_.advance(duration); }
  void settle() override { sim_.settle(); }

  std::vector<ScenarioWrite> take_writes() override {
    std::vector<ScenarioWrite> writes;
    for (const auto& write : sim_.take_writes()) {
      writes.push_back({.cluster = write.cluster,
                        .verb = write.verb == "apply" ? "patch" : write.verb,
                        .kind = write.kind.name,
                        .name = write.name,
                        .subresource = write.subresource,
                        .code = write.code});
    }
    return writes;
  }
  std::string logs() const override { return sim_.logs(); }

  void freeze(const std::string& name) override { cluster(name).freeze(); }
  void thaw(const std::string& name) override { cluster(name).recover(); }
  void take_down(const std::string& name) override { cluster(name).disconnect(); }
  void bring_up(const std::string& name) override { cluster(name).recover(); }

 private:
  void launch(const std::vector<Family>& families) override {
    manager_ = &sim_.run(families, {.cluster = hub_name, .namespaces = {ns()}});
  }

  testing::Simulation sim_;
  std::set<std::string> known_;
  testing::SimManager* manager_ = nullptr;
};

}  // namespace

void play_simulated(void (*body)(Scenario&)) {
  SimulatedScenario scenario;
  body(scenario);
  scenario.settle();
}

}  // namespace troupe::test
