#pragma once

#include "tests/actors/kuscia/federation.hpp"
#include "tests/support/scenario/scenario.hpp"

namespace troupe::test {

/// A Federation in a scenario. Each step waits until the controllers are ready for it.
class Play : public Federation {
 public:
  explicit Play(Scenario& scenario, const std::vector<Json>& crds = our_crds());

  /// Runs the controllers of jobs. Set up the domains first: their cache may lag behind that of jobs.
  void start(const kuscia::Options& options = {}) const;
  /// Starts them, and submits the job.
  void run(const kuscia::KusciaJob& job, const kuscia::Options& options = {}) const;

  void await_job(const std::string& name, const std::string& phase) const;
  /// Until it has that phase and a completion time.
  void await_job_end(const std::string& name, const std::string& phase) const;
  void await_task_end(const std::string& name, const std::string& phase) const;
  /// Until the task's own group is Reserving and its pods have been nudged.
  void await_reserving(const std::string& task) const;

  void reserve(const std::string& task) const;
  /// Each goes on from the one before.
  void begin(const std::string& task) const;
  void finish(const std::string& task) const;
  /// Only bob's pod does.
  void fail(const std::string& task) const;

 private:
  Scenario& scenario;  // NOLINT(readability-identifier-naming): the macros that wait use this name.
};

/// What `troupe run kuscia` makes of these flags, with a root that does not exist.
std::pair<kuscia::Options, RunOptions> configured(Lines arguments, bool alone = true);
Names phases_of(const std::vector<kuscia::TaskResource>& resources);
/// "DOMAIN PHASE" for each entry of partyTaskStatus.
Names parties_of(const kuscia::KusciaTask& task);
std::string inflated(std::string_view stream);
/// Its keys without "kuscia.secretflow/".
StringMap short_keys(const StringMap& entries);
Metadata metadata_of(const Object& object);

}  // namespace troupe::test
