// An actor is a plain class: a constructor that takes its own ActorRef first, a `receive` overload for each
// message, and perhaps `start()`. All but the constructor run on the actor's mailbox, its destructor too.
#pragma once

#include <troupe/actors/core/actor/mailbox.hpp>
#include <troupe/base/task.hpp>

namespace troupe {

template <class State>
class Actor;

/// Sends to an actor, from any thread. Messages to one that has ended are dropped.
template <class State>
class ActorRef {
 public:
  template <class Message>
  void send(Message message) const {
    post([message = std::move(message)](State& state) mutable { state.receive(std::move(message)); });
  }

  template <class Message>
  Handle send_after(Duration delay, Message message) const {
    return executor().after(
        delay, [self = *this, message = std::move(message)]() mutable { self.send(std::move(message)); });
  }

  /// Runs a coroutine whose every step is a message to this actor. Only the actor itself may call it.
  Fiber run(Task<> task, std::string activity = {}) const {
    return {mailbox_, std::move(task), std::move(activity)};
  }
  Executor& executor() const { return mailbox_->executor(); }

 private:
  friend class Actor<State>;
  struct Cell {
    std::unique_ptr<State> state;
  };

  template <class Visit>
  void post(Visit visit) const {
    mailbox_->post([cell = cell_, visit = std::move(visit)]() mutable {
      if (cell->state) visit(*cell->state);
    });
  }

  std::shared_ptr<Mailbox> mailbox_;
  std::shared_ptr<Cell> cell_;
};

/// Is told that an exception ended an actor.
using OnCrash = std::function<void(const Error&)>;

/// Owns an actor, and stops it when dropped.
template <class State>
class Actor {
 public:
  Actor() = default;

  template <class... Arguments>
  static Actor spawn(Executor& executor, OnCrash on_crash, Arguments&&... arguments) {
    Actor actor;
    auto& ref = actor.ref_;
    ref.cell_ = std::make_shared<typename ActorRef<State>::Cell>();
    ref.mailbox_ =
        Mailbox::open(executor, [cell = ref.cell_, on_crash = std::move(on_crash)](const Error* crash) {
          cell->state.reset();
          if (crash != nullptr) on_crash(*crash);
        });
    actor.stop_ = Handle([mailbox = ref.mailbox_] { mailbox->close(); });
    ref.cell_->state = std::make_unique<State>(ref, std::forward<Arguments>(arguments)...);
    if constexpr (requires(State state) { state.start(); }) ref.post([](State& state) { state.start(); });
    return actor;
  }

  explicit operator bool() const { return static_cast<bool>(stop_); }
  const ActorRef<State>& ref() const { return ref_; }
  template <class Message>
  void send(Message message) const {
    ref_.send(std::move(message));
  }

 private:
  ActorRef<State> ref_;
  Handle stop_;
};

}  // namespace troupe
