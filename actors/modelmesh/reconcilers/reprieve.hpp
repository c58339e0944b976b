#pragma once

#include <troupe/actors/core/api/context.hpp>

namespace troupe::modelmesh {

/// Objects that went with their CRD were deleted by nobody. They count as there until the CRD has been back
/// for long enough to restore them.
class Reprieve {
 public:
  /// Ask when objects of `kind` have gone. When to ask again; nothing once their absence can be believed.
  Task<std::optional<Duration>> left(Context& ctx, Kind kind) {
    if (!ctx.serves(kind) || co_await ctx.being_uninstalled(kind)) {
      uninstalled_ = true;
      co_return period;
    }
    if (std::exchange(uninstalled_, false)) until_ = ctx.instant() + period;
    if (ctx.instant() >= until_) co_return std::nullopt;
    co_return until_ - ctx.instant();
  }

 private:
  static constexpr Duration period = 10min;

  bool uninstalled_ = false;
  Instant until_;
};

}  // namespace troupe::modelmesh
