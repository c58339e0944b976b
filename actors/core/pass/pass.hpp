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
  std::map<std::size_t, Futile> futile_writes;                  ///< By a hash of their target.
  std::map<std::string, std::shared_ptr<Brake::Claim>> claims;  ///< By the copy's UID.
  std::set<std::string> warned_of;                              ///< Other hubs, and others' objects, by UID.
  std::vector<LoadedObjects::Held> loaded;
  std::string last_generated_name;
  std::size_t last_dry_run = 0;  ///< A hash of what the last pass would have written.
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

/// What an Event is about. The object may be gone.
struct Subject {
  Kind kind;
  Key key;
  std::string uid;
  bool on_hub = false;

  bool operator==(const Subject&) const = default;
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
  std::uint64_t id() const { return id_; }
  const Cause& cause() const { return turn_.cause; }
  /// Null unless it is a channel's receiver.
  const std::shared_ptr<const Board::Assignment>& assignment() const { return assignment_; }
  /// Null unless it is a receiver, or identify_hub_for() has found that it makes a copy.
  const HubIdentity* hub_identity() const { return hub_identity_.get(); }
  /// Before a write to a shard. Any controller there makes copies of the kinds that it also reads on the hub.
  Task<> identify_hub_for(Kind kind, std::string ns);

  /// Something was left undone, so the reconciler runs again after `wait` at the latest. A receiver has then
  /// failed with `why`, or else has not yet finished.
  void put_off(Duration wait, std::optional<Error> why = {});
  /// The same, for something that nobody need wait for.
  void come_back_after(Duration wait);
  /// Kept until a pass no longer asks for it.
  std::shared_ptr<Brake::Claim> claim(const Object& copy, std::string original);
  bool has_claim(const Object& copy) const;
  /// Kept until a later pass ends without loading it.
  void hold(LoadedObjects::Held whole) { loaded_.push_back(std::move(whole)); }
  void note_paced(std::size_t target) { paced_.push_back(target); }
  bool was_paced(std::size_t target) const;

  /// The object that this pass is for; if there is none, the given one.
  Subject subject(const Kind& kind, const Key& key) const;
  void record_event(const Subject& subject, EventType type, std::string reason, std::string note,
                    std::string action = "Reconcile") const;
  /// Each subject gets one Event, when the pass ends.
  void note_delete(const Subject& subject, std::string description);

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
  Task<Outcome> receive(Context& ctx);
  Task<Outcome> finalize(Context& ctx);
  std::pair<Timeline::Era, Timeline::Era> eras() const;
  void load_object();
  void drop_unasked_claims();
  void conclude(Outcome outcome);
  void fail(const Error& error, PassResult result);
  void report_to_hub();
  void record_deletes();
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
  std::shared_ptr<const HubIdentity> hub_identity_;
  StringMap report_;
  std::optional<Duration> come_back_;
  bool is_put_off_ = false;
  std::optional<Error> put_off_by_;
  std::set<std::string, std::less<>> claimed_;
  std::vector<LoadedObjects::Held> loaded_;
  std::vector<std::size_t> paced_;
  std::vector<std::pair<Subject, std::vector<std::string>>> deletes_;
  std::map<std::string, Object> successors_;  ///< By UID and version.
  std::string reads_;
  std::vector<std::string> writes_;
  std::size_t dry_run_hash_ = 0;
  std::optional<Error> error_;
  bool ended_ = false;
  bool skipped_ = false;
};

}  // namespace troupe::detail
