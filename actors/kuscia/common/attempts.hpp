// When errors end a job, a task or a reservation. Only those in its inputs count, and the one that decides
// is confirmed with the server, so neither an outage nor a cache that lags fails anything.
#pragma once

#include <troupe/actors/core/api/context.hpp>

namespace troupe::kuscia {

/// The same request would fail again, and not for want of our own rights.
bool is_input_error(const Error& error);

/// The reads of one pass, and the count of its object's errors. Make one in each pass.
class Attempt {
 public:
  /// The error number `limit` in a row decides.
  Attempt(Context& ctx, int limit);

  /// From the cache, but a miss is confirmed with the server.
  Task<std::optional<Object>> find(Kind kind, Name name) const;
  /// From the cache, unless this attempt decides.
  Task<std::optional<Object>> get(Kind kind, Name name) const;
  Task<std::vector<Object>> list(Kind kind, Filter filter) const;
  /// An error now would be the last.
  bool decides() const { return decides_; }

  /// Ends the run of errors.
  void succeeded() const;
  /// Throws `error` unless it is one in the inputs. Gives the wait before the next attempt, or nothing if
  /// this one has decided.
  std::optional<Duration> failed(const Error& error) const;

 private:
  Context& ctx_;
  bool decides_;
};

/// Jobs and tasks fail at their fifth error.
inline constexpr int attempts_of_work = 5;
/// Its text, cut to fit a status.
std::string_view cause_of(const Error& error);
/// The message of one that does. Users' scripts match it, wrong count and all.
std::string gave_up(const Kind& kind, const Error& last);

}  // namespace troupe::kuscia
