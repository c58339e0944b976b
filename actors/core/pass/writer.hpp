#pragma once

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {

/// Such as "update Widget default/w status".
std::string describe(const Write& write);
std::size_t target_of(const Write& write);

/// What the trace of a delete says.
struct Motive {
  std::string reason;
  /// The object that caused it, if not the reconciled one.
  std::optional<Subject> subject;
};

/// Takes a pass's writes through the gate to one cluster, and their results into every cache of it.
class PassWriter {
 public:
  PassWriter(Pass& pass, const Site& site) : pass_(pass), site_(site) {}

  /// `base` is the object as last read; empty for a create. The result is empty once the object is gone.
  /// A write that keeps being undone is put off: the result is then `base`, or a stale error if that is
  /// empty.
  Task<Object> send(Write write, Object base, Motive motive = {}) const;
  /// A change to the target wakes the reconciler, whether or not the write is sent.
  void subscribe(const Kind& kind, const Key& key) const;

  /// The same intent was last sent to this very version, and the server made something else of it.
  bool is_futile(const Write& write, std::string_view intent, const Object& current) const;
  void note_futile(const Write& write, std::string_view intent, const Object& reply) const;

 private:
  Task<Object> send_now(Write write, Object base, Motive motive) const;
  void trace_delete(const Kind& kind, const Key& key, const Motive& motive, bool is_certain) const;

  Pass& pass_;
  const Site& site_;
};

}  // namespace troupe::detail
