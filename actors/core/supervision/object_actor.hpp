#pragma once

#include <troupe/actors/core/actor/actor.hpp>
#include <troupe/actors/core/pass/pass.hpp>

namespace troupe {

/// Runs the reconcilers of one object, one after another, each under its deadline. All that must outlast an
/// idle spell comes and goes with the turns, so the supervisor can retire the actor and spawn another
/// unnoticed.
class ObjectActor {
 public:
  struct Run {
    std::vector<detail::Turn> turns;
  };
  struct Deadline {
    std::uint64_t pass_number;
  };
  /// The pass has ended or been cancelled, and none of its code is running.
  struct PassOver {};
  using OnDone = std::function<void(std::vector<detail::Turn>)>;

  ObjectActor(ActorRef<ObjectActor> self, std::shared_ptr<const detail::Workplace> workplace, Key key,
              OnDone on_done);

  ~ObjectActor();

  void receive(Run message);
  void receive(Deadline message);
  void receive(PassOver message);

 private:
  void begin_turn();

  ActorRef<ObjectActor> self_;
  std::shared_ptr<const detail::Workplace> workplace_;
  Key key_;
  OnDone on_done_;

  std::vector<detail::Turn> turns_;
  std::size_t current_ = 0;
  std::uint64_t pass_number_ = 0;
  std::shared_ptr<detail::Pass> pass_;
  Handle deadline_;
  Fiber fiber_;
};

}  // namespace troupe
