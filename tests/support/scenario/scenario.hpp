// A family's scenario, written once and played both on simulated clusters and on real ones.
//
//   CLUSTER_SCENARIO("A Widget gets its ConfigMap") {
//     scenario.install({crd_for<Widget>()});
//     scenario.start({widget_family()});
//     scenario.cluster().create(widget);
//     EVENTUALLY(scenario.cluster().get<ConfigMap>("w"));
//   }
#pragma once

#include <catch2/catch.hpp>

#include <troupe/actors/core/api/family.hpp>
#include <troupe/runtime/testing/test_cluster.hpp>

#include "tests/support/temp_dir.hpp"

namespace troupe::test {

using Lines = std::vector<std::string>;

/// A write that the manager sent. Those of Leases are left out.
struct ScenarioWrite {
  std::string cluster;
  std::string verb;  ///< create, update, patch (applies too), delete or deletecollection.
  std::string kind;
  std::string name;
  std::string subresource;
  int code = 0;

  /// Such as "hub: update Widget w status", with " (409)" after it if it was refused.
  std::string str() const;
};

/// Writes that the hub refuses with 403. On a real cluster this is a ValidatingAdmissionPolicy.
struct Denial {
  Kind kind;
  std::string verb;  ///< create, update (patches too) or delete.
  std::string message = "denied by the test";
  /// One condition, written for each kind of cluster.
  std::function<bool(const Key&)> when = [](const Key&) { return true; };
  std::string when_in_cel = "true";
};

class Scenario {
 public:
  Scenario() = default;
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;
  virtual ~Scenario() = default;

  /// The scenario's own: the current one on every cluster, and the one that the manager watches.
  virtual std::string ns() const = 0;
  /// Made when it is first named, with a garbage collector. Each real one costs 400 MB, so name few.
  virtual testing::TestCluster& cluster(const std::string& name) = 0;
  testing::TestCluster& cluster() { return cluster(hub_name); }
  /// Replaces earlier CRDs of these kinds. A real cluster also keeps those of other scenarios.
  virtual void install(const std::vector<Json>& crds, const std::string& cluster) = 0;
  void install(const std::vector<Json>& crds) { install(crds, hub_name); }
  /// Takes the CRD, with its objects, off the hub if it is there.
  virtual void uninstall(const Json& crd) = 0;
  /// It is in force on return, and lasts until allow_all() or the scenario's end.
  virtual void deny(const Denial& denial) = 0;
  virtual void allow_all() = 0;
  /// The text of a kubeconfig by which the manager reaches that cluster.
  virtual std::string kubeconfig(const std::string& cluster) = 0;
  /// Stands in for an outside service until the scenario's end, and returns its URL, which is on loopback. On
  /// real clusters `answer` runs on another thread.
  virtual std::string serve(std::function<HttpResponse(const HttpRequest&)> answer) = 0;
  /// The manager's clock.
  virtual MicroTime now() const = 0;
  /// For files that the manager reads; it outlasts the manager.
  const TempDir& folder() const { return folder_; }

  /// For managers started from now on. On a real cluster they then see what other scenarios have left.
  void watch_all_namespaces() { watch_namespaces({}); }
  /// On real clusters a manager has only the roles that `troupe rbac` prints for its families. This gives
  /// those started from now on the rules, as YAML, that a user adds in the scenario's namespace on the hub.
  void grant(std::string rules) { granted_ = std::move(rules); }
  /// The same, for rules that an administrator adds for the whole hub.
  void grant_everywhere(std::string rules) { granted_everywhere_ = std::move(rules); }
  /// As `--watch-namespaces`, in place of the scenario's own, and as `--allow-targets`.
  void watch_namespaces(Lines namespaces) { watched_ = std::move(namespaces); }
  void allow_targets(Lines targets) { allowed_targets_ = std::move(targets); }
  /// Runs a manager against the hub, after stopping the one that runs.
  void start(std::vector<Family> families);
  /// As SIGTERM does; returns once it has ended.
  virtual void stop() = 0;
  /// As SIGKILL does.
  virtual void kill() = 0;
  void restart() { start(families_); }

  /// Whether `condition` came to hold. Simulated, `limit` is exact; real clusters get a minute more.
  virtual bool eventually(const std::function<bool()>& condition, Duration limit) = 0;
  virtual void let_pass(Duration duration) = 0;
  /// Waits until the manager has stopped writing: for showing that something does not happen. Simulated, it
  /// also fails if a wake-up was lost.
  virtual void settle() = 0;

  /// Since the last call, or the start. They are in order within each cluster.
  virtual std::vector<ScenarioWrite> take_writes() = 0;
  /// Their str(), sorted.
  Lines take_write_lines();
  virtual std::string logs() const = 0;

  /// Connections stay open, and nothing is answered. Leave its TestCluster alone until it is thawed.
  virtual void freeze(const std::string& cluster) = 0;
  virtual void thaw(const std::string& cluster) = 0;
  /// Connections break, and new ones are refused. Leave its TestCluster alone until it is up.
  virtual void take_down(const std::string& cluster) = 0;
  virtual void bring_up(const std::string& cluster) = 0;

  static inline const std::string hub_name = "hub";

 protected:
  Lines watched_namespaces() const { return watched_.value_or(Lines{ns()}); }
  const Lines& allowed_targets() const { return allowed_targets_; }
  const std::string& granted_rules() const { return granted_; }
  const std::string& rules_granted_everywhere() const { return granted_everywhere_; }

 private:
  virtual void launch(const std::vector<Family>& families) = 0;

  TempDir folder_;
  std::vector<Family> families_;
  std::optional<Lines> watched_;
  Lines allowed_targets_;
  std::string granted_ = "[]";
  std::string granted_everywhere_ = "[]";
};

/// Settles once the body has returned, so every scenario also looks for lost wake-ups.
void play_simulated(void (*body)(Scenario&));
/// Skips if there is no control plane.
void play_real(void (*body)(Scenario&));

}  // namespace troupe::test

/// Each is followed by a body, which has `scenario`. A slow one waits over 20 s on real clusters.
#define CLUSTER_SCENARIO(name) TROUPE_ON_BOTH(INTERNAL_CATCH_UNIQUE_NAME(scenario_), name, "[real]")
#define SLOW_CLUSTER_SCENARIO(name) \
  TROUPE_ON_BOTH(INTERNAL_CATCH_UNIQUE_NAME(scenario_), name, "[real][slow]")
#define SIMULATED_SCENARIO(name) TROUPE_SIMULATED(INTERNAL_CATCH_UNIQUE_NAME(scenario_), name)

#define TROUPE_SIMULATED(body, name)                        \
  static void body(::troupe::test::Scenario&);              \
  TEST_CASE(name) { ::troupe::test::play_simulated(body); } \
  static void body(::troupe::test::Scenario& scenario)

#define TROUPE_ON_BOTH(body, name, tags)                                        \
  static void body(::troupe::test::Scenario&);                                  \
  TEST_CASE(name " (real clusters)", tags) { ::troupe::test::play_real(body); } \
  TROUPE_SIMULATED(body, name)

/// Ends the test, with the values and the manager's logs, unless the condition comes to hold.
#define EVENTUALLY(...) WITHIN(std::chrono::seconds(5), __VA_ARGS__)
#define WITHIN(limit, ...)                                                          \
  if (scenario.eventually([&] { return static_cast<bool>(__VA_ARGS__); }, limit)) { \
    SUCCEED();                                                                      \
  } else {                                                                          \
    INFO(scenario.logs());                                                          \
    REQUIRE(__VA_ARGS__);                                                           \
    FAIL("it came too late");                                                       \
  }                                                                                 \
  static_assert(true)
