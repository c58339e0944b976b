// Authorised requests to a remote Experiments API.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/options.hpp>

namespace troupe::optimize {

/// Lasts for one pass. Its token is shared by all of them.
class ApiClient {
 public:
  ApiClient(Context& ctx, const RemoteOptions& options) : ctx_(ctx), options_(options) {}

  /// URLs come from annotations, which anyone who can edit an Experiment may point elsewhere. Only those of
  /// the configured server are called.
  bool may_call(std::string_view url) const;
  /// Throws Error if it may not, or is not authorised.
  Task<HttpResponse> call(std::string method, std::string url, std::string body = {});
  /// The `error` of a reply, without credentials.
  std::string said_in(const HttpResponse& response) const;
  Error unexpected(std::string_view doing, const HttpResponse& response) const;

 private:
  Task<> prepare();
  Task<> renew_token();
  Task<HttpResponse> send(std::string method, std::string url, std::string body);

  Context& ctx_;
  const RemoteOptions& options_;
  std::string user_agent_;
  std::string token_;
};

}  // namespace troupe::optimize
