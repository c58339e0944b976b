#include <map>
#include <mutex>

#include <nlohmann/json.hpp>

#include <troupe/base/await.hpp>
#include <troupe/base/digest.hpp>
#include <troupe/base/log.hpp>
#include <troupe/runtime/answering.hpp>
#include <troupe/runtime/token_review.hpp>

namespace troupe {
namespace {

constexpr Duration remembered_for = 1min;
constexpr Duration scraper_absent_for = 10min;
constexpr std::size_t max_remembered = 1024;
constexpr std::string_view bearer = "Bearer ";

class Doorkeeper {
 public:
  Doorkeeper(std::shared_ptr<Client> client, std::string path, std::shared_ptr<Transport> handler)
      : client_(std::move(client)), path_(std::move(path)), handler_(std::move(handler)) {}

  Task<HttpResponse> answer(HttpRequest request) {
    const auto credential = find_header(request.headers, "Authorization");
    const auto token = trim(credential.substr(std::min(bearer.size(), credential.size())));
    if (!equal_ignoring_case(credential.substr(0, bearer.size()), bearer) || token.empty())
      co_return text_response(401, "Unauthorized");
    const auto status = co_await attempt(status_for(std::string(token)));
    if (!status) {
      // The server's own words might repeat the token.
      log::warn("cannot review a token", {{"status", std::to_string(status.error().status().code)}});
      co_return text_response(503, "the cluster cannot review the token");
    }
    if (*status != 200) co_return text_response(*status, *status == 401 ? "Unauthorized" : "Forbidden");
    co_return co_await wait_for<HttpResponse>(
        [&](const Reply<HttpResponse>& reply) { return handler_->send(std::move(request), reply); });
  }

 private:
  struct Verdict {
    int status = 0;
    Instant until;
  };

  Task<int> status_for(std::string token) {
    const auto digest = sha256_hex(token);
    const auto known = recall(digest);
    if (client_->executor().now() < known.until) co_return known.status;
    // A scraper that was let in before does not queue behind strangers.
    const int status = co_await judge(std::move(token), {.urgent = known.status == 200});
    remember(digest, status);
    co_return status;
  }

  Verdict recall(const std::string& digest) {
    const std::scoped_lock lock(mutex_);
    const auto known = verdicts_.find(digest);
    return known == verdicts_.end() ? Verdict{.until = Instant::min()} : known->second;
  }

  // Strangers' tokens make room for each other, and never push a scraper's out.
  void remember(const std::string& digest, int status) {
    const auto now = client_->executor().now();
    const std::scoped_lock lock(mutex_);
    if (verdicts_.size() >= max_remembered) {
      std::erase_if(verdicts_, [&](const auto& entry) {
        return entry.second.status != 200 || entry.second.until + scraper_absent_for <= now;
      });
    }
    if (verdicts_.size() < max_remembered || verdicts_.contains(digest))
      verdicts_[digest] = {status, now + remembered_for};
  }

  Task<int> judge(std::string token, CallOptions options) {
    const auto who =
        co_await review({"authentication.k8s.io/v1", "TokenReview"}, {{"token", token}}, options);
    if (!who.value("authenticated", false)) co_return 401;
    const auto& user = who.at("user");
    const auto verdict = co_await review({"authorization.k8s.io/v1", "SubjectAccessReview"},
                                         {{"user", user.value("username", "")},
                                          {"uid", user.value("uid", "")},
                                          {"groups", user.value("groups", Json::array())},
                                          {"extra", user.value("extra", Json::object())},
                                          {"nonResourceAttributes", {{"path", path_}, {"verb", "get"}}}},
                                         options);
    co_return verdict.value("allowed", false) ? 200 : 403;
  }

  /// Gives its status.
  Task<Json> review(Kind kind, Json spec, CallOptions options) {
    const Json asked{{"apiVersion", kind.api_version}, {"kind", kind.name}, {"spec", std::move(spec)}};
    const auto reply = co_await client_->write({.verb = Verb::create, .kind = kind, .body = to_text(asked)},
                                               std::move(options));
    co_return reply.tree().at("status");
  }

  std::shared_ptr<Client> client_;
  std::string path_;
  std::shared_ptr<Transport> handler_;
  std::mutex mutex_;
  std::map<std::string, Verdict> verdicts_;  ///< By the token's digest.
};

}  // namespace

std::shared_ptr<Transport> behind_token_review(std::shared_ptr<Client> client, std::string path,
                                               std::shared_ptr<Transport> handler) {
  auto& executor = client->executor();
  const auto doorkeeper =
      std::make_shared<Doorkeeper>(std::move(client), std::move(path), std::move(handler));
  return answer_with(executor,
                     [doorkeeper](HttpRequest request) { return doorkeeper->answer(std::move(request)); });
}

}  // namespace troupe
