#include <algorithm>
#include <array>
#include <limits>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

#include <troupe/base/text.hpp>
#include <troupe/k8s/http/connection.hpp>
#include <troupe/k8s/http/message.hpp>

namespace troupe {

namespace http = boost::beast::http;
using ErrorCode = boost::beast::error_code;
using BeastText = boost::beast::string_view;

/// Hides whether Beast's parser is the one for requests or for responses.
class MessageReader::Parser {
 public:
  virtual ~Parser() = default;
  virtual std::size_t feed(std::string_view input, ErrorCode& error) = 0;
  /// Tells it that the stream has ended. Returns whether that completes the message.
  virtual bool feed_end() = 0;
  virtual bool head_done() const = 0;
  virtual bool done() const = 0;
  virtual bool reusable() const = 0;

  MessageHead head;
  std::string body;  ///< What has been parsed and not yet taken.
};

namespace {

// Each costs a server many times its bytes.
constexpr std::size_t max_request_headers = 100;

template <bool is_request>
class BeastParser final : public MessageReader::Parser, http::basic_parser<is_request> {
 public:
  BeastParser(std::size_t max_header_bytes, bool without_body) {
    this->header_limit(static_cast<std::uint32_t>(
        std::min<std::size_t>(max_header_bytes, std::numeric_limits<std::uint32_t>::max())));
    this->body_limit(std::numeric_limits<std::uint64_t>::max());  // A stream has none; read_all has its own.
    this->skip(without_body);
  }

  std::size_t feed(std::string_view input, ErrorCode& error) override {
    this->eager(head_done());
    return this->put(boost::asio::const_buffer(input.data(), input.size()), error);
  }
  bool feed_end() override {
    if (!head_done() || !this->need_eof()) return false;
    ErrorCode error;
    this->put_eof(error);
    return !error;
  }
  bool head_done() const override { return this->is_header_done(); }
  bool done() const override { return this->is_done(); }
  bool reusable() const override { return done() && this->keep_alive(); }

 private:
  void on_request_impl(http::verb /*verb*/, BeastText method, BeastText target, int version,
                       ErrorCode& /*error*/) override {
    head = {.method = method, .target = target, .http_1_1 = version >= 11};
  }
  void on_response_impl(int status, BeastText /*reason*/, int version, ErrorCode& /*error*/) override {
    head = {.status = status, .http_1_1 = version >= 11};
  }
  void on_field_impl(http::field /*field*/, BeastText name, BeastText value, ErrorCode& error) override {
    if (is_request && head.headers.size() == max_request_headers) error = http::error::header_limit;
    if (!in_body_ && !error) head.headers.emplace_back(name, value);
  }
  void on_header_impl(ErrorCode& /*error*/) override {
    in_body_ = true;
    if (const auto length = this->content_length()) head.content_length = *length;
  }
  std::size_t on_body_impl(BeastText bytes, ErrorCode& /*error*/) override {
    body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, BeastText bytes, ErrorCode& error) override {
    return on_body_impl(bytes, error);
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, ErrorCode& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, BeastText /*extensions*/, ErrorCode& /*error*/) override {
  }
  void on_finish_impl(ErrorCode& /*error*/) override {}

  bool in_body_ = false;
};

std::unique_ptr<MessageReader::Parser> make_parser(MessageReader::Expect expect,
                                                   std::size_t max_header_bytes) {
  using enum MessageReader::Expect;
  if (expect == request) return std::make_unique<BeastParser<true>>(max_header_bytes, false);
  return std::make_unique<BeastParser<false>>(max_header_bytes, expect == response_without_body);
}

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("!#$%&'*+-.^_`|~").contains(c);
  });
}

}  // namespace

MessageReader::MessageReader(Expect expect, std::size_t max_header_bytes)
    : expect_(expect), max_header_bytes_(max_header_bytes), parser_(make_parser(expect, max_header_bytes)) {}

MessageReader::~MessageReader() = default;

MessageHead& MessageReader::head() { return parser_->head; }

bool MessageReader::connection_reusable() const { return parser_->reusable(); }

Task<> MessageReader::advance(Connection& connection, Instant deadline) {
  if (!connection.input().empty()) {
    begun_ = true;
    ErrorCode error;
    const bool in_head = !parser_->head_done();
    const auto used = parser_->feed(connection.input(), error);
    connection.consume(used);
    const bool starved = error == http::error::need_more;
    // Beast forgets the header lines that it has taken, and does not bound a chunk's first line or trailers.
    head_bytes_ = in_head ? head_bytes_ + used : 0;
    const auto unparsed = starved ? connection.input().size() : 0;
    if (error == http::error::header_limit || head_bytes_ + unparsed > max_header_bytes_) {
      throw Error(Status{.code = 431},
                  fmt::format("the headers are over the limit of {} bytes, or a request has over {}",
                              max_header_bytes_, max_request_headers));
    }
    if (error && !starved) throw Error(Status{.code = 400}, "malformed HTTP: " + error.message());
    if (used > 0 || !starved) co_return;
  }
  if (co_await connection.fill(deadline) || parser_->feed_end()) co_return;
  throw Error(begun_ ? "the connection was closed in the middle of a message" : "the connection was closed");
}

Task<> MessageReader::read_head(Connection& connection, Instant deadline) {
  constexpr int max_interim_responses = 5;
  for (int interim = 0; interim <= max_interim_responses; ++interim) {
    while (!parser_->head_done()) co_await advance(connection, deadline);
    if (head().status / 100 != 1) co_return;
    parser_ = make_parser(expect_, max_header_bytes_);
  }
  throw Error("too many 1xx responses");
}

Task<std::string> MessageReader::read_some(Connection& connection, Instant deadline) {
  while (parser_->body.empty() && !parser_->done()) co_await advance(connection, deadline);
  co_return std::exchange(parser_->body, {});
}

Task<std::string> MessageReader::read_all(Connection& connection, std::size_t max_bytes, Instant deadline,
                                          std::function<void(std::size_t)> on_progress) {
  while (!parser_->done()) {
    const bool promises_too_much = head().content_length.value_or(0) > max_bytes;
    if (!promises_too_much) co_await advance(connection, deadline);
    if (promises_too_much || parser_->body.size() > max_bytes) {
      throw Error(Status{.code = 413}, fmt::format("the body is over the limit of {} bytes", max_bytes));
    }
    if (on_progress) on_progress(parser_->body.size());
  }
  co_return std::exchange(parser_->body, {});
}

bool is_header_value(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; });
}

void append_request_line(std::string& out, std::string_view method, std::string_view target) {
  if (!is_token(method)) throw Error("the method is not a valid HTTP method");
  if (std::ranges::any_of(target, [](unsigned char c) { return c <= ' ' || c >= 0x7f || c == '#'; })) {
    throw Error("the request's target holds a character that must be escaped");
  }
  out.append(method).append(" ").append(target).append(" HTTP/1.1\r\n");
}

void append_header(std::string& out, std::string_view name, std::string_view value) {
  if (!is_token(name)) throw Error("a header's name is empty or holds a character that names may not");
  if (!is_header_value(value)) throw Error(fmt::format("the header {} holds a control character", name));
  out.append(name).append(": ").append(value).append("\r\n");
}

void append_headers(std::string& out, const HttpHeaders& headers) {
  static constexpr std::array<std::string_view, 4> reserved{"Host", "Connection", "Content-Length",
                                                            "Transfer-Encoding"};
  for (const auto& [name, value] : headers) {
    const auto is_name = [&name](std::string_view other) { return equal_ignoring_case(name, other); };
    if (std::ranges::none_of(reserved, is_name)) append_header(out, name, value);
  }
}

std::string_view reason_phrase(int status) {
  const auto known = http::int_to_status(static_cast<unsigned>(status));
  if (known == http::status::unknown) return "Status";
  const auto phrase = http::obsolete_reason(known);
  return {phrase.data(), phrase.size()};
}

}  // namespace troupe
