
#include <fmt/format.h>

#include <troupe/base/parse_number.hpp>
#include <troupe/runtime/testing/explore.hpp>
#include <troupe/runtime/testing/harm.hpp>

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

std::shared_ptr<Witness> witness_of(Simulation& sim) {
  return sim.world().witness = std::make_shared<Witness>(sim.world());
}

/// What is left of one seed's run. A scenario may keep state of its own, so two simulations never overlap.
struct Findings {
  std::uint64_t seed = 0;
  FaultCounts faults;
  std::shared_ptr<const Witness> witness;
  Instant settled;
  Instant ended;
  std::optional<Epilogue> epilogue;
  // Harm, unless time alone brings the same.
  Deeds under_faults;
  Deeds after_mistake;
  std::map<std::size_t, std::string> trace_up_to;

  void require_none(const Deeds& harm, const std::string& when) const {
    if (harm.empty()) return;
    std::set<std::string> lines;
    for (const auto& deed : harm) lines.insert(deed.str());
    throw Error(fmt::format("No user asked for this, {}:\n  {}{}Replay it with TROUPE_SEED={}.", when,
                            fmt::join(lines, "\n  "), trace_up_to.at(harm.front().trace_line), seed));
  }
};

class Explorer {
 public:
  Explorer(const Scenario& scenario, const Exploration& options) : scenario_(scenario), options_(options) {}

  void learn_the_goal() {
    Simulation sim(0);
    control_ = witness_of(sim);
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
    const auto found = examine(seed);
    if (!found.under_faults.empty()) {
      const auto calm = replay_without_faults(found);
      found.require_none(harm_under_faults(found.under_faults, *found.witness, *calm), "under faults");
    }
    if (const auto& epilogue = found.epilogue; epilogue && !found.after_mistake.empty()) {
      const auto idle = replay_without_the_mistake(found);
      found.require_none(
          beyond(found.after_mistake,
                 std::span(idle->deeds()).subspan(std::min(epilogue->deeds, idle->deeds().size()))),
          fmt::format("after the mistake \"{}\" ({})", to_string(epilogue->mistake), epilogue->detail));
    }
    return found.faults;
  }

 private:
  Findings examine(std::uint64_t seed) const {
    Simulation sim(seed);
    const auto witness = witness_of(sim);
    Findings found{.seed = seed, .witness = witness};
    try {
      play_under_faults(sim);
      found.settled = sim.executor().now();
      found.under_faults = harm_under_faults(witness->deeds(), *witness, *control_);
      keep_traces(found, found.under_faults, sim.world());
      found.epilogue = live_through_a_mistake(sim, *witness, options_);
    } catch (...) {
      const std::string text = current_error().what();
      const bool has_trace = text.contains("of its trace:");
      throw Error(fmt::format("{}Replay it with TROUPE_SEED={}.",
                              has_trace ? text : sim.world().failure(text).what(), seed));
    }
    if (found.epilogue) found.after_mistake = harm_after(*found.epilogue, *witness, *control_);
    keep_traces(found, found.after_mistake, sim.world());
    found.ended = sim.executor().now();
    found.faults = sim.faults_injected();
    return found;
  }

  static void keep_traces(Findings& found, const Deeds& deeds, const World& world) {
    for (const auto& deed : deeds)
      found.trace_up_to[deed.trace_line] = world.failure("", deed.trace_line).what();
  }

  std::shared_ptr<const Witness> replay_without_faults(const Findings& found) const {
    Simulation sim(found.seed);
    auto witness = witness_of(sim);
    play(sim);
    outlast(sim, found.settled);
    return witness;
  }

  std::shared_ptr<const Witness> replay_without_the_mistake(const Findings& found) const {
    Simulation sim(found.seed);
    auto witness = witness_of(sim);
    play_under_faults(sim);
    outlast(sim, found.ended);
    return witness;
  }

  void outlast(Simulation& sim, Instant time) const {
    sim.advance(std::max(time - sim.executor().now(), Duration::zero()) + options_.settling.quiet);
  }

  void play_under_faults(Simulation& sim) const {
    sim.world().periodic_resync = sim.seed() % 2 == 0;
    sim.start_faults(options_.faults);
    play(sim);
    if (const auto problem = judge(sim)) throw sim.world().failure(*problem);
  }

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
  std::shared_ptr<const Witness> control_;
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
