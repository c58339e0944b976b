#include <troupe/actors/core/supervision/object_actor.hpp>

namespace troupe {
namespace {

// The frame shares the pass, since a blocking call can keep it going after the actor has stopped.
Task<> run_pass(std::shared_ptr<detail::Pass> pass, ActorRef<ObjectActor> actor) {
  const Handle when_over([&actor] { actor.send(ObjectActor::PassOver{}); });
  co_await pass->run();
}

}  // namespace

ObjectActor::ObjectActor(ActorRef<ObjectActor> self, std::shared_ptr<const detail::Workplace> workplace,
                         Key key, OnDone on_done)
    : self_(std::move(self)),
      workplace_(std::move(workplace)),
      key_(std::move(key)),
      on_done_(std::move(on_done)) {}

ObjectActor::~ObjectActor() {
  if (pass_) pass_->abandon();
}

void ObjectActor::receive(Run message) {
  turns_ = std::move(message.turns);
  current_ = 0;
  begin_turn();
}

void ObjectActor::begin_turn() {
  if (current_ == turns_.size()) return on_done_(std::move(turns_));
  pass_ = std::make_shared<detail::Pass>(workplace_, key_, std::move(turns_[current_]));
  const auto& spec = pass_->controller().spec;
  ++pass_number_;
  fiber_ = self_.run(run_pass(pass_, self_), spec.name + " " + key_.str());
  if (fiber_.running()) deadline_ = self_.send_after(spec.deadline, Deadline{pass_number_});
}

void ObjectActor::receive(Deadline message) {
  if (message.pass_number == pass_number_) fiber_.cancel();
}

void ObjectActor::receive(PassOver /*message*/) {
  deadline_.cancel();
  fiber_.cancel();
  turns_[current_++] = std::exchange(pass_, nullptr)->finish();
  begin_turn();
}

}  // namespace troupe
