#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace troupe {

/// An amount such as "500m" or "1.5Gi": exact to a billionth, and below 10^27. Compares by value.
class Quantity {
 public:
  Quantity() = default;
  explicit Quantity(std::int64_t units) : nanos_(Nanos{units} * 1'000'000'000) {}
  /// Rounds away from zero. Throws Error.
  static Quantity parse(std::string_view text);

  /// The API server's canonical form, in the notation that it was parsed from: "1536Mi" for "1.5Gi".
  std::string str() const;
  /// Both round away from zero, and throw Error if the result does not fit.
  std::int64_t value() const { return in_units_of(1'000'000'000); }
  std::int64_t milli_value() const { return in_units_of(1'000'000); }

  /// The result has the notation of the left side, unless that is zero. Throws Error if it is too large.
  Quantity& operator+=(const Quantity& other);
  Quantity& operator-=(const Quantity& other) { return *this += -other; }
  Quantity operator-() const { return {-nanos_, notation_}; }
  friend Quantity operator+(Quantity left, const Quantity& right) { return left += right; }
  friend Quantity operator-(Quantity left, const Quantity& right) { return left -= right; }

  bool operator==(const Quantity& other) const { return nanos_ == other.nanos_; }
  std::strong_ordering operator<=>(const Quantity& other) const { return nanos_ <=> other.nanos_; }

 private:
  using Nanos = __int128_t;
  enum class Notation : std::uint8_t { decimal, binary, exponent };

  Quantity(Nanos nanos, Notation notation) : nanos_(nanos), notation_(notation) {}
  std::int64_t in_units_of(std::int64_t nanos) const;

  Nanos nanos_ = 0;
  Notation notation_ = Notation::decimal;
};

}  // namespace troupe
