#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/format.hpp>
#include <troupe/actors/optimize/template/literals.hpp>

namespace troupe::optimize::tmpl {
namespace {

struct Directive {
  std::string_view flags;
  std::size_t width = 0;
  std::optional<std::size_t> precision;
  char verb = 'v';

  bool has(char flag) const { return flags.contains(flag); }
  bool is(std::string_view verbs) const { return verbs.contains(verb); }
  bool pads_with_zeros() const { return has('0') && !has('-'); }
};

std::string format_value(const Directive& directive, const Value& value, Budget& budget);

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

std::string padded(const Directive& directive, const std::string& text, bool zeros) {
  const auto length = static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
  const std::string padding(directive.width - std::min(directive.width, length), zeros ? '0' : ' ');
  return directive.has('-') ? text + padding : padding + text;
}

std::string padded(const Directive& directive, const std::string& text) {
  return padded(directive, text, directive.pads_with_zeros());
}

std::string sign_of(const Directive& directive, bool negative) {
  if (negative) return "-";
  if (directive.has('+') && directive.verb != 'v') return "+";
  return directive.has(' ') ? " " : "";
}

std::string with_zeros(const std::string& digits, std::size_t length) {
  return std::string(length - std::min(length, digits.size()), '0') + digits;
}

std::optional<std::string> format_integer(const Directive& directive, std::int64_t number) {
  if (directive.verb == 'c') {
    return padded(directive,
                  to_utf8(number < 0 || number > INT32_MAX ? 0xFFFD : static_cast<char32_t>(number)));
  }
  if (directive.is("qUO")) throw Error(fmt::format("%{} of an integer is not supported", directive.verb));
  if (!directive.is("vdbxXo")) return std::nullopt;
  if (directive.precision == 0 && number == 0) return padded(directive, "", false);
  const auto magnitude =
      number < 0 ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
  const auto sign = sign_of(directive, number < 0);
  const auto room =
      directive.pads_with_zeros() ? directive.width - std::min(directive.width, sign.size()) : 0;
  const auto pattern = fmt::format("{{:{}}}", directive.verb == 'v' ? 'd' : directive.verb);
  const auto digits =
      with_zeros(fmt::format(fmt::runtime(pattern), magnitude), directive.precision.value_or(room));
  return padded(directive, sign + digits, false);
}

/// The fewest digits that read back as the same number, with an exponent from a million up and below 0.0001.
std::string shortest(double magnitude) {
  std::array<char, 32> buffer{};
  const bool plain = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e6);
  const auto style = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), magnitude, style).ptr};
}

std::optional<std::string> format_real(const Directive& directive, double number) {
  if (directive.is("bxX")) throw Error(fmt::format("%{} of a float is not supported", directive.verb));
  if (!directive.is("vfFeEgG")) return std::nullopt;
  const auto sign = sign_of(directive, std::signbit(number) && !std::isnan(number));
  if (std::isnan(number)) return padded(directive, sign + "NaN", false);
  if (std::isinf(number)) return padded(directive, (sign.empty() ? "+" : sign) + "Inf", false);
  const auto magnitude = std::abs(number);
  const auto precision = directive.precision.value_or(6);
  auto digits = directive.is("fF")    ? fmt::format("{:.{}f}", magnitude, precision)
                : directive.is("eE")  ? fmt::format("{:.{}e}", magnitude, precision)
                : directive.precision ? fmt::format("{:.{}g}", magnitude, std::max<std::size_t>(precision, 1))
                                      : shortest(magnitude);
  if (directive.is("EG")) std::ranges::replace(digits, 'e', 'E');
  if (directive.pads_with_zeros() && directive.width > 0)
    digits = with_zeros(digits, directive.width - sign.size());
  return padded(directive, sign + digits, false);
}

std::optional<std::string> format_text(const Directive& directive, std::string_view text) {
  if (directive.is("xX")) {
    std::string digits;
    for (const unsigned char byte : text.substr(0, directive.precision.value_or(text.size()))) {
      if (directive.has(' ') && !digits.empty()) digits += ' ';
      digits += directive.verb == 'x' ? fmt::format("{:02x}", byte) : fmt::format("{:02X}", byte);
    }
    return padded(directive, digits);
  }
  if (!directive.is("vsq")) return std::nullopt;
  if (directive.precision) {
    std::size_t seen = 0;
    const auto is_extra = [&](char byte) { return starts_character(byte) && seen++ == *directive.precision; };
    text = {text.begin(), std::ranges::find_if(text, is_extra)};
  }
  return padded(directive, directive.verb == 'q' ? quote(text) : std::string(text));
}

std::string format_tree(const Directive& directive, const Tree& tree, Budget& budget) {
  std::string inside;
  std::string_view separator;
  for (const auto& [key, value] : entries(tree, budget)) {
    inside += std::exchange(separator, " ");
    if (tree.is_map()) inside += format_value(directive, key, budget) + ':';
    inside += std::holds_alternative<Nil>(value) ? "<nil>" : format_value(directive, value, budget);
    check_output_size(inside.size());
  }
  return (tree.is_map() ? "map[" : "[") + inside + ']';
}

std::string go_time(Time time) {
  const auto text = format_time(time);
  return fmt::format("{} {} +0000 UTC", text.substr(0, 10), text.substr(11, 8));
}

std::optional<std::string> format_if_suited(const Directive& directive, const Value& value, Budget& budget) {
  if (directive.verb == 'T') return padded(directive, std::string(type_name(value)));
  if (const auto* integer = std::get_if<Integer>(&value)) return format_integer(directive, integer->value);
  if (const auto* real = std::get_if<double>(&value)) return format_real(directive, *real);
  if (const auto* text = std::get_if<std::string>(&value)) return format_text(directive, *text);
  if (const auto* time = std::get_if<Time>(&value)) return format_text(directive, go_time(*time));
  if (const auto* quantity = std::get_if<Quantity>(&value)) return format_text(directive, quantity->str());
  if (const auto* flag = std::get_if<bool>(&value)) {
    return directive.is("vt") ? std::optional(padded(directive, *flag ? "true" : "false")) : std::nullopt;
  }
  if (std::holds_alternative<Nil>(value)) {
    return directive.verb == 'v' ? padded(directive, "<nil>") : fmt::format("%!{}(<nil>)", directive.verb);
  }
  const auto* tree = std::get_if<Tree>(&value);
  if (tree == nullptr || !(tree->is_list() || tree->is_map()))
    throw Error("can't print a struct; name a field");
  return format_tree(directive, *tree, budget);
}

std::string format_value(const Directive& directive, const Value& value, Budget& budget) {
  auto text = format_if_suited(directive, value, budget);
  if (!text) {
    auto plain = directive;
    plain.verb = 'v';
    text = fmt::format("%!{}({}={})", directive.verb, type_name(value), format_value(plain, value, budget));
  }
  budget.spend_bytes(text->size());
  check_output_size(text->size());
  return std::move(*text);
}

std::size_t take_count(std::string_view& format) {
  constexpr std::size_t most = 1000;
  std::size_t count = 0;
  for (; !format.empty() && format.front() >= '0' && format.front() <= '9'; format.remove_prefix(1)) {
    count = count * 10 + (format.front() - '0');
    if (count > most) throw Error(fmt::format("a width or precision over {}", most));
  }
  return count;
}

/// `format` starts after the percent sign. Nothing if it ends before the verb.
std::optional<Directive> take_directive(std::string_view& format) {
  Directive directive{.flags = format.substr(0, format.find_first_not_of("+-0 "))};
  if (directive.flags.size() > 8) throw Error("too many flags in a format");
  format.remove_prefix(directive.flags.size());
  directive.width = take_count(format);
  if (format.size() > 1 && format.front() == '.') {
    format.remove_prefix(1);
    directive.precision = take_count(format);
  }
  if (format.empty()) return std::nullopt;
  directive.verb = format.front();
  format.remove_prefix(1);
  if (directive.is("#*[")) throw Error(fmt::format("'{}' in a format is not supported", directive.verb));
  return directive;
}

std::string describe_extra(std::span<const Value> arguments, Budget& budget) {
  std::string out;
  for (const auto& argument : arguments) {
    out += out.empty() ? "%!(EXTRA " : ", ";
    out += type_name(argument);
    if (!std::holds_alternative<Nil>(argument)) out += '=' + print(argument, budget);
    check_output_size(out.size());
  }
  return out.empty() ? out : out + ')';
}

}  // namespace

std::string print(const Value& value, Budget& budget) { return format_value({}, value, budget); }

std::string print_formatted(std::string_view format, std::span<const Value> arguments, Budget& budget) {
  std::string out;
  for (auto percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    budget.spend();
    out += format.substr(0, percent);
    format.remove_prefix(percent + 1);
    const auto directive = take_directive(format);
    if (!directive) {
      out += "%!(NOVERB)";
    } else if (directive->verb == '%') {
      out += '%';
    } else if (arguments.empty()) {
      out += fmt::format("%!{}(MISSING)", directive->verb);
    } else {
      out += format_value(*directive, arguments.front(), budget);
      arguments = arguments.subspan(1);
    }
    check_output_size(out.size());
  }
  return out.append(format) + describe_extra(arguments, budget);
}

}  // namespace troupe::optimize::tmpl
