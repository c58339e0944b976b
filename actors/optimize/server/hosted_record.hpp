// An experiment's record at a remote Experiments API. The API knows only names and the controller's one key,
// and URLs come from annotations, so it is here that one namespace is kept from another's record.
#pragma once

#include <troupe/actors/optimize/kinds/experiment.hpp>
#include <troupe/actors/optimize/server/api_client.hpp>

namespace troupe::optimize {

/// On a record: the namespace of the Experiment that registered it.
inline constexpr const char* record_namespace_label = "troupe-namespace";

/// The absolute URL of the reply's link; empty if it has none.
std::string self_link(const HttpResponse& response, const std::string& asked);
std::string next_trial_link(const HttpResponse& response, const std::string& asked);
std::string trials_link(const HttpResponse& response, const std::string& asked);

/// The API's errors are JSON or empty. A page of text is a gateway's, and says nothing of the record.
bool is_not_found(const HttpResponse& response);

/// Lasts for one pass. What it learns is kept for the experiment's later ones.
class HostedRecord {
 public:
  HostedRecord(Context& ctx, ApiClient& api, const Experiment& experiment, const RemoteOptions& options);

  /// From the experiment's name, never from an annotation.
  const std::string& url() const { return url_; }
  /// False if it is another namespace's. Throws Error if the API cannot tell yet.
  Task<bool> is_ours();
  /// It is ours, and `url` lies within it or is its link for the next trial.
  Task<bool> covers_next_trial(std::string url);
  /// It is ours, and `url` is one of its trials. Another namespace may host a Trial and edit its URL, so the
  /// record itself and its collections do not count.
  Task<bool> covers_trial(std::string url);

  /// The API has told this process where the record's trials are.
  bool has_links() const;

  /// Takes the API's reply to reading or registering a record that is ours.
  void learn(const HttpResponse& response);
  void handed_out(const std::string& report_url);
  /// Makes the next question go to the API.
  void doubt();

 private:
  bool has_earlier_namesake() const;

  Context& ctx_;
  ApiClient& api_;
  const Experiment& experiment_;
  std::string url_;
};

}  // namespace troupe::optimize
