// A Trial stores its measurements as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <troupe/k8s/objects/quantity.hpp>

namespace troupe::optimize {

/// The whole text but white space around it, if that is a finite number.
std::optional<double> parse_measurement(std::string_view text);
/// The shortest decimal that reads back as the same finite number, without an exponent.
std::string format_measurement(double value);
double as_double(const Quantity& quantity);

}  // namespace troupe::optimize
