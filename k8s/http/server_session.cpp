#include <fmt/format.h>

#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/http/server_session.hpp>

namespace troupe {
namespace {

/// Smaller ones are bounded by the number of connections, and are not worth counting.
constexpr std::size_t large_body_bytes = std::size_t{16} << 10;

HttpResponse text_response(int status, const std::string& text) {
  return {.status = status, .headers = {{"Content-Type", "text/plain; charset=utf-8"}}, .body = text + "\n"};
}

HttpResponse handler_failure(const Error& error) {
  log::warn("an HTTP handler failed", {{"error", error.what()}});
  return text_response(500, error.what());
}

bool allows_body(int status) { return status != 204 && status != 304; }

struct Framing {
  bool http_1_1 = true;
  bool keep_alive = false;
};

std::string encode_head(const HttpResponse& response, Framing framing) {
  if (response.status < 200 || response.status > 999) throw Error("the status is not from 200 to 999");
  auto out = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason_phrase(response.status));
  append_headers(out, response.headers);
  if (!framing.keep_alive) append_header(out, "Connection", "close");
  if (allows_body(response.status)) {
    if (!response.stream) append_header(out, "Content-Length", std::to_string(response.body.size()));
    if (response.stream && framing.http_1_1) append_header(out, "Transfer-Encoding", "chunked");
  }
  return out.append("\r\n");
}

}  // namespace

ServerSession::ServerSession(Executor& executor, std::shared_ptr<const HttpServerOptions> options,
                             std::shared_ptr<Transport> handler, Socket socket)
    : strand_(make_strand(executor)),
      options_(std::move(options)),
      connection_(std::in_place, std::move(socket)),
      waiting_since_(executor.now()),
      handler_(std::move(handler)) {}

void ServerSession::start(TlsSession tls, Job on_end, std::function<void()> on_large_body) {
  on_large_body_ = std::move(on_large_body);
  on_end_ = std::move(on_end);
  strand_->post([self = shared_from_this(), tls = std::move(tls)]() mutable {
    self->fiber_ = Fiber(self->strand_, self->run(std::move(tls)));
  });
}

void ServerSession::stop() {
  {
    const std::scoped_lock lock(handler_mutex_);
    handling_.cancel();
    stream_.reset();
    handler_.reset();
  }
  strand_->post([self = shared_from_this()] {
    self->fiber_.cancel();
    self->connection_.reset();
    if (auto on_end = std::exchange(self->on_end_, nullptr)) on_end();
  });
}

void ServerSession::drop_handler_work() {
  const std::scoped_lock lock(handler_mutex_);
  handling_.cancel();
  stream_.reset();
}

Instant ServerSession::deadline() const { return strand_->executor().now() + options_->slow_client_timeout; }

void ServerSession::begin_waiting_for_peer() { waiting_since_ = strand_->executor().now(); }

Task<> ServerSession::run(TlsSession tls) {
  try {
    if (tls) co_await connection_->start_tls(std::move(tls), deadline());
    auto patience = deadline();
    while (!connection_->input().empty() || co_await connection_->fill(patience)) {
      begin_waiting_for_peer();
      if (!co_await serve_request()) break;
      begin_waiting_for_peer();
      patience = strand_->executor().now() + options_->idle_timeout;
    }
  } catch (...) {
    log::debug("an HTTP connection ended", {{"error", current_error().what()}});
  }
  stop();
}

Task<bool> ServerSession::serve_request() {
  MessageReader reader(MessageReader::Expect::request, options_->max_header_bytes);
  auto request = co_await attempt(read_request(reader));
  unfinished_bytes_ = 0;
  if (!request) {
    if (request.error().kind() != ErrorKind::status) throw Error(request.error());
    co_await refuse(request.error());
    co_return false;
  }
  const bool head_only = request->method == "HEAD";
  const bool http_1_1 = reader.head().http_1_1;
  const Framing framing{.http_1_1 = http_1_1, .keep_alive = http_1_1 && reader.connection_reusable()};

  waiting_since_ = no_deadline;
  const Fiber watcher(strand_, stop_when_peer_leaves());
  auto response = co_await ask_handler(std::move(*request));
  std::string bytes;
  try {
    bytes = encode_head(response, framing);
  } catch (const Error& error) {
    response = handler_failure(error);
    bytes = encode_head(response, framing);
  }
  const bool with_body = !head_only && allows_body(response.status);
  const bool streamed = with_body && response.stream;
  if (with_body && !streamed) bytes += response.body;
  {
    const std::scoped_lock lock(handler_mutex_);
    if (handler_) stream_ = std::move(response.stream);
  }
  response = {};
  co_await write(std::exchange(bytes, {}));
  if (streamed) co_await write_stream(http_1_1);
  drop_handler_work();
  co_return framing.keep_alive;
}

Task<HttpRequest> ServerSession::read_request(MessageReader& reader) {
  const auto limit = deadline();
  co_await reader.read_head(*connection_, limit);
  auto& head = reader.head();
  if (equal_ignoring_case(find_header(head.headers, "Expect"), "100-continue") &&
      head.content_length.value_or(0) <= options_->max_body_bytes) {
    co_await write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  auto body = co_await read_body(reader, limit);
  co_return HttpRequest{.method = std::move(head.method),
                        .target = std::move(head.target),
                        .headers = std::move(head.headers),
                        .body = std::move(body),
                        .stream = true};
}

Task<std::string> ServerSession::read_body(MessageReader& reader, Instant limit) {
  return reader.read_all(*connection_, options_->max_body_bytes, limit, [this](std::size_t held) {
    if (held < large_body_bytes) return;
    unfinished_bytes_ = held;
    on_large_body_();
  });
}

Task<> ServerSession::refuse(const Error& error) {
  auto response = text_response(error.status().code, error.what());
  if (response.status == 413 && options_->too_large) response = *options_->too_large;
  co_await write(encode_head(response, {}) + response.body);
  // Closing with input unread would reset the connection, and the peer could lose the answer.
  ::shutdown(connection_->socket().fd(), SHUT_WR);
  const auto limit = strand_->executor().now() + 2s;
  do {
    connection_->consume(connection_->input().size());
  } while (co_await connection_->fill(limit));
}

Task<HttpResponse> ServerSession::ask_handler(HttpRequest request) {
  try {
    co_return co_await wait_for<HttpResponse>([&](const Reply<HttpResponse>& reply) {
      const std::scoped_lock lock(handler_mutex_);
      if (handler_) handling_ = handler_->send(std::move(request), reply);
      return Handle();
    });
  } catch (...) {
    co_return handler_failure(current_error());
  }
}

// If the stream fails, the connection closes with no last chunk, which tells the peer that the body is cut.
Task<> ServerSession::write_stream(bool chunked) {
  while (true) {
    waiting_since_ = no_deadline;
    const auto piece = co_await wait_for<std::string>([this](const Reply<std::string>& reply) {
      const std::scoped_lock lock(handler_mutex_);
      if (stream_) stream_->read(reply);
      return Handle();
    });
    co_await write(chunked ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : piece);
    if (piece.empty()) co_return;
  }
}

Task<> ServerSession::write(std::string_view bytes) {
  constexpr std::size_t piece_size = std::size_t{256} << 10;
  for (std::size_t start = 0; start < bytes.size(); start += piece_size) {
    // Only a write that blocks makes the peer a slow one, which may be closed to make room.
    const auto rest = connection_->write_some(bytes.substr(start, piece_size));
    if (rest.empty()) continue;
    begin_waiting_for_peer();
    co_await connection_->write(rest, deadline());
  }
}

Task<> ServerSession::stop_when_peer_leaves() {
  // Gives a prompt answer time to reach a peer that has only closed its sending half, as `nc` does.
  co_await sleep_for(100ms);
  // Requests sent ahead wait in the input, up to a limit.
  while (connection_->input().size() <= options_->max_header_bytes) {
    const auto open = co_await attempt(connection_->fill(no_deadline));
    if (!open.value_or(false)) co_return stop();
  }
}

}  // namespace troupe
