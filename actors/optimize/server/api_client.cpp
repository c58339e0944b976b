#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/outside.hpp>
#include <troupe/actors/optimize/server/api_client.hpp>
#include <troupe/k8s/http/links.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::optimize {
namespace {

constexpr const char* session_lock = "experiments-api";
constexpr auto renewal_margin = 10s;

/// Guarded by `session_lock`.
struct ApiSession {
  std::string user_agent;
  std::string token;
  Instant renew_at;
  bool probed = false;
};

bool is_unauthorised(const HttpResponse& response) {
  return response.status == 401 || response.status == 402;
}

}  // namespace

bool ApiClient::may_call(std::string_view url) const {
  return origin_of(url) == origin_of(options_.base_url);
}

std::string ApiClient::said_in(const HttpResponse& response) const {
  return quotable(json_body(response)["error"].string(), {options_.client_secret, token_});
}

Error ApiClient::unexpected(std::string_view doing, const HttpResponse& response) const {
  return unexpected_answer("the Experiments API", response, said_in(response)).during(doing);
}

Task<> ApiClient::renew_token() {
  auto request = form_post(form_encode({{"grant_type", "client_credentials"},
                                        {"client_id", options_.client_id},
                                        {"client_secret", options_.client_secret},
                                        {"audience", options_.audience}}));
  request.headers.emplace_back("User-Agent", user_agent_);
  const auto response = co_await ctx_.http(options_.token_url, request, limited_to(5s, false));
  const auto body = json_body(response);
  if (response.status / 100 != 2 || body["access_token"].string().empty())
    throw unexpected_answer("the token endpoint", response, said_in(response));

  // One without an expiry is used until it is refused.
  const auto lifetime = std::clamp<std::int64_t>(body["expires_in"].integer().value_or(0), 0, 1'000'000'000);
  auto& session = ctx_.shared<ApiSession>();
  session.token = body["access_token"].string();
  session.renew_at =
      lifetime == 0 ? Instant::max() : ctx_.instant() + std::chrono::seconds(lifetime) - renewal_margin;
}

Task<> ApiClient::prepare() {
  const auto turn = co_await ctx_.lock(session_lock);
  auto& session = ctx_.shared<ApiSession>();
  if (session.user_agent.empty()) {
    const auto cluster = (co_await attempt(ctx_.server_version())).value_or("");
    session.user_agent = fmt::format("optimize-pro/{}", version());
    if (!cluster.empty())
      session.user_agent += fmt::format(" (Kubernetes {})", cluster.substr(cluster.starts_with('v') ? 1 : 0));
  }
  user_agent_ = session.user_agent;
  if (!options_.client_id.empty() && (session.token.empty() || ctx_.instant() >= session.renew_at))
    co_await renew_token();
  token_ = session.token;
  if (session.probed) co_return;

  const auto probe = co_await send("HEAD", options_.base_url, "");
  session.probed = !is_unauthorised(probe);
  if (session.probed) co_return;
  session.token.clear();
  throw unexpected("not authorised", probe);
}

Task<HttpResponse> ApiClient::send(std::string method, std::string url, std::string body) {
  const bool changes_something = method != "HEAD" && method != "GET";
  HttpRequest request{.method = std::move(method),
                      .headers = {{"User-Agent", user_agent_}, {"Accept", "application/json"}},
                      .body = std::move(body)};
  if (!request.body.empty()) request.headers.emplace_back("Content-Type", "application/json");
  if (!token_.empty()) request.headers.emplace_back("Authorization", "Bearer " + token_);
  co_return co_await ctx_.http(url, request, limited_to(10s, changes_something));
}

Task<HttpResponse> ApiClient::call(std::string method, std::string url, std::string body) {
  if (!may_call(url))
    throw Error(ErrorKind::terminal, "a URL that is not the configured Experiments API's is not called");
  co_await prepare();
  auto response = co_await send(std::move(method), std::move(url), std::move(body));
  if (!is_unauthorised(response)) co_return response;
  const auto turn = co_await ctx_.lock(session_lock);
  if (auto& session = ctx_.shared<ApiSession>(); session.token == token_) session.token.clear();
  throw unexpected("not authorised", response);
}

}  // namespace troupe::optimize
