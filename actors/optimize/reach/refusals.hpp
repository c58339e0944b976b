// All that is out of reach for the reconciled object. It is gathered, so that its author and a dry run learn
// of everything at once.
#pragma once

#include <span>

#include <troupe/actors/optimize/reach/targets.hpp>

namespace troupe::optimize {

class Refusals {
 public:
  explicit Refusals(Context& ctx) : ctx_(ctx) {}

  // Each of these says whether it is allowed.

  Task<bool> judge(Target target);
  /// A trial acts both for its own namespace and for its experiment's. `partner` is the one of those that is
  /// not the reconciled object's.
  Task<bool> judge(std::span<const Target> targets, std::string partner);
  /// Live, this calls nothing, and so finds only a forbidden IP address. A dry run also finds a name for one.
  Task<bool> judge_url(std::string url);

  /// For a reason that the core does not know.
  void add(std::string text);
  /// Records an Event for those, as the core has for its own.
  void announce(const Object& regarding) const;
  /// Empty if there are none.
  std::string text() const;

 private:
  bool note(const Error& error);

  Context& ctx_;
  std::vector<std::string> all_;
  std::vector<std::string> unannounced_;
};

}  // namespace troupe::optimize
