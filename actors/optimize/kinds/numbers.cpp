#include <array>
#include <charconv>
#include <cmath>

#include <troupe/actors/optimize/kinds/numbers.hpp>
#include <troupe/base/parse_number.hpp>
#include <troupe/base/text.hpp>

namespace troupe::optimize {

std::optional<double> parse_measurement(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto value = parse_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string format_measurement(double value) {
  std::array<char, 400> buffer{};
  const auto print = [&](std::chars_format format) {
    return std::string(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  };
  if (std::abs(value) < 0x1p53) return print(std::chars_format::fixed);
  // From here on the fixed form has every digit of the binary value, where Go pads the shortest with zeros.
  auto digits = print(std::chars_format::scientific);
  const auto exponent = std::stoul(digits.substr(digits.find('e') + 1));
  digits.resize(digits.find('e'));
  std::erase(digits, '.');
  digits.resize(exponent + (value < 0 ? 2 : 1), '0');
  return digits;
}

double as_double(const Quantity& quantity) {
  const auto text = quantity.str();
  double number = 0;
  const std::string suffix(std::from_chars(text.data(), text.data() + text.size(), number).ptr);
  if (suffix == "m") return number / 1e3;
  if (suffix == "u") return number / 1e6;
  if (suffix == "n") return number / 1e9;
  return number * static_cast<double>(Quantity::parse("1" + suffix).value());
}

}  // namespace troupe::optimize
