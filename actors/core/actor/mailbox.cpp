// The only file that knows CAF. CAF gives each actor its lock-free mailbox and life cycle; a coordinator of
// ours hands ready actors to their Executor, so CAF starts no threads and a simulation decides their order.
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/detail/test_actor_clock.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/mailbox_element.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <caf/scoped_execution_unit.hpp>

#ifdef TROUPE_TSAN
#include <sanitizer/tsan_interface.h>
#endif

#include <troupe/actors/core/actor/mailbox.hpp>
#include <troupe/base/census.hpp>

namespace troupe {
namespace {

// ThreadSanitizer cannot see the atomics in CAF's library, so these tell it the order that a mailbox gives.
#ifdef TROUPE_TSAN
void hand_over(const void* thing) { __tsan_release(const_cast<void*>(thing)); }
void take_over(const void* thing) { __tsan_acquire(const_cast<void*>(thing)); }
#else
void hand_over(const void* /*thing*/) {}
void take_over(const void* /*thing*/) {}
#endif

/// CAF wants messages that can be copied. No job means "close".
struct Letter {
  explicit Letter(std::shared_ptr<Job> content = nullptr) : job(std::move(content)) {}
  Letter(const Letter&) = default;
  Letter(Letter&&) noexcept = default;
  ~Letter() { take_over(this); }  // An actor that has ended drops its letters unread.

  std::shared_ptr<Job> job;
};

}  // namespace
}  // namespace troupe

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::Letter)

namespace troupe {
namespace {

// An actor with a long queue lets the others on its thread have a turn after this many messages.
constexpr std::size_t messages_per_turn = 64;

class JobActor final : public caf::event_based_actor {
 public:
  JobActor(caf::actor_config& config, Executor* executor, Mailbox::OnExit* on_exit)
      : event_based_actor(config), executor_(*executor), on_exit_(std::move(*on_exit)) {
    ++census::actors;
  }
  ~JobActor() override {
    take_over(ctrl());
    --census::actors;
  }

  Executor& executor() const { return executor_; }

  caf::behavior make_behavior() override {
    return {[this](const Letter& letter) {
      take_over(ctrl());
      take_over(&letter);
      if (letter.job) {
        run(std::move(*letter.job));
      } else {
        end(nullptr);
      }
      hand_over(ctrl());
    }};
  }

 private:
  void run(Job job) {
    try {
      job();
    } catch (...) {
      const auto crash = current_error();
      end(&crash);
    }
  }

  void end(const Error* crash) {
    if (auto on_exit = std::exchange(on_exit_, nullptr)) on_exit(crash);
    quit();
  }

  Executor& executor_;
  Mailbox::OnExit on_exit_;
};

class ExecutorCoordinator final : public caf::scheduler::abstract_coordinator {
 public:
  using abstract_coordinator::abstract_coordinator;

  void start() override {}
  void stop() override {}
  caf::actor_clock& clock() noexcept override { return unused_clock_; }

  void enqueue(caf::resumable* ready) override {
    auto* actor = dynamic_cast<JobActor*>(ready);
    if (actor == nullptr) return;  // CAF's own services, which nothing here uses.
    actor->executor().post([this, ready] {
      caf::scoped_execution_unit unit(&system());
      if (ready->resume(&unit, messages_per_turn) == caf::resumable::resume_later) {
        enqueue(ready);
      } else {
        hand_over(static_cast<JobActor*>(ready)->ctrl());
        intrusive_ptr_release(ready);
      }
    });
  }

 private:
  caf::detail::test_actor_clock unused_clock_;
};

// One for the process, never destroyed: it has no threads and keeps nothing of any actor, and a simulation
// need not pay for building its own.
caf::actor_system& actor_system() {
  static auto* const system = [] {
    static auto* const config = new caf::actor_system_config;
    config->module_factories.emplace_back(
        [](caf::actor_system& owner) { return new ExecutorCoordinator(owner); });
    return new caf::actor_system(*config);
  }();
  return *system;
}

class CafMailbox final : public Mailbox {
 public:
  CafMailbox(Executor& executor, OnExit on_exit)
      : executor_(executor),
        actor_(actor_system().spawn<JobActor, caf::hidden + caf::lazy_init>(&executor, &on_exit)) {}
  ~CafMailbox() override { hand_over(actor_->ctrl()); }

  void post(Job job) override { send(Letter(std::make_shared<Job>(std::move(job)))); }
  void close() override { send(Letter()); }
  Executor& executor() const override { return executor_; }

 private:
  void send(Letter letter) {
    auto envelope = caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(letter));
    hand_over(&envelope->content().get_as<Letter>(0));
    actor_->enqueue(std::move(envelope), nullptr);
  }

  Executor& executor_;
  caf::actor actor_;
};

}  // namespace

std::shared_ptr<Mailbox> Mailbox::open(Executor& executor, OnExit on_exit) {
  return std::make_shared<CafMailbox>(executor, std::move(on_exit));
}

}  // namespace troupe
