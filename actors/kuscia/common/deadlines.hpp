#pragma once

#include <optional>

#include <troupe/actors/core/api/outcome.hpp>

namespace troupe::kuscia {

/// Answers a decision's questions about time, and remembers when the first answer will change. A pass that
/// ends with outcome() therefore cannot forget a timer.
class Deadlines {
 public:
  explicit Deadlines(Time now) : now_(now) {}

  Time now() const { return now_; }

  /// Whether `since` is at least `age` ago. An absent time is the distant past.
  bool passed(std::optional<Time> since, std::chrono::seconds age = {}) {
    if (!since || now_ - *since >= age) return true;
    // Users choose both, so their sum may not fit.
    const auto left = std::min(std::min(age, ages) - (now_ - *since), longest_timer);
    wait_ = std::min(wait_.value_or(left), left);
    return false;
  }

  /// Also keeps the timer that a part of the pass has asked for.
  void heed(const Outcome& part) {
    if (part.type != Outcome::Type::after) return;
    const auto left = std::chrono::ceil<std::chrono::seconds>(part.delay);
    wait_ = std::min(wait_.value_or(left), left);
  }

  Outcome outcome() const { return wait_ ? after(*wait_) : done(); }

 private:
  static constexpr std::chrono::seconds ages = std::chrono::years(100'000);
  static constexpr std::chrono::seconds longest_timer = std::chrono::years(1);

  Time now_;
  std::optional<std::chrono::seconds> wait_;
};

}  // namespace troupe::kuscia
