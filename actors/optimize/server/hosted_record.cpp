#include <algorithm>
#include <set>

#include <troupe/actors/optimize/outside.hpp>
#include <troupe/actors/optimize/server/hosted_record.hpp>
#include <troupe/actors/optimize/server/new_trial.hpp>
#include <troupe/k8s/http/links.hpp>

namespace troupe::optimize {
namespace {

struct RecordMemory {
  bool is_ours = false;
  std::string self;
  std::string trials;
  std::string next_trial;
  std::set<std::string> handed_out;
};

std::string link_in(const HttpResponse& response, const std::string& asked,
                    std::initializer_list<const char*> relations) {
  for (const auto* relation : relations) {
    if (const auto link = find_link(response.headers, relation); !link.empty())
      return resolve_url(asked, link);
  }
  return "";
}

/// The path and query. Origins are compared by the client.
std::string_view target_of(std::string_view url) {
  return url.substr(std::min(url.find_first_of("/?#", url.find("://") + 3), url.size()));
}

/// How many segments `url` lies below `root`; 0 if it does not. Only plain ones count, since a server might
/// read any other as a way out.
std::ptrdiff_t depth_below(std::string_view url, std::string_view root) {
  const auto without_last_slash = [](std::string_view path) {
    return path.substr(0, path.find_last_not_of('/') + 1);
  };
  const auto above = without_last_slash(target_of(root));
  const auto path = without_last_slash(target_of(url));
  if (above.empty() || !path.starts_with(above)) return 0;
  const auto rest = path.substr(above.size());
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/-_.").contains(static_cast<char>(letter));
  };
  if (!rest.starts_with('/') || rest.contains("/.") || rest.contains("//") ||
      !std::ranges::all_of(rest, is_plain))
    return 0;
  return std::ranges::count(rest, '/');
}

}  // namespace

std::string self_link(const HttpResponse& response, const std::string& asked) {
  return link_in(response, asked, {"self"});
}

std::string next_trial_link(const HttpResponse& response, const std::string& asked) {
  return link_in(response, asked,
                 {"https://stormforge.io/rel/next-trial", "https://carbonrelay.com/rel/next-trial",
                  "https://carbonrelay.com/rel/nexttrial"});
}

std::string trials_link(const HttpResponse& response, const std::string& asked) {
  return link_in(response, asked, {"https://stormforge.io/rel/trials", "https://carbonrelay.com/rel/trials"});
}

bool is_not_found(const HttpResponse& response) {
  return response.status == 404 && (response.body.empty() || json_body(response));
}

HostedRecord::HostedRecord(Context& ctx, ApiClient& api, const Experiment& experiment,
                           const RemoteOptions& options)
    : ctx_(ctx),
      api_(api),
      experiment_(experiment),
      url_(options.base_url + url_escape(experiment.metadata.name)) {}

/// For a record without our label: of the Experiments of its name, the oldest that is registered has it.
bool HostedRecord::has_earlier_namesake() const {
  const auto seniority = [&](const Object& experiment) {
    const auto metadata = experiment.metadata();
    return std::tuple(!api_.may_call(metadata["annotations"][annotations::experiment_url].string()),
                      metadata["creationTimestamp"].string(), experiment.ns());
  };
  const auto own = seniority(experiment_.metadata.origin);
  return std::ranges::any_of(
      ctx_.list(Experiment::kind, {.ns = "", .subscribe = false}), [&](const Object& other) {
        if (other.name() != experiment_.metadata.name || other.ns() == experiment_.metadata.ns) return false;
        const auto theirs = seniority(other);
        return !std::get<0>(theirs) && theirs < own;
      });
}

Task<bool> HostedRecord::is_ours() {
  if (ctx_.state<RecordMemory>().is_ours) co_return true;
  const auto response = co_await api_.call("GET", url_);
  // An API that has no way to read a record is like one that keeps no labels.
  const bool has_answered = response.status / 100 == 2 || response.status == 405 || response.status == 501;
  if (!has_answered && response.status != 404 && response.status != 400)
    throw api_.unexpected("reading the experiment", response);
  const auto owner = json_body(response)["labels"][record_namespace_label].string();
  if (owner.empty() ? has_earlier_namesake() : owner != experiment_.metadata.ns) co_return false;
  if (has_answered) learn(response);
  co_return true;
}

Task<bool> HostedRecord::covers_next_trial(std::string url) {
  if (!api_.may_call(url) || !co_await is_ours()) co_return false;
  const auto& memory = ctx_.state<RecordMemory>();
  co_return url == memory.next_trial || depth_below(url, url_) > 0 || depth_below(url, memory.self) > 0;
}

Task<bool> HostedRecord::covers_trial(std::string url) {
  if (!api_.may_call(url) || !co_await is_ours()) co_return false;
  const auto& memory = ctx_.state<RecordMemory>();
  // Just below the record are its collections, such as `trials`.
  const int least = trial_number(url) ? 1 : 2;
  co_return memory.handed_out.contains(url) || depth_below(url, memory.trials) == 1 ||
      depth_below(url, url_) >= least || depth_below(url, memory.self) >= least;
}

bool HostedRecord::has_links() const { return !ctx_.state<RecordMemory>().trials.empty(); }

void HostedRecord::learn(const HttpResponse& response) {
  auto& memory = ctx_.state<RecordMemory>();
  memory.is_ours = true;
  const auto keep = [&](std::string& kept, std::string link) {
    if (api_.may_call(link)) kept = std::move(link);
  };
  keep(memory.self, self_link(response, url_));
  keep(memory.trials, trials_link(response, url_));
  keep(memory.next_trial, next_trial_link(response, url_));
}

void HostedRecord::handed_out(const std::string& report_url) {
  ctx_.state<RecordMemory>().handed_out.insert(report_url);
}

void HostedRecord::doubt() { ctx_.state<RecordMemory>().is_ours = false; }

}  // namespace troupe::optimize
