// HTTP/1.1 on the wire: Beast parses it, and writing it is checked here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/base/task.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

class Connection;

struct MessageHead {
  std::string method;  ///< Of a request.
  std::string target;
  int status = 0;  ///< Of a response.
  bool http_1_1 = true;
  HttpHeaders headers;
  std::optional<std::uint64_t> content_length;
};

/// Reads one message, and leaves what follows it in the connection. Malformed input is thrown as an Error
/// whose status code is the one that a server answers it with.
class MessageReader {
 public:
  enum class Expect : std::uint8_t { request, response, response_without_body };

  MessageReader(Expect expect, std::size_t max_header_bytes);
  ~MessageReader();

  /// Skips interim (1xx) responses.
  Task<> read_head(Connection& connection, Instant deadline);
  /// The next part of the body; empty at its end.
  Task<std::string> read_some(Connection& connection, Instant deadline);
  /// `on_progress` is told how much of the body is held.
  Task<std::string> read_all(Connection& connection, std::size_t max_bytes, Instant deadline,
                             std::function<void(std::size_t)> on_progress = {});

  MessageHead& head();
  /// Whether any byte of the message has come.
  bool begun() const { return begun_; }
  /// Whether the message is over and allows another on its connection.
  bool connection_reusable() const;

  class Parser;

 private:
  /// Parses some input, reading first if there is too little.
  Task<> advance(Connection& connection, Instant deadline);

  Expect expect_;
  std::size_t max_header_bytes_;
  std::unique_ptr<Parser> parser_;
  std::size_t head_bytes_ = 0;
  bool begun_ = false;
};

/// These throw Error, which quotes no value, for text that could end the line or the field that it is put in.
void append_request_line(std::string& out, std::string_view method, std::string_view target);
void append_header(std::string& out, std::string_view name, std::string_view value);
/// Leaves out Host and the headers that frame a message: those are the writer's to set.
void append_headers(std::string& out, const HttpHeaders& headers);

bool is_header_value(std::string_view text);
std::string_view reason_phrase(int status);

}  // namespace troupe
