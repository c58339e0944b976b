// The optimiser, embedded or remote, as the Server reconciler sees it during one pass of one experiment.
#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/optimize/options.hpp>
#include <troupe/actors/optimize/server/new_trial.hpp>

namespace troupe::optimize {

struct Registration {
  /// If not empty, it will never take this experiment.
  std::string refusal;
  std::string experiment_url;
  std::string next_trial_url;
  std::vector<Optimization> optimization;
};

struct Stopped {
  std::string why;
};
struct Unavailable {
  /// Unset if only a trial's end can change the answer.
  std::optional<Duration> retry_in;
};
using NextTrial = std::variant<Suggestion, Stopped, Unavailable>;

/// Each call may be repeated, since a pass can end anywhere.
class Suggester {
 public:
  virtual ~Suggester() = default;

  /// Throws Error, naming the cause, if this optimiser cannot run the experiment. It may be slow, and reads
  /// nothing else.
  virtual void check_experiment() const = 0;
  /// Whether the experiment's annotations lead to a record of this optimiser's.
  virtual bool knows_experiment() const = 0;
  virtual Task<Registration> register_experiment() = 0;
  virtual Task<> delete_experiment() = 0;

  /// The answer to next(), if it is known without asking. A suggestion is then one that never became a Trial.
  virtual std::optional<NextTrial> foregone_answer() const = 0;
  virtual Task<NextTrial> next(std::string ns) = 0;
  /// Its Trial exists now.
  virtual void delivered() = 0;

  /// Whether it waits for this trial's outcome, even if the finalizer has been taken off.
  virtual bool awaits(const Trial& trial) const = 0;
  virtual Task<> report(const Trial& trial) = 0;
  /// Also for a trial that could not be created.
  virtual Task<> abandon(const Trial& trial) = 0;
};

// What each is given must outlast it.
std::unique_ptr<Suggester> embedded_suggester(Context& ctx, const Experiment& experiment,
                                              const std::vector<Trial>& trials);
std::unique_ptr<Suggester> remote_suggester(Context& ctx, const Experiment& experiment,
                                            const RemoteOptions& options);

/// Keeps the garbage collector from the embedded optimiser's history. A later experiment of the name adopts
/// it.
Task<> orphan_history(Context& ctx, const Experiment& experiment);

}  // namespace troupe::optimize
