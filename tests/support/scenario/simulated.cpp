#include <nlohmann/json.hpp>

#include <troupe/k8s/objects/builtin.hpp>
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

  void uninstall(const Json& crd) override {
    const Key key{.name = crd.at("metadata").at("name")};
    auto& hub = cluster(hub_name);
    hub.remove(kinds::custom_resource_definition, key);
    if (!sim_.run_until([&] { return !hub.get(kinds::custom_resource_definition, key); }))
      throw Error(key.name + " does not go");
  }

  void deny(const Denial& denial) override {
    denials_.push_back(cluster(hub_name).server().deny([denial](const sim::Write& write) {
      const auto verb = write.verb == "patch" || write.verb == "apply" ? "update" : write.verb;
      const bool meant = write.kind == denial.kind && verb == denial.verb && write.subresource.empty();
      return meant && denial.when({write.ns, write.name}) ? denial.message : "";
    }));
  }
  void allow_all() override { denials_.clear(); }

  std::string kubeconfig(const std::string& name) override { return cluster(name).kubeconfig(); }

  std::string serve(std::function<HttpResponse(const HttpRequest&)> answer) override {
    auto url = "http://127.0.0.1:" + std::to_string(++last_port_);
    sim_.serve(url, std::move(answer));
    return url;
  }
  MicroTime now() const override { return sim_.executor().wall_time(); }

  void stop() override {
    if (manager_ != nullptr) std::exchange(manager_, nullptr)->stop();
  }

  void kill() override {
    if (manager_ != nullptr) std::exchange(manager_, nullptr)->crash();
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
    manager_ = &sim_.run(
        families,
        {.cluster = hub_name, .namespaces = watched_namespaces(), .allow_targets = allowed_targets()});
  }

  testing::Simulation sim_;
  std::set<std::string> known_;
  int last_port_ = 9000;
  std::vector<Handle> denials_;
  testing::SimManager* manager_ = nullptr;
};

}  // namespace

void play_simulated(void (*body)(Scenario&)) {
  SimulatedScenario scenario;
  body(scenario);
  scenario.settle();
}

}  // namespace troupe::test
