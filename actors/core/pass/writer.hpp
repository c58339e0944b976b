#pragma once

#include <troupe/actors/core/pass/pass.hpp>

namespace troupe::detail {

/// Takes a pass's writes through the gate to one cluster, and their results into every cache of it.
class PassWriter {
 public:
  PassWriter(Pass& pass, const Site& site) : pass_(pass), site_(site) {}

  /// `base` is the object as last read; empty for a create. The result is empty once the object is gone.
  Task<Object> send(Write write, Object base) const;
  /// A change to the target wakes the reconciler, whether or not the write is sent.
  void subscribe(const Kind& kind, const Key& key) const;

  /// The same intent was last sent to this very version, and the server made something else of it.
  bool is_futile(const Write& write, std::string_view intent, const Object& current) const;
  void note_futile(const Write& write, std::string_view intent, const Object& reply) const;

 private:
  Pass& pass_;
  const Site& site_;
};

}  // namespace troupe::detail
