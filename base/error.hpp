#pragma once

#include <cstdint>
#include <expected>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace troupe {

enum class ErrorKind : std::uint8_t {
  general,
  usage,         ///< A wrong flag or setting: the program exits with status 2.
  terminal,      ///< Retrying cannot help: the pass is not repeated until something changes.
  status,        ///< The server answered with an error; see Error::status().
  unserved,      ///< The cluster does not serve the kind. Never means that an object is absent.
  unreachable,   ///< The request failed before any of it was sent.
  interrupted,   ///< A timeout or a broken connection after the request may have been sent.
  stale,         ///< A cache is waiting for a live read. The pass runs again when that is in.
  not_leader,    ///< The gate refused a write because the Lease is no longer certain.
  out_of_reach,  ///< A confined controller asked for more than the reconciled object's author may have.
};

/// What a server said about a failed request.
struct Status {
  int code = 0;
  std::string reason;               ///< Empty if the reply was not a Status, or gave none.
  std::vector<std::string> causes;  ///< The `reason` of each of `details.causes`.
};

/// The one exception type that Troupe throws. Its text names the cause and never holds a credential.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : Error(ErrorKind::general, message) {}
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Error(Status status, const std::string& message)
      : std::runtime_error(message), kind_(ErrorKind::status), status_(std::move(status)) {}

  ErrorKind kind() const { return kind_; }
  const Status& status() const { return status_; }

  bool not_found() const { return status_.reason == "NotFound"; }
  bool already_exists() const { return status_.reason == "AlreadyExists"; }
  bool conflict() const { return status_.code == 409 && !already_exists(); }
  bool has_cause(std::string_view cause) const;
  /// The server was not heard from.
  bool no_answer() const { return kind_ == ErrorKind::unreachable || kind_ == ErrorKind::interrupted; }
  /// A write that failed this way may still have taken effect.
  bool outcome_unknown() const { return kind_ == ErrorKind::interrupted || status_.code >= 500; }

  /// The same error with "`step`: " before its text.
  Error during(std::string_view step) const;

 private:
  ErrorKind kind_;
  Status status_;
};

template <class T>
using Result = std::expected<T, Error>;

/// The exception being handled, whatever its type, as an Error.
Error current_error();

}  // namespace troupe
