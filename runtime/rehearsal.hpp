#pragma once

#include <set>

#include <troupe/runtime/admin/observed.hpp>
#include <troupe/runtime/signals.hpp>

namespace troupe {

/// What a dry run would have changed.
class Rehearsal {
 public:
  explicit Rehearsal(std::function<void(std::string_view)> print) : print_(std::move(print)) {}

  /// Prints the write as a diff, unless it has already. Safe on any thread.
  void add(const RehearsedWrite& write);
  /// Waits until every object has had its pass, prints a summary, and gives the exit status: 3 if anything
  /// would change, else 1 if anything could not be looked at, else 0.
  Task<int> finish(std::shared_ptr<Observed> observed);
  /// Blocks for finish(). Gives nothing if a signal comes first, or every family ends.
  std::optional<int> run_to_the_end(Executor& executor, std::shared_ptr<Observed> observed,
                                    StopSignals& signals);

 private:
  std::size_t changes() const;

  std::function<void(std::string_view)> print_;
  mutable std::mutex mutex_;
  std::set<std::size_t> printed_;
  std::set<std::size_t> changed_;
};

}  // namespace troupe
