#include <algorithm>

#include <troupe/actors/optimize/kinds/numbers.hpp>
#include <troupe/actors/optimize/outside.hpp>
#include <troupe/actors/optimize/passes.hpp>
#include <troupe/actors/optimize/server/api_client.hpp>
#include <troupe/actors/optimize/server/hosted_record.hpp>
#include <troupe/actors/optimize/server/suggester.hpp>
#include <troupe/actors/optimize/server/wire.hpp>
#include <troupe/k8s/http/links.hpp>

namespace troupe::optimize {
namespace {

constexpr const char* name_is_taken =
    "the Experiments API's record of this name is another namespace's: give the Experiment another name";

/// What the server would not tell us twice, or should not be told twice.
struct RemoteMemory {
  bool baseline_queued = false;
  bool has_put_record = false;
  std::optional<Suggestion> undelivered;
  std::optional<Instant> ask_again_at;
};

bool has_status(const HttpResponse& response, std::initializer_list<int> statuses) {
  return std::ranges::find(statuses, response.status) != statuses.end();
}

Duration retry_after(const HttpResponse& response) {
  const auto seconds = parse_measurement(find_header(response.headers, "Retry-After")).value_or(0);
  return std::chrono::seconds(static_cast<int>(std::clamp(seconds, 5.0, 120.0)));
}

class RemoteSuggester final : public Suggester {
 public:
  RemoteSuggester(Context& ctx, const Experiment& experiment, const RemoteOptions& options)
      : ctx_(ctx),
        experiment_(experiment),
        api_(ctx, options),
        record_(ctx, api_, experiment, options),
        memory_(ctx.state<RemoteMemory>()) {}

  void check_experiment() const override {}  // The server does.

  bool knows_experiment() const override { return api_.may_call(annotation(annotations::experiment_url)); }

  Task<Registration> register_experiment() override {
    // Or two namespaces could both find the name free.
    const auto turn = co_await ctx_.lock("record " + experiment_.metadata.name);
    record_.doubt();
    if (!co_await record_.is_ours()) co_return Registration{.refusal = name_is_taken};
    const auto& url = record_.url();
    const auto response = co_await put_record();
    if (has_status(response, {400, 409, 422}))
      co_return Registration{.refusal = api_.unexpected("creating the experiment", response).what()};

    const auto record = json_body(response);
    wire::check_same_definition(experiment_, record.view());
    record_.learn(response);
    Registration registration{.experiment_url = self_link(response, url),
                              .next_trial_url = next_trial_link(response, url),
                              .optimization = decode<std::vector<Optimization>>(record["optimization"])};
    if (!api_.may_call(registration.experiment_url)) registration.experiment_url = url;
    co_await queue_baseline(trials_link(response, url));
    co_return registration;
  }

  Task<> delete_experiment() override {
    if (!knows_experiment()) co_return;
    record_.doubt();
    if (!co_await record_.is_ours()) throw Error(name_is_taken);
    co_await remove(record_.url(), "deleting the experiment");
  }

  std::optional<NextTrial> foregone_answer() const override {
    if (memory_.undelivered) return *memory_.undelivered;
    if (memory_.ask_again_at > ctx_.instant()) return Unavailable{*memory_.ask_again_at - ctx_.instant()};
    return std::nullopt;
  }

  Task<NextTrial> next(std::string ns) override {
    const auto url = annotation(annotations::next_trial_url);
    if (!co_await record_.is_ours()) throw Error(name_is_taken);
    if (!co_await record_.covers_next_trial(url)) co_await recall_links(url);
    if (!co_await record_.covers_next_trial(url))
      throw Error(
          "a next-trial-url that is not this experiment's at the configured Experiments API is not called");
    const auto response = co_await api_.call("POST", url);
    if (response.status == 410) {
      const auto said = api_.said_in(response);
      co_return Stopped{said.empty() ? "the Experiments API has stopped the experiment" : said};
    }
    if (response.status == 503) {
      memory_.ask_again_at = ctx_.instant() + retry_after(response);
      co_return Unavailable{retry_after(response)};
    }
    if (response.status != 200) throw api_.unexpected("asking for a trial", response);

    Suggestion suggestion{.ns = std::move(ns),
                          .report_url = resolve_url(url, find_header(response.headers, "Location"))};
    record_.handed_out(suggestion.report_url);
    suggestion.name = trial_name(experiment_, suggestion.report_url);
    wire::read_suggestion(suggestion, json_body(response).view());
    // Without a name, a second try could not tell whether the first had made the Trial.
    if (!suggestion.name.empty()) memory_.undelivered = suggestion;
    co_return suggestion;
  }

  void delivered() override { memory_.undelivered.reset(); }

  bool awaits(const Trial& /*trial*/) const override { return false; }

  Task<> report(const Trial& trial) override {
    const auto url = co_await report_url(trial);
    if (url.empty()) co_return;
    const auto response = co_await api_.call("POST", url, to_text(wire::report_body(trial)));
    if (response.status / 100 == 2 || response.status == 409 || is_not_found(response)) co_return;
    const auto error = api_.unexpected("reporting " + trial.metadata.name, response);
    if (!has_status(response, {400, 422})) throw Error(error);
    // It will never be taken, and would hold up the experiment for good.
    warn(ctx_, experiment_.metadata.origin, "ReportRefused", error.what());
    co_await abandon(trial);
  }

  Task<> abandon(const Trial& trial) override {
    if (const auto url = co_await report_url(trial); !url.empty())
      co_await remove(url, "abandoning " + trial.metadata.name);
  }

 private:
  std::string annotation(const char* key) const { return value_of(experiment_.metadata.annotations, key); }

  /// Throws Error unless the API takes it or refuses it for good.
  Task<HttpResponse> put_record() {
    auto body = wire::experiment_body(experiment_);
    body["labels"][record_namespace_label] = experiment_.metadata.ns;
    auto response = co_await api_.call("PUT", record_.url(), to_text(body));
    if (!has_status(response, {200, 201, 400, 409, 422}))
      throw api_.unexpected("creating the experiment", response);
    memory_.has_put_record = true;
    co_return response;
  }

  /// For a URL that is not known as the record's. Links may lie anywhere, and an API need give them only in
  /// its reply to a PUT, which an earlier process had.
  Task<> recall_links(std::string url) {
    if (memory_.has_put_record || record_.has_links() || !api_.may_call(url) || !co_await record_.is_ours())
      co_return;
    const auto response = co_await put_record();
    if (response.status / 100 == 2) record_.learn(response);
  }

  /// Empty if there is none that may be called. Either way the trial exists, or never will.
  Task<std::string> report_url(const Trial& trial) {
    auto url = value_of(trial.metadata.annotations, annotations::report_trial_url);
    if (memory_.undelivered && memory_.undelivered->report_url == url) memory_.undelivered.reset();
    if (url.empty() || co_await record_.covers_trial(url)) co_return url;
    co_await recall_links(url);
    if (co_await record_.covers_trial(url)) co_return url;
    warn(ctx_, experiment_.metadata.origin, "NotReported",
         "the report URL of " + trial.metadata.name +
             " is not this experiment's at the configured Experiments API");
    co_return "";
  }

  Task<> queue_baseline(std::string trials_url) {
    const auto baseline = wire::baseline_body(experiment_);
    if (baseline.is_null() || std::exchange(memory_.baseline_queued, true)) co_return;
    const auto response = co_await attempt(api_.call("POST", trials_url, to_text(baseline)));
    if (response && response->status / 100 == 2) co_return;
    const auto error = response ? api_.unexpected("queueing the baseline", *response) : response.error();
    warn(ctx_, experiment_.metadata.origin, "BaselineNotQueued", error.what());
  }

  Task<> remove(std::string url, std::string doing) {
    const auto response = co_await api_.call("DELETE", std::move(url));
    if (response.status / 100 != 2 && !is_not_found(response)) throw api_.unexpected(doing, response);
    ctx_.log(log::Level::info, "deleted at the Experiments API", {{"reason", doing}});
  }

  Context& ctx_;
  const Experiment& experiment_;
  ApiClient api_;
  HostedRecord record_;
  RemoteMemory& memory_;
};

}  // namespace

std::unique_ptr<Suggester> remote_suggester(Context& ctx, const Experiment& experiment,
                                            const RemoteOptions& options) {
  return std::make_unique<RemoteSuggester>(ctx, experiment, options);
}

}  // namespace troupe::optimize
