#include <nlohmann/json.hpp>

#include <troupe/actors/core/api/service_account_token.hpp>

namespace troupe {

Task<std::string> request_token(ClusterView& cluster, Name account, std::chrono::seconds lifetime) {
  const Json request{{"apiVersion", kinds::token_request.api_version},
                     {"kind", kinds::token_request.name},
                     {"metadata", {{"name", account.name}, {"namespace", account.ns}}},
                     {"spec", {{"expirationSeconds", lifetime.count()}}}};
  const auto reply = co_await cluster.create(request);
  auto token = reply["status"]["token"].string();
  if (token.empty()) throw Error("the server issued no token for the ServiceAccount " + account.name);
  co_return token;
}

}  // namespace troupe
