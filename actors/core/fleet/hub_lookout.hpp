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

  /// `ns` is that of the originals. If they have none, kube-system stands for the hub.
  Task<std::shared_ptr<const HubIdentity>> identity(std::string ns, Instant since);
  Task<bool> is_going(Kind kind, Instant since);

 private:
  template <class Answer>
  struct Question {
    Semaphore turn{1};
    std::uint64_t begun = 0;
    std::uint64_t answered = 0;  ///< Which of those gave `answer`.
    Instant asked_at;
    Answer answer{};
  };
  using Identity = std::shared_ptr<const HubIdentity>;

  template <class Name, class Answer, class Ask>
  Task<Answer> recent(std::map<Name, std::shared_ptr<Question<Answer>>>& questions, Name name, Instant since,
                      Ask ask);
  Task<Identity> read_identity(std::string ns, Identity earlier);
  Task<bool> refuses_new_objects(std::string ns);

  std::shared_ptr<Client> hub_;
  std::string controller_;
  EventApi event_api_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Question<Identity>>> namespaces_;
  std::map<Kind, std::shared_ptr<Question<bool>>> kinds_;
};

}  // namespace troupe
