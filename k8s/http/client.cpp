#include <atomic>
#include <unordered_set>

#include <troupe/base/text.hpp>
#include <troupe/k8s/http/client.hpp>
#include <troupe/k8s/http/dialer.hpp>
#include <troupe/k8s/http/gzip.hpp>
#include <troupe/k8s/http/idle_connections.hpp>
#include <troupe/k8s/http/message.hpp>
#include <troupe/k8s/http/proxy.hpp>

namespace troupe {
namespace {

/// One request, from `send` to the end of its body. Only the atomics are touched off the strand.
struct Exchange : std::enable_shared_from_this<Exchange> {
  std::atomic<bool> settled = false;  ///< Answered or cancelled, whichever came first.
  std::atomic<bool> stream_dropped = false;

  HttpRequest request;
  Transport::OnResponse on_response;
  BodyStream::OnData on_data;
  std::weak_ptr<HttpClient> client;
  std::optional<Result<std::string>> ending;  ///< What every read gives once the body is over.

  std::unique_ptr<Connection> connection;
  std::uint64_t bytes_sent_before = 0;
  std::unique_ptr<MessageReader> reader;
  std::unique_ptr<Gunzip> gunzip;
  Fiber fiber;

  bool sent() const { return connection && connection->bytes_sent() > bytes_sent_before; }
};

bool only_reads(const HttpRequest& request) { return request.method == "GET" || request.method == "HEAD"; }

/// If the body is gzip, removes the headers that describe it in that form.
bool take_gzip_headers(HttpHeaders& headers) {
  if (!equal_ignoring_case(find_header(headers, "Content-Encoding"), "gzip")) return false;
  std::erase_if(headers, [](const auto& header) {
    return equal_ignoring_case(header.first, "Content-Encoding") ||
           equal_ignoring_case(header.first, "Content-Length");
  });
  return true;
}

}  // namespace

/// All of a client's state. Its public methods are for any thread; the private ones run on its strand.
class HttpClient::Engine : public std::enable_shared_from_this<Engine> {
 public:
  Engine(LiveExecutor& executor, HttpClientOptions options)
      : options_(std::move(options)),
        strand_(make_strand(executor)),
        dialer_(executor, strand_, options_),
        idle_(strand_, options_.max_idle_connections, options_.idle_timeout) {}

  Handle start(const std::shared_ptr<Exchange>& exchange) {
    post([this, exchange] {
      if (exchange->settled) return;
      exchanges_.insert(exchange);
      exchange->fiber = Fiber(strand_, respond(*exchange));
    });
    return Handle([weak = weak_from_this(), exchange] {
      if (exchange->settled.exchange(true)) return;
      if (const auto self = weak.lock()) self->abandon(exchange);
    });
  }

  void close_idle() {
    post([this] { idle_.clear(); });
  }

  void close_all(std::string reason) {
    post([this, reason = std::move(reason)] { fail_all(reason); });
  }

  void replace_tls(const TlsSettings& settings) {
    if (!options_.server.tls()) return;
    post([this, tls = TlsContext::for_client(settings)] {
      dialer_.replace_tls(tls);
      fail_all("the connection was closed because its certificates changed");
    });
  }

 private:
  class Stream final : public BodyStream {
   public:
    Stream(std::shared_ptr<Engine> engine, std::shared_ptr<Exchange> exchange)
        : client_(exchange->client.lock()), engine_(std::move(engine)), exchange_(std::move(exchange)) {}
    ~Stream() override {
      exchange_->stream_dropped = true;
      engine_->abandon(exchange_);
    }

    void read(OnData on_data) override {
      engine_->post([engine = engine_.get(), exchange = exchange_, on_data = std::move(on_data)]() mutable {
        exchange->on_data = std::move(on_data);
        exchange->fiber = Fiber(engine->strand_, engine->stream_next(*exchange));
      });
    }

   private:
    std::shared_ptr<HttpClient> client_;
    std::shared_ptr<Engine> engine_;
    std::shared_ptr<Exchange> exchange_;
  };

  template <class Work>
  void post(Work work) {
    strand_->post([self = shared_from_this(), work = std::move(work)]() mutable { work(); });
  }

  void abandon(const std::shared_ptr<Exchange>& exchange) {
    post([this, exchange] {
      exchange->on_response = nullptr;
      exchange->on_data = nullptr;
      release(exchange);
    });
  }

  std::string encode(const HttpRequest& request) const {
    if (!request.target.empty() && !request.target.starts_with('/') && !request.target.starts_with('?')) {
      throw Error("the request's target must start with a slash");
    }
    const auto authority = options_.server.authority();
    const bool forwarded = dialer_.forwards_through_proxy();
    std::string target = options_.server.path + request.target;
    if (!target.starts_with('/')) target.insert(0, "/");
    std::string out;
    out.reserve(request.body.size() + 2048);
    append_request_line(out, request.method, forwarded ? "http://" + authority + target : target);
    append_header(out, "Host", authority);
    append_headers(out, request.headers);
    const auto by_default = [&](std::string_view name, std::string_view value) {
      if (!value.empty() && find_header(request.headers, name).empty()) append_header(out, name, value);
    };
    by_default("User-Agent", "troupe");
    // An inflater would cost each waiting watch 40 KB.
    if (options_.compression && !request.stream) by_default("Accept-Encoding", "gzip");
    if (forwarded && options_.proxy) by_default("Proxy-Authorization", proxy_authorization(*options_.proxy));
    if (!request.body.empty() || !only_reads(request)) {
      append_header(out, "Content-Length", std::to_string(request.body.size()));
    }
    out.append("\r\n").append(request.body);
    return out;
  }

  Task<> send_on(std::unique_ptr<Connection> connection, Exchange& exchange, std::string_view bytes) const {
    using enum MessageReader::Expect;
    exchange.bytes_sent_before = connection->bytes_sent();
    exchange.connection = std::move(connection);
    exchange.reader = std::make_unique<MessageReader>(
        exchange.request.method == "HEAD" ? response_without_body : response, options_.max_header_bytes);
    // A server may answer, with 413 say, and close before it has read it all. Its answer is the better news.
    const auto written = co_await attempt(exchange.connection->write(bytes, no_deadline));
    if (!written && !exchange.sent()) throw Error(written.error());
    co_await exchange.reader->read_head(*exchange.connection, no_deadline);
  }

  Task<> fetch_head(Exchange& exchange) {
    const auto bytes = encode(exchange.request);
    if (auto pooled = idle_.take()) {
      const auto outcome = co_await attempt(send_on(std::move(pooled), exchange, bytes));
      if (outcome) co_return;
      if (exchange.reader->begun()) throw Error(outcome.error());
      // What killed this connection, such as a new load balancer, has likely killed the others.
      idle_.clear();
      if (exchange.sent() && !only_reads(exchange.request)) throw Error(outcome.error());
      exchange.connection.reset();
    }
    co_await send_on(co_await dialer_.dial(), exchange, bytes);
  }

  Task<HttpResponse> fetch(Exchange& exchange) {
    co_await fetch_head(exchange);
    const bool streamed = std::exchange(exchange.request, {}).stream;
    auto& head = exchange.reader->head();
    HttpResponse response{.status = head.status, .headers = std::move(head.headers)};
    if (take_gzip_headers(response.headers)) exchange.gunzip = std::make_unique<Gunzip>();
    if (streamed && response.status / 100 == 2) {
      response.stream = std::make_shared<Stream>(shared_from_this(), exchange.shared_from_this());
      co_return response;
    }
    response.body =
        co_await exchange.reader->read_all(*exchange.connection, options_.max_body_bytes, no_deadline);
    if (exchange.gunzip) {
      response.body = exchange.gunzip->inflate(response.body, options_.max_body_bytes);
      exchange.gunzip->finish();
    }
    co_return response;
  }

  Task<> respond(Exchange& exchange) {
    auto response = co_await attempt(fetch(exchange));
    const auto held = exchange.shared_from_this();
    if (!response) co_return fail(held, response.error().what());
    if (!response->stream) finish(held);
    answer(exchange, std::move(response));
  }

  Task<std::string> read_piece(Exchange& exchange) const {
    while (true) {
      auto piece = co_await exchange.reader->read_some(*exchange.connection, no_deadline);
      if (!exchange.gunzip) co_return piece;
      if (piece.empty()) {
        exchange.gunzip->finish();
        co_return piece;
      }
      piece = exchange.gunzip->inflate(piece, options_.max_body_bytes);
      if (!piece.empty()) co_return piece;
    }
  }

  Task<> stream_next(Exchange& exchange) {
    if (exchange.ending) co_return deliver(exchange, *exchange.ending);
    auto piece = co_await attempt(read_piece(exchange));
    const auto held = exchange.shared_from_this();
    if (!piece) co_return fail(held, piece.error().what());
    if (piece->empty()) {
      exchange.ending = piece;
      finish(held);
    }
    deliver(exchange, std::move(piece));
  }

  static void answer(Exchange& exchange, Result<HttpResponse> response) {
    auto on_response = std::exchange(exchange.on_response, nullptr);
    if (!exchange.settled.exchange(true)) on_response(std::move(response));
  }

  static void deliver(Exchange& exchange, Result<std::string> piece) {
    auto on_data = std::exchange(exchange.on_data, nullptr);
    if (on_data && !exchange.stream_dropped) on_data(std::move(piece));
  }

  void finish(const std::shared_ptr<Exchange>& exchange) {
    if (exchange->reader->connection_reusable()) idle_.put(std::move(exchange->connection));
    release(exchange);
  }

  void fail(const std::shared_ptr<Exchange>& exchange, const std::string& cause) {
    const auto failure =
        std::unexpected(Error(exchange->sent() ? ErrorKind::interrupted : ErrorKind::unreachable,
                              options_.server.address.text() + ": " + cause));
    exchange->ending = failure;
    release(exchange);
    // In a job of its own, so that a callback that throws cannot keep fail_all from the others.
    post([exchange, failure] {
      answer(*exchange, failure);
      deliver(*exchange, failure);
    });
  }

  void fail_all(const std::string& cause) {
    idle_.clear();
    for (const auto& exchange : std::exchange(exchanges_, {})) fail(exchange, cause);
  }

  void release(const std::shared_ptr<Exchange>& exchange) {
    exchange->fiber.cancel();
    exchange->connection.reset();
    exchange->reader.reset();
    exchange->gunzip.reset();
    exchanges_.erase(exchange);
  }

  const HttpClientOptions options_;
  std::shared_ptr<Strand> strand_;
  Dialer dialer_;
  IdleConnections idle_;
  std::unordered_set<std::shared_ptr<Exchange>> exchanges_;
};

HttpClient::HttpClient(LiveExecutor& executor, HttpClientOptions options)
    : engine_(std::make_shared<Engine>(executor, std::move(options))) {}

HttpClient::~HttpClient() { engine_->close_all("the client was closed"); }

Handle HttpClient::send(HttpRequest request, OnResponse on_response) {
  const auto exchange = std::make_shared<Exchange>();
  exchange->request = std::move(request);
  exchange->on_response = std::move(on_response);
  exchange->client = weak_from_this();
  return engine_->start(exchange);
}

void HttpClient::close_idle_connections() { engine_->close_idle(); }

void HttpClient::replace_tls(const TlsSettings& tls) { engine_->replace_tls(tls); }

}  // namespace troupe
