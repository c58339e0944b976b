#pragma once

#include <troupe/actors/core/api/context.hpp>

namespace troupe::kuscia {

/// Logs it and records a Warning Event, unless this reconciler's last one of that reason said the same.
inline void warn_once(Context& ctx, const Object& regarding, const std::string& reason,
                      const std::string& note) {
  struct LastWarnings {
    StringMap note_of_reason;
  };
  if (std::exchange(ctx.state<LastWarnings>().note_of_reason[reason], note) == note) return;
  ctx.log(log::Level::warn, note, {{"reason", reason}});
  ctx.event(regarding, EventType::warning, reason, note);
}

}  // namespace troupe::kuscia
