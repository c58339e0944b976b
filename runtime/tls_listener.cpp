#include <troupe/base/log.hpp>
#include <troupe/base/result_of.hpp>
#include <troupe/base/text.hpp>
#include <troupe/runtime/confined_calls.hpp>
#include <troupe/runtime/tls_listener.hpp>

namespace troupe {

TlsListener::TlsListener(LiveExecutor& executor, std::string purpose, HttpServerOptions options,
                         std::shared_ptr<Transport> handler)
    : executor_(executor),
      purpose_(std::move(purpose)),
      handler_(refusing_confined_calls(std::move(handler))),
      options_(std::move(options)) {}

void TlsListener::serve(Certificate certificate) {
  // Empty text would turn TLS off.
  if (certificate.certificate_pem.empty() || certificate.key_pem.empty())
    throw Error("tls.crt or tls.key is empty");
  const std::scoped_lock lock(mutex_);
  if (stopped_ || (server_ && certificate.certificate_pem == options_.certificate_pem &&
                   certificate.key_pem == options_.key_pem))
    return;
  auto options = options_;
  options.certificate_pem = std::move(certificate.certificate_pem);
  options.key_pem = std::move(certificate.key_pem);
  if (server_) {
    server_->replace_certificate(options.certificate_pem, options.key_pem);
    log::info("a listener has a new certificate", {{"for", purpose_}});
  } else {
    server_.emplace(executor_, options, handler_);
    log::info("listening", {{"for", purpose_}, {"port", std::to_string(server_->port())}});
  }
  options_ = std::move(options);
}

void TlsListener::load(const std::filesystem::path& folder) {
  if (std::error_code problem; !std::filesystem::exists(folder / "tls.crt", problem) && !problem) return;
  serve({read_file(folder / "tls.crt"), read_file(folder / "tls.key")});
}

void TlsListener::follow(std::filesystem::path folder, Duration period) {
  load(folder);
  if (port() == 0) {
    log::warn("a listener is off until there is a certificate",
              {{"for", purpose_}, {"expected", (folder / "tls.crt").string()}});
  }
  look_again(std::move(folder), period, "");
}

void TlsListener::look_again(std::filesystem::path folder, Duration period, std::string complaint) {
  const auto reload = [self = shared_from_this(), folder = std::move(folder), period,
                       earlier = std::move(complaint)] {
    const auto loaded = result_of([&] {
      self->load(folder);
      return true;
    });
    const std::string problem = loaded ? "" : loaded.error().what();
    if (!loaded && problem != earlier)
      log::error("a listener's new certificate cannot be used",
                 {{"for", self->purpose_}, {"error", problem}});
    self->look_again(folder, period, problem);
  };
  const std::scoped_lock lock(mutex_);
  if (stopped_) return;
  timer_ = executor_.after(
      period, [&executor = executor_, reload] { executor.offload_to(LiveExecutor::Pool::files, reload); });
}

void TlsListener::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  timer_.cancel();
  server_.reset();
}

int TlsListener::port() const {
  const std::scoped_lock lock(mutex_);
  return server_ ? server_->port() : 0;
}

}  // namespace troupe
