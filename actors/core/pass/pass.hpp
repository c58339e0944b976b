#pragma once

#include <troupe/actors/core/pass/workplace.hpp>

namespace troupe::detail {

/// What one reconciler remembers of one object between passes. Most have none.
struct Memory {
  /// A write whose result the server defaulted or pruned, so that it can never look done.
  struct Futile {
    std::size_t intent = 0;
    std::string version;
  };

  std::map<std::type_index, std::shared_ptr<void>> state;
  std::map<std::size_t, Futile> futile_writes;  ///< By a hash of their target.
  std::size_t last_dry_run = 0;                 ///< A hash of what the last pass would have written.
};

/// One reconciler's turn at an object: what the supervisor hands over, and what it gets back.
struct Turn {
  std::size_t controller = 0;
  SlotId slot = 0;
  Cause cause;
  int failures = 0;
  std::size_t uid_hash = 0;
  std::shared_ptr<Memory> memory;
  std::size_t queued = 0;

  PassResult result = PassResult::done;
  std::string error;
  Duration delay{};
  bool made_progress = false;  ///< It changed something.
  bool lost_a_race = false;
  bool object_exists = false;
};

/// One run of one reconciler.
class Pass {
 public:
  Pass(std::shared_ptr<const Workplace> workplace, Key key, Turn turn);

  /// Never throws: a failure is the pass's result.
  Task<> run();
  /// Records the pass, which timed out if run() did not end.
  Turn finish();
  /// Records a pass whose term has ended under it.
  void abandon();

  const Workplace& workplace() const { return *workplace_; }
  const BoundController& controller() const { return controller_; }
  FamilyState& family() const { return *workplace_->family; }
  Host& host() const { return family().host(); }
  const Key& key() const { return key_; }
  /// Empty if it is absent, or the controller has no kind.
  const Object& object() const { return object_; }
  ReadSet& reader() { return reader_; }
  Memory& memory();
  const Memory* memory_if_any() const { return turn_.memory.get(); }
  StringMap& report() { return report_; }

  /// Throws unless the pass may still change the world: the Lease is held, and no cluster has gone back.
  void check_gate();

  void log(log::Level level, std::string_view message, log::Fields fields = {}) const;
  void record_read(const Kind& kind, std::string_view ns, std::string_view what);
  /// `content` tells one dry run from another.
  void record_write(std::string description, std::string_view content);
  Task<> add_finalizer(Context& ctx);
  void note_progress() { turn_.made_progress = true; }
  /// `reply` is what this pass's own guarded write made of `base`.
  void supersede(const Object& base, const Object& reply);
  Object latest(const Object& read) const;

 private:
  Task<Outcome> reconcile(Context& ctx);
  Task<Outcome> finalize(Context& ctx);
  std::pair<Timeline::Era, Timeline::Era> eras() const;
  void load_object();
  void conclude(const Outcome& outcome);
  void fail(const Error& error, PassResult result);
  void report_to_hub();
  PassRecord take_record();

  std::shared_ptr<const Workplace> workplace_;
  const BoundController& controller_;
  Key key_;
  Turn turn_;
  ReadSet reader_;
  std::uint64_t id_;
  Instant started_;
  Handle running_;
  std::pair<Timeline::Era, Timeline::Era> first_eras_ = eras();

  Object object_;
  std::shared_ptr<const Board::Assignment> assignment_;
  StringMap report_;
  std::map<std::string, Object> successors_;  ///< By UID and version.
  std::string reads_;
  std::vector<std::string> writes_;
  std::size_t dry_run_hash_ = 0;
  std::optional<Error> error_;
  bool ended_ = false;
  bool skipped_ = false;
};

}  // namespace troupe::detail
