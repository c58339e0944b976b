// The names that Optimize shares with its users and with the original operator.
#pragma once

namespace troupe::optimize {

inline constexpr const char* api_version = "optimize.stormforge.io/v1beta2";

namespace labels {
inline constexpr const char* experiment = "stormforge.io/experiment";
inline constexpr const char* trial = "stormforge.io/trial";
inline constexpr const char* role = "stormforge.io/trial-role";
inline constexpr const char* baseline = "baseline";
// The core's, on Namespaces.
inline constexpr const char* made_for = "troupe.internal/made-for";
inline constexpr const char* accept_prefix = "accept.troupe.internal/";
}  // namespace labels

namespace roles {
inline constexpr const char* run = "trialRun";
inline constexpr const char* setup = "trialSetup";
}  // namespace roles

namespace annotations {
inline constexpr const char* experiment_url = "stormforge.io/experiment-url";
inline constexpr const char* next_trial_url = "stormforge.io/next-trial-url";
inline constexpr const char* server_sync = "stormforge.io/server-sync";
inline constexpr const char* report_trial_url = "stormforge.io/report-trial-url";
inline constexpr const char* initializer = "stormforge.io/initializer";
/// Those that an Experiment has named and has trials in, which stay its own when it names them no longer.
inline constexpr const char* trial_namespaces = "troupe.internal/trial-namespaces";
}  // namespace annotations

namespace finalizers {
inline constexpr const char* has_trial = "hasTrialFinalizer.stormforge.io";
inline constexpr const char* server = "serverFinalizer.stormforge.io";
inline constexpr const char* setup = "setupFinalizer.stormforge.io";
}  // namespace finalizers

namespace conditions {
inline constexpr const char* experiment_complete = "stormforge.io/experiment-complete";
inline constexpr const char* experiment_failed = "stormforge.io/experiment-failed";

inline constexpr const char* setup_created = "stormforge.io/trial-setup-created";
inline constexpr const char* setup_deleted = "stormforge.io/trial-setup-deleted";
inline constexpr const char* patched = "stormforge.io/trial-patched";
inline constexpr const char* ready = "stormforge.io/trial-ready";
inline constexpr const char* observed = "stormforge.io/trial-observed";
inline constexpr const char* complete = "stormforge.io/trial-complete";
inline constexpr const char* failed = "stormforge.io/trial-failed";

/// Of either kind, and stored only while it is True.
inline constexpr const char* blocked = "troupe.internal/blocked";
}  // namespace conditions

/// The reason of the core's Event for a refusal, and of `conditions::blocked` while that lasts.
inline constexpr const char* out_of_reach = "OutOfReach";

}  // namespace troupe::optimize
