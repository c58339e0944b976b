
#include <fmt/format.h>

#include <troupe/base/parse_number.hpp>
#include <troupe/runtime/testing/explore.hpp>
#include <troupe/runtime/testing/world.hpp>

namespace troupe::testing {
namespace {

using Scenario = std::function<void(Simulation&)>;

std::optional<std::uint64_t> number_in_environment(const std::string& name) {
  const auto environment = process_environment();
  const auto found = environment.find(name);
  if (found == environment.end() || found->second.empty()) return std::nullopt;
  const auto number = parse_number<std::uint64_t>(found->second);
  if (!number) throw Error(name + " is not a whole number");
  return number;
}

std::string differences(const StringMap& expected, const StringMap& found) {
  std::string text;
  for (const auto& [name, content] : expected) {
    const auto other = found.find(name);
    if (other == found.end()) {
      text += fmt::format("\n  {} is missing", name);
    } else if (other->second != content) {
      text += fmt::format("\n  {} differs\n    without faults: {}\n    with them:      {}", name, content,
                          other->second);
    }
  }
  for (const auto& [name, content] : found) {
    if (!expected.contains(name)) text += fmt::format("\n  {} should not be there", name);
  }
  return text;
}

class Explorer {
 public:
  Explorer(const Scenario& scenario, const Exploration& options) : scenario_(scenario), options_(options) {}

  void learn_the_goal() {
    Simulation sim(0);
    play(sim);
    goal_ = sim.snapshot();
    if (const auto problem = judge(sim)) throw sim.world().failure("Even without faults: " + *problem);
  }

  void require_a_check_that_can_fail() const {
    Simulation sim(0);
    sim.world().managers_do_nothing = true;
    try {
      play(sim);
    } catch (const std::exception&) {
      return;  // The scenario itself needs the controller.
    }
    if (judge(sim)) return;
    throw Error(fmt::format("This proves nothing: a controller that does nothing also {}.",
                            options_.invariant ? "meets the invariant" : "reaches the end state"));
  }

  FaultCounts run(std::uint64_t seed) const {
    Simulation sim(seed);
    sim.world().periodic_resync = seed % 2 == 0;
    sim.start_faults(options_.faults);
    try {
      play(sim);
      if (const auto problem = judge(sim)) throw sim.world().failure(*problem);
    } catch (...) {
      const std::string text = current_error().what();
      const bool has_trace = text.contains("of its trace:");
      throw Error(fmt::format("{}Replay it with TROUPE_SEED={}.",
                              has_trace ? text : sim.world().failure(text).what(), seed));
    }
    return sim.faults_injected();
  }

 private:
  void play(Simulation& sim) const {
    scenario_(sim);
    // The last edit meets faults too.
    sim.advance(options_.settling.quiet / 4);
    sim.stop_faults();
    sim.settle(options_.settling);
  }

  std::optional<std::string> judge(Simulation& sim) const {
    if (!options_.invariant) {
      const auto text = differences(goal_, sim.snapshot());
      return text.empty() ? std::nullopt : std::optional("The end state is not the fault-free one:" + text);
    }
    try {
      return options_.invariant(sim) ? std::nullopt
                                     : std::optional<std::string>("The invariant does not hold.");
    } catch (...) {
      return fmt::format("The invariant does not hold: {}", current_error().what());
    }
  }

  const Scenario& scenario_;
  const Exploration& options_;
  StringMap goal_;
};

}  // namespace

ExplorationReport explore(const Scenario& scenario, const Exploration& options) {
  Explorer explorer(scenario, options);
  explorer.learn_the_goal();
  explorer.require_a_check_that_can_fail();

  const auto only = number_in_environment("TROUPE_SEED");
  const auto last = only ? *only : number_in_environment("TROUPE_SEEDS").value_or(std::max(options.seeds, 0));
  ExplorationReport report;
  for (auto seed = only.value_or(1); seed <= last; ++seed, ++report.seeds) {
    for (const auto& [fault, count] : explorer.run(seed)) report.faults[fault] += count;
  }
  if (report.faults.empty() && !only) throw Error("This proves nothing: no fault was injected.");
  return report;
}

}  // namespace troupe::testing
