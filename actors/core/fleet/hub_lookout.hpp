#pragma once

#include <troupe/actors/core/fleet/stamp.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/client/event_types.hpp>

namespace troupe {

/// Asks the hub what a namespaced Role cannot watch: who it is, and whether a namespace or a CRD is being
/// deleted. Each answer is to a request begun after `since`, and serves all who ask. Safe on any thread.
class HubLookout {
 public:
  HubLookout(std::shared_ptr<Client> hub, std::string controller, EventApi event_api)
      : hub_(std::move(hub)), controller_(std::move(controller)), event_api_(event_api) {}

  /// A time; or, since a clock may stand still, how many requests had begun.
  struct Moment {
    Instant time;
    std::uint64_t requests = std::numeric_limits<std::uint64_t>::max();
  };
  Moment now() const { return {hub_->executor().now(), requests_}; }

  /// `ns` is that of the originals. If they have none, kube-system stands for the hub.
  Task<std::shared_ptr<const HubIdentity>> identity(std::string ns, Moment since);
  /// Asks again if nobody has tried for `age`. A hub that is down costs one caller a wait, and gives `known`.
  Task<std::shared_ptr<const HubIdentity>> refreshed(std::shared_ptr<const HubIdentity> known, Duration age);
  Task<bool> is_going(Kind kind, Moment since);

 private:
  template <class Answer>
  struct Question {
    Semaphore turn{1};
    std::uint64_t answered = 0;  ///< The number of the request that gave `answer`.
    Instant tried_at;
    Instant asked_at;
    Answer answer{};
  };
  using Identity = std::shared_ptr<const HubIdentity>;

  template <class Name, class Answer, class Ask>
  Task<Answer> recent(std::map<Name, std::shared_ptr<Question<Answer>>>& questions, Name name, Moment since,
                      Ask ask);
  Task<Identity> read_identity(std::string ns, Identity earlier);
  Task<bool> refuses_new_objects(std::string ns);

  std::shared_ptr<Client> hub_;
  std::string controller_;
  EventApi event_api_;
  std::atomic<std::uint64_t> requests_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Question<Identity>>> namespaces_;
  std::map<Kind, std::shared_ptr<Question<bool>>> kinds_;
};

}  // namespace troupe
