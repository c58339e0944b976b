// A cluster as Kuscia's start-up leaves it, and the hands of those who use it: administrators, gateways and
// nodes.
#pragma once

#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/deployments/kinds.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/actors/kuscia/routes/kinds.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/testing/simulation.hpp>

#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

using kuscia::AppImage;
using kuscia::ClusterDomainRoute;
using kuscia::Domain;
using kuscia::DomainData;
using kuscia::DomainDataGrant;
using kuscia::DomainRoute;
using kuscia::Gateway;
using kuscia::InteropConfig;
using kuscia::KusciaDeployment;

/// "kuscia.secretflow/NAME".
std::string kuscia_key(std::string_view name);
/// Of those named by kuscia_key(); "(none)" if it is absent.
std::string label_of(const Object& object, std::string_view name);
std::string annotation_of(const Object& object, std::string_view name);
/// "KIND/NAME" of its controller.
std::string owner_of(const Object& object);
/// Both as a tree, to compare with each other.
Json tree_of(JsonView value);
Json yaml(std::string_view text);

/// A domain's RSA key, made when it is first named.
struct Identity {
  std::string cert;        ///< For `spec.cert`.
  std::string public_key;  ///< Base64 of what `openssl rsa -RSAPublicKey_out` prints.
  std::string key_pem;

  std::string sign(std::string_view text) const;
};
const Identity& identity(const std::string& name);

/// Objects are given as the YAML of all but their type and name. An empty namespace is for a cluster-wide
/// one.
class Hands {
 public:
  Hands(testing::TestCluster& cluster, std::function<Time()> clock) : hub(cluster), now(std::move(clock)) {}
  explicit Hands(testing::Simulation& sim);

  Object create(const Kind& kind, const Key& key, std::string_view body);
  Object edit(const Kind& kind, const Key& key, std::string_view patch);
  Object edit_status(const Kind& kind, const Key& key, std::string_view patch);
  void remove(const Kind& kind, const Key& key) { hub.remove(kind, key); }
  Object get(const Kind& kind, const Key& key) { return hub.get(kind, key); }
  void add_namespace(const std::string& name);
  /// As its owner does to let the Domain of its name have it.
  void offer_namespace(const std::string& name);
  /// In RFC 3339.
  std::string ago(std::chrono::seconds age) const { return format_time(now() - age); }

  /// With the certificate of identity(name), unless `spec` has one.
  Object add_domain(const std::string& name, std::string_view spec = "{}");
  /// Registers it if need be. A negative age stands for the heartbeats to come.
  void beat(const Key& gateway, std::chrono::seconds age = -1h, std::string_view links = "[]");

  /// A Token route "alice-bob", with `changes` merged into its spec.
  Object add_route(std::string_view changes = "{}", const std::string& name = "alice-bob");
  /// Of the DomainRoute "alice-bob" in that namespace.
  Object end(const std::string& ns) { return get(DomainRoute::kind, {ns, "alice-bob"}); }
  kuscia::TokenStatus tokens(const std::string& ns);
  /// Those of the published tokens, as "1 2".
  std::string revisions(const std::string& ns);
  /// Edits what is stored, even if the controller writes meanwhile.
  void edit_end(const std::string& ns, const std::function<void(kuscia::DomainRouteStatus&)>& change);
  /// "True", or the reason; "(none)" without a condition.
  std::string readiness(const std::string& route = "alice-bob");
  /// Takes the next step of a negotiation between alice's gateways and bob's gateway `g`, if there is one.
  bool play_gateways();

  Object add_table(const Key& key, std::string_view changes = "{}");
  /// Of "alice-table" to bob, by the key's namespace.
  Object add_grant(const Key& key, std::string_view changes = "{}");
  /// "Ready", or the message; "(none)" without a status.
  std::string verdict(const Key& grant);

  /// One container "app", with a port of each scope and a config file.
  Object add_image(const std::string& name = "app");
  /// Started by alice, with the image "app" unless a party names another.
  Object add_deployment(const std::string& name,
                        std::string_view parties = "[{domainID: alice}, {domainID: bob}]");
  Object kd(const std::string& name) { return get(KusciaDeployment::kind, {"cross-domain", name}); }
  /// "PHASE" or "PHASE: REASON".
  std::string phase(const std::string& name);

  testing::TestCluster& hub;
  std::function<Time()> now;
};

/// For the own domain "master".
kuscia::Options options_for_tests(std::string root_dir = "/nonexistent");

/// Runs the whole family. A real cluster is first cleared of what earlier scenarios left.
class World : public Hands {
 public:
  explicit World(Scenario& scenario, const std::vector<Json>& crds = {});

  void start();
  /// Adds local domains, and waits for their namespaces.
  void admit(const Lines& names, std::string_view spec = "{}");
  /// Plays the gateways until both ends have published that revision.
  void negotiate(int revision);
  /// Runs a Deployment's pods, of which so many are ready. On a simulated cluster, it also plays the workload
  /// controllers.
  void run_pods(const Key& deployment, int ready);
  std::vector<Object> pods(const Key& deployment);
  /// Lets the manager settle, and forgets its writes so far.
  void calm();

  Scenario& scenario;
  const bool real;

 private:
  void clear();
};

}  // namespace troupe::test
