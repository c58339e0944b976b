#include <mutex>

#include <troupe/base/log.hpp>
#include <troupe/base/redaction.hpp>
#include <troupe/k8s/auth/authenticator.hpp>
#include <troupe/k8s/auth/config_fields.hpp>
#include <troupe/k8s/auth/credentials.hpp>
#include <troupe/k8s/http/client.hpp>
#include <troupe/k8s/http/proxy.hpp>

namespace troupe {
namespace {

/// A request on its way through: waiting for credentials, sent, or sent again.
struct Call {
  std::mutex mutex;
  HttpRequest request;
  Transport::OnResponse on_response;  ///< Null once answered or cancelled.
  Handle sending;
  bool may_retry = false;

  /// Returns the callback to whoever ends the call first.
  Transport::OnResponse end() {
    const std::scoped_lock lock(mutex);
    sending.cancel();
    request = {};
    return std::exchange(on_response, nullptr);
  }
  void answer(Result<HttpResponse> response) {
    if (auto callback = end()) callback(std::move(response));
  }
};

/// Leaves out what must not, or would never, be used.
ClusterConfig without_unused_credentials(ClusterConfig config, const Url& server) {
  if (!server.tls()) {
    return {.server = config.server,
            .proxy_url = config.proxy_url,
            .disable_compression = config.disable_compression,
            .impersonate = config.impersonate};
  }
  if (config.has_token() || config.has_password() || config.has_certificate()) config.exec.reset();
  if (!config.has_certificate()) {
    config.key_file.clear();
    config.key_data.clear();
  }
  return config;
}

using Secrets = std::vector<std::string>;

std::string without_scheme(const std::string& authorization) {
  return authorization.substr(authorization.find(' ') + 1);
}

Secrets passwords_of(const ClusterConfig& config, const std::optional<Url>& proxy) {
  if (!proxy) return {config.password};
  return {config.password, proxy->password, without_scheme(proxy_authorization(*proxy))};
}

/// A server or a proxy may repeat a credential in a complaint, and complaints reach logs and statuses.
void mask_complaints(HttpResponse& response, const Secrets& secrets) {
  if (response.status / 100 != 2) response.body = mask_secrets(std::move(response.body), secrets);
  for (auto& [name, value] : response.headers) {
    if (equal_ignoring_case(name, "Warning")) value = mask_secrets(std::move(value), secrets);
  }
}

class Authenticator final : public Transport, public std::enable_shared_from_this<Authenticator> {
 public:
  Authenticator(LiveExecutor& executor, Executor& clock, ClusterConfig config, HttpClientOptions options,
                std::shared_ptr<const StringMap> environment)
      : executor_(executor),
        clock_(clock),
        config_(std::move(config)),
        environment_(std::move(environment)),
        impersonation_(impersonation_headers(config_.impersonate)),
        passwords_(passwords_of(config_, options.proxy)),
        credentials_(load_credentials(config_)),
        files_read_(clock.now()),
        rejected_(config_.exec.has_value()) {
    list_secrets();
    options.tls = credentials_.tls;
    client_ = std::make_shared<HttpClient>(executor, std::move(options));
  }

  ~Authenticator() override {
    stop_renewal_.request_stop();
    fail(std::move(waiting_), Error("the client was closed"));
  }

  Handle send(HttpRequest request, OnResponse on_response) override {
    const auto call = std::make_shared<Call>();
    // A caller's own credential is sent as it is, and a 401 for it says nothing about ours.
    call->may_retry = renewable() && find_header(request.headers, "Authorization").empty();
    if (!impersonation_.empty() && find_header(request.headers, "Impersonate-User").empty()) {
      request.headers.insert(request.headers.end(), impersonation_.begin(), impersonation_.end());
    }
    call->request = std::move(request);
    call->on_response = std::move(on_response);
    const std::scoped_lock lock(mutex_);
    admit(call);
    return Handle([self = shared_from_this(), call] { call->end(); });
  }

  void close_idle_connections() override { client_->close_idle_connections(); }

 private:
  using Calls = std::vector<std::shared_ptr<Call>>;

  bool renewable() const {
    return config_.exec || !config_.token_file.empty() || !config_.certificate_file.empty();
  }
  bool has_files() const {
    return !config_.token_file.empty() || !config_.ca_file.empty() || !config_.certificate_file.empty() ||
           !config_.key_file.empty();
  }

  void fail(Calls calls, const Error& error) {
    for (auto& call : calls) {
      executor_.post([call = std::move(call), error = Error(ErrorKind::unreachable, error.what())] {
        call->answer(std::unexpected(error));
      });
    }
  }

  // These, down to on_renewed, are called with mutex_ held.

  void list_secrets() {
    auto secrets = passwords_;
    secrets.push_back(without_scheme(credentials_.authorization));
    secrets_ = std::make_shared<const Secrets>(std::move(secrets));
  }

  bool plugin_due() const {
    return config_.exec && (rejected_ || (credentials_.expiry && clock_.wall_time() >= *credentials_.expiry));
  }
  bool files_due() const {
    return has_files() && (rejected_ || clock_.now() - files_read_ >= credential_file_lifetime);
  }

  void admit(const std::shared_ptr<Call>& call) {
    if (!renewing_ && !plugin_due() && !files_due()) return dispatch(call);
    waiting_.push_back(call);
    if (!renewing_) start_renewal();
  }

  void dispatch(const std::shared_ptr<Call>& call) {
    const std::scoped_lock lock(call->mutex);
    if (!call->on_response) return;
    const bool may_retry = std::exchange(call->may_retry, false);
    auto request = may_retry ? call->request : std::exchange(call->request, {});
    if (!credentials_.authorization.empty() && find_header(request.headers, "Authorization").empty()) {
      request.headers.emplace_back("Authorization", credentials_.authorization);
    }
    call->sending = client_->send(
        std::move(request),
        [weak = weak_from_this(), call, may_retry, used = generation_, secrets = secrets_](auto response) {
          const auto self = may_retry && response && response->status == 401 ? weak.lock() : nullptr;
          if (self) return self->retry(call, used);
          if (response) mask_complaints(*response, *secrets);
          call->answer(std::move(response));
        });
  }

  void start_renewal() {
    const bool run_plugin = plugin_due();
    renewing_ = true;
    stop_renewal_ = {};
    const auto stop = stop_renewal_.get_token();
    const auto report = [weak = weak_from_this(), stop, run_plugin](Result<Credentials> renewed) {
      if (const auto self = weak.lock()) self->on_renewed(stop, run_plugin, std::move(renewed));
    };
    if (run_plugin && config_.exec) {
      time_limit_ = clock_.after(config_.exec->time_limit, [report, limit = config_.exec->time_limit] {
        report(std::unexpected(Error("gave no credential in " + format_duration(limit))));
      });
    }
    executor_.offload_to(run_plugin ? LiveExecutor::Pool::plugins : LiveExecutor::Pool::files,
                         [config = config_, environment = environment_, credentials = credentials_,
                          run_plugin, stop, report]() mutable {
                           try {
                             reload_files(config, credentials);
                             if (run_plugin) run_exec_plugin(config, *environment, stop, credentials);
                           } catch (...) {
                             return report(std::unexpected(current_error()));
                           }
                           report(std::move(credentials));
                         });
  }

  /// Throws Error if a plugin's certificate is unusable. Files may be caught half replaced, so for them the
  /// old certificates stay until the next reading.
  void adopt(Credentials renewed, bool from_plugin) {
    try {
      if (renewed.tls != credentials_.tls) client_->replace_tls(renewed.tls);
    } catch (const Error& error) {
      if (from_plugin) throw;
      log::warn("the new certificates are unusable; keeping the last ones", {{"error", error.what()}});
      renewed.tls = credentials_.tls;
    }
    if (from_plugin || !config_.exec) {
      ++generation_;
      rejected_ = false;
    }
    credentials_ = std::move(renewed);
    list_secrets();
    files_read_ = clock_.now();
  }

  void on_renewed(const std::stop_token& stop, bool from_plugin, Result<Credentials> renewed) {
    const std::scoped_lock lock(mutex_);
    if (stop.stop_requested()) return;  // The plugin and its time limit both report; the first counts.
    stop_renewal_.request_stop();
    time_limit_.cancel();
    renewing_ = false;
    try {
      if (!renewed) throw Error(renewed.error());
      adopt(std::move(*renewed), from_plugin);
    } catch (const Error& error) {
      const auto source = config_.exec ? "exec plugin " + quoted_name(config_.exec->command) : "credentials";
      return fail(std::exchange(waiting_, {}), error.during(source));
    }
    if (!from_plugin && plugin_due()) return start_renewal();
    for (const auto& call : std::exchange(waiting_, {})) dispatch(call);
  }

  void retry(const std::shared_ptr<Call>& call, std::uint64_t generation_used) {
    const std::scoped_lock lock(mutex_);
    if (generation_used == generation_) rejected_ = true;
    admit(call);
  }

  LiveExecutor& executor_;
  Executor& clock_;
  const ClusterConfig config_;
  std::shared_ptr<const StringMap> environment_;
  const HttpHeaders impersonation_;
  const Secrets passwords_;
  std::shared_ptr<HttpClient> client_;

  std::mutex mutex_;
  Credentials credentials_;
  std::shared_ptr<const Secrets> secrets_;  ///< All that a request discloses.
  std::uint64_t generation_ = 0;  ///< Counts renewals, so that a 401 for an older credential starts none.
  Instant files_read_;
  bool rejected_;  ///< The server refused the current credential, or the plugin has not yet given one.
  bool renewing_ = false;
  Calls waiting_;
  std::stop_source stop_renewal_;
  Handle time_limit_;
};

}  // namespace

std::shared_ptr<Transport> make_authenticated_client(LiveExecutor& executor, Executor& clock,
                                                     ClusterConfig config,
                                                     std::shared_ptr<const StringMap> environment) {
  check_cluster_config(config);
  const auto server = parse_server_url(config.server);
  HttpClientOptions options{.server = server,
                            .proxy = config.proxy_url.empty() ? proxy_from_environment(server, *environment)
                                                              : parse_proxy_url(config.proxy_url),
                            .tls_server_name = config.tls_server_name,
                            // On one machine, compressing costs more than it saves.
                            .compression = !config.disable_compression && !is_loopback(server.address.host),
                            .addresses = config.addresses,
                            .max_body_bytes = config.max_reply_bytes};
  return std::make_shared<Authenticator>(executor, clock,
                                         without_unused_credentials(std::move(config), server),
                                         std::move(options), std::move(environment));
}

}  // namespace troupe
