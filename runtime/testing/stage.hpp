// Single actors under test. This reaches Troupe's inner actors, whose messages may change between releases.
#pragma once

#include <troupe/actors/core/supervision/supervisor.hpp>
#include <troupe/runtime/testing/simulation.hpp>

namespace troupe::testing {

/// One actor, with all that it has told its parent.
template <class State, class Reply>
class Staged {
 public:
  explicit Staged(Simulation& sim) : sim_(&sim) {}

  /// Also runs all that follows from the message without time passing.
  template <class Message>
  void deliver(Message message) {
    actor_.send(std::move(message));
    sim_->advance(0s);
  }
  const std::vector<Reply>& replies() const { return heard_->replies; }
  /// The error, if an exception has ended it.
  const std::optional<Error>& crash() const { return heard_->crash; }

 private:
  friend class Stage;
  struct Heard {
    std::vector<Reply> replies;
    std::optional<Error> crash;
  };
  auto on_reply() const {
    return [heard = heard_](Reply reply) { heard->replies.push_back(std::move(reply)); };
  }
  OnCrash on_crash() const {
    return [heard = heard_](const Error& error) { heard->crash = error; };
  }

  Simulation* sim_;
  std::shared_ptr<Heard> heard_ = std::make_shared<Heard>();
  Actor<State> actor_;
};

using StagedObject = Staged<ObjectActor, std::vector<detail::Turn>>;
using StagedSupervisor = Staged<Supervisor, SupervisorStatus>;
/// Its replies are its reports of health: the problem, or none.
using StagedShard = Staged<ShardActor, std::optional<Error>>;

/// Starts one actor of a family on a simulated cluster, with no manager around it.
class Stage {
 public:
  Stage(Simulation& sim, Family family, const std::string& cluster = "hub");

  /// Its caches are filled. A Turn's `controller` counts the family's controllers on the hub, from zero.
  StagedObject object_actor(Key key);
  StagedSupervisor supervisor();
  StagedShard shard_actor(ShardOptions options = {});

  /// Each reconciler's timer, failures and place in the queue.
  static std::vector<ReconcilerState> inspect(StagedSupervisor& supervisor);

 private:
  const std::shared_ptr<FamilyState>& family_state();

  Simulation& sim_;
  ClusterConfig config_;
  std::shared_ptr<Host> host_;
  std::shared_ptr<const HostedFamily> family_;
  std::shared_ptr<FamilyState> state_;
};

}  // namespace troupe::testing
