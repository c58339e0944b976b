#pragma once

#include <filesystem>
#include <mutex>

#include <troupe/k8s/http/self_signed.hpp>
#include <troupe/k8s/http/server.hpp>

namespace troupe {

/// Listens from when it first has a certificate, and takes later ones without a break. Make it with
/// make_shared, and stop() it before its executor ends. Safe on any thread.
class TlsListener : public std::enable_shared_from_this<TlsListener> {
 public:
  /// `purpose` names it in the log.
  TlsListener(LiveExecutor& executor, std::string purpose, HttpServerOptions options,
              std::shared_ptr<Transport> handler);

  /// Throws Error, and keeps the one that it has, if the certificate or the address cannot be used.
  void serve(Certificate certificate);
  /// Serves the folder's tls.crt and tls.key, and looks again this often. Throws as serve() does.
  void follow(std::filesystem::path folder, Duration period);
  void stop();
  /// Zero while it does not listen.
  int port() const;

 private:
  void load(const std::filesystem::path& folder);
  void look_again(std::filesystem::path folder, Duration period, std::string complaint);

  LiveExecutor& executor_;
  const std::string purpose_;
  const std::shared_ptr<Transport> handler_;

  mutable std::mutex mutex_;
  HttpServerOptions options_;
  std::optional<HttpServer> server_;
  Handle timer_;
  bool stopped_ = false;
};

}  // namespace troupe
