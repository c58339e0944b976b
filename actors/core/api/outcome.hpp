#pragma once

#include <algorithm>
#include <cstdint>

#include <troupe/base/time.hpp>

namespace troupe {

/// What a pass asks for when it ends. A pass that throws is retried with back-off instead.
/// Whatever it asks for, it runs sooner if its object changes, or anything that it read.
struct Outcome {
  enum class Type : std::uint8_t { done, again, after, forget };
  Type type = Type::done;
  Duration delay{};
};

inline Outcome done() { return {}; }
/// Run again: at once if this pass wrote something, otherwise after the back-off.
inline Outcome again() { return {.type = Outcome::Type::again}; }
inline Outcome after(Duration delay) {
  return {.type = Outcome::Type::after, .delay = std::max<Duration>(delay, 1ms)};
}
/// Done, and nothing that this pass read matters any more. For a key whose object is gone for good.
inline Outcome forget() { return {.type = Outcome::Type::forget}; }

}  // namespace troupe
