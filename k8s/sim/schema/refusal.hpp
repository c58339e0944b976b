#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/base/error.hpp>

namespace troupe::sim {

/// One of `details.causes` in a Status.
struct Cause {
  std::string reason;
  std::string field;
  std::string message;
};

/// What a Status is about. `kind` is the plural, except in an Invalid one.
struct Subject {
  std::string group;
  std::string kind;
  std::string name;

  /// `deployments.apps "web"`.
  std::string str() const;
};

/// Ends a request with a failure Status.
class Refusal : public Error {
 public:
  Refusal(int code, std::string reason, const std::string& message, Subject subject = {},
          std::vector<Cause> causes = {});

  std::string body() const;

 private:
  Subject subject_;
  std::vector<Cause> causes_;
};

Refusal bad_request(const std::string& message);
/// For what a real server does and this one does not. It is a 400 so that no client retries it.
Refusal not_modelled(std::string_view what);
Refusal not_found(const Subject& subject);
Refusal conflict(const Subject& subject, std::string_view why);
Refusal forbidden(const Subject& subject, std::string_view why, std::vector<Cause> causes = {});
Refusal method_not_allowed();
Refusal unsupported_media_type(std::string_view accepted);
/// What a real server answers when it has no better word: a 500 with no reason.
Refusal unclassified(const std::string& message);

/// Collects what is wrong with an object, for one 422.
class Problems {
 public:
  void add(std::string reason, std::string field, std::string message);
  void required(std::string field, std::string_view detail = {});
  void invalid(std::string field, std::string_view detail);
  void forbidden(std::string field, std::string_view detail);
  void duplicate(std::string field);
  void unsupported(std::string field, std::string_view supported);
  void too_long(std::string field, std::size_t limit);

  bool empty() const { return causes_.empty(); }
  void throw_if_any(const Subject& subject) const;

 private:
  std::vector<Cause> causes_;
};

}  // namespace troupe::sim
