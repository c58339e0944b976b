#include <troupe/runtime/testing/replica.hpp>
#include <troupe/runtime/testing/stage.hpp>

namespace troupe::testing {

Stage::Stage(Simulation& sim, Family family, const std::string& cluster)
    : sim_(sim),
      config_(sim.cluster(cluster).config()),
      host_(simulated_host(sim.world(), std::make_shared<Life>("stage"))) {
  std::vector managers{family.options().field_manager};
  family_ = std::make_shared<const HostedFamily>(host_, std::move(family), std::move(managers));
}

const std::shared_ptr<FamilyState>& Stage::family_state() {
  if (!state_) {
    const auto hub = std::make_shared<Cluster>(
        host_->executor, *host_->network, host_->metrics, config_,
        Cluster::Options{.shard = {.name = "hub"}, .on_crash = [](const Error& error) { throw error; }});
    state_ = std::make_shared<FamilyState>(family_, hub, Instant::max());
  }
  return state_;
}

StagedObject Stage::object_actor(Key key) {
  const auto& family = family_state();
  const auto workplace =
      std::make_shared<const detail::Workplace>(family, family->hub(), 0, std::make_shared<Router>(nullptr));
  StagedObject staged(sim_);
  staged.actor_ = Actor<ObjectActor>::spawn(host_->executor, staged.on_crash(), workplace, std::move(key),
                                            staged.on_reply());
  sim_.advance(0s);
  return staged;
}

StagedSupervisor Stage::supervisor() {
  const auto& family = family_state();
  StagedSupervisor staged(sim_);
  staged.actor_ = Actor<Supervisor>::spawn(host_->executor, staged.on_crash(), family, family->hub(),
                                           Supervisor::Options{.on_status = staged.on_reply()});
  sim_.advance(0s);
  return staged;
}

StagedShard Stage::shard_actor(ShardOptions options) {
  StagedShard staged(sim_);
  options.on_health = staged.on_reply();
  const auto client =
      std::make_shared<Client>(host_->executor, host_->network->connect(config_), host_->metrics);
  staged.actor_ = Actor<ShardActor>::spawn(host_->executor, staged.on_crash(), client, std::move(options));
  sim_.advance(0s);
  return staged;
}

std::vector<ReconcilerState> Stage::inspect(StagedSupervisor& supervisor) {
  std::vector<ReconcilerState> states;
  supervisor.deliver(Supervisor::Inspect{
      .reply = [&states](SupervisorReport report) { states = std::move(report.matches); }});
  return states;
}

}  // namespace troupe::testing
