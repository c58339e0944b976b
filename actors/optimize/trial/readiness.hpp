// Whether an object is ready for the load.
#pragma once

#include <troupe/actors/optimize/kinds/trial.hpp>

namespace troupe::optimize {

inline constexpr std::string_view app_ready_condition = "stormforge.io/app-ready";

struct Readiness {
  enum class State : std::uint8_t { ready, waiting, hopeless };
  State state = State::ready;
  std::string detail;
  /// Why it is hopeless.
  std::string reason = "ReadinessCheckFailed";
};

/// The selector of a Deployment, DaemonSet or StatefulSet. Other kinds have no pods.
std::optional<Selector> workload_selector(const Object& object);
Readiness judge_readiness(const Object& object, const std::vector<Object>& pods,
                          const std::vector<std::string>& condition_types);

ReadinessCheck check_for(const TrialGate& gate, const std::string& ns);

}  // namespace troupe::optimize
