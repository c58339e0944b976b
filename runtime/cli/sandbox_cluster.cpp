#include <fmt/format.h>
#include <openssl/crypto.h>

#include <troupe/base/random.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/sim/api_server.hpp>
#include <troupe/runtime/cli/sandbox_cluster.hpp>

namespace troupe::cli {
namespace {

// kube-apiserver's.
constexpr std::size_t max_body_bytes = std::size_t{3} << 20U;

HttpResponse refusal(int code, std::string_view reason, std::string_view message) {
  return {.status = code,
          .headers = {{"Content-Type", "application/json"}},
          .body = fmt::format(R"({{"kind":"Status","apiVersion":"v1","metadata":{{}},"status":"Failure",)"
                              R"("message":"{}","reason":"{}","code":{}}})",
                              message, reason, code)};
}

class GuardedApi final : public Transport {
 public:
  GuardedApi(Executor& executor, std::string token) : token_(std::move(token)), api_(executor) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    if (has_token(request)) return api_.send(std::move(request), std::move(on_response));
    on_response(refusal(401, "Unauthorized", "Unauthorized"));
    return {};
  }

 private:
  bool has_token(const HttpRequest& request) const {
    constexpr std::string_view scheme = "Bearer ";
    const auto header = find_header(request.headers, "Authorization");
    return header.size() == scheme.size() + token_.size() &&
           equal_ignoring_case(header.substr(0, scheme.size()), scheme) &&
           CRYPTO_memcmp(&header[scheme.size()], token_.data(), token_.size()) == 0;
  }

  std::string token_;
  sim::ApiServer api_;
};

HttpServerOptions server_options(const Certificate& certificate) {
  return {.address = "127.0.0.1:0",
          .certificate_pem = certificate.certificate_pem,
          .key_pem = certificate.key_pem,
          .max_body_bytes = max_body_bytes,
          .max_header_bytes = std::size_t{64} << 10U,  // Selectors can make a long target.
          .too_large = refusal(413, "RequestEntityTooLarge",
                               fmt::format("Request entity too large: limit is {}", max_body_bytes))};
}

}  // namespace

SandboxCluster::SandboxCluster(LiveExecutor& executor, Certificate certificate)
    : certificate_(std::move(certificate)),
      token_(secure_random_hex()),
      server_(executor, server_options(certificate_), std::make_shared<GuardedApi>(executor, token_)) {}

std::string SandboxCluster::kubeconfig(const std::string& name) const {
  return fmt::format(R"(apiVersion: v1
kind: Config
current-context: {0}
contexts:
- name: {0}
  context:
    cluster: {0}
    user: {0}
    namespace: default
clusters:
- name: {0}
  cluster:
    server: https://127.0.0.1:{1}
    certificate-authority-data: {2}
users:
- name: {0}
  user:
    token: "{3}"
)",
                     name, server_.port(), base64_encode(certificate_.certificate_pem), token_);
}

}  // namespace troupe::cli
