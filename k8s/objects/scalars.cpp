#include <cmath>
#include <iterator>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/scalars.hpp>

namespace troupe::detail {
namespace {

[[noreturn]] void expected(std::string_view what) { throw Error(fmt::format("expected {}", what)); }

/// A parser's own error may quote the text, so it is replaced.
template <class Parse>
auto parse_string(JsonView json, Parse parse, std::string_view what) {
  if (!json.is_string()) expected(what);
  try {
    return parse(json.string());
  } catch (const Error&) {
    expected(what);
  }
}

void read(JsonView json, bool& value) {
  const auto flag = json.boolean();
  if (!flag) expected("true or false");
  value = *flag;
}

void read(JsonView json, double& value) {
  const auto number = json.number();
  if (!number) expected("a number");
  value = *number;
}

void read(JsonView json, std::string& value) {
  if (!json.is_string()) expected("a string");
  value = json.string();
}

void read(JsonView json, MicroTime& value) { value = parse_string(json, parse_time, "an RFC 3339 time"); }

void read(JsonView json, Time& value) {
  value = std::chrono::floor<std::chrono::seconds>(parse_string(json, parse_time, "an RFC 3339 time"));
}

void read(JsonView json, Duration& value) {
  value = parse_string(json, parse_duration, "a duration such as 1h30m");
}

void read(JsonView json, Quantity& value) {
  const std::string quoted = json.number() ? fmt::format("\"{}\"", json.text()) : std::string(json.text());
  value = parse_string(JsonView(quoted), Quantity::parse, "a quantity such as 500m or 2Gi");
}

void read(JsonView json, IntOrString& value) {
  if (json.is_string()) {
    value = json.string();
    return;
  }
  const auto integer = json.integer();
  if (!integer || !std::in_range<std::int32_t>(*integer)) expected("a 32-bit integer or a string");
  value = static_cast<std::int32_t>(*integer);
}

void read(JsonView json, Bytes& bytes) { bytes.value = parse_string(json, base64_decode, "base64"); }
void read(JsonView json, Json& value) { value = parse_json(json.text()); }

void write(std::string& out, bool value) { out += value ? "true" : "false"; }

void write(std::string& out, double value) {
  if (!std::isfinite(value)) throw Error("cannot encode infinity or NaN as JSON");
  fmt::format_to(std::back_inserter(out), "{}", value);
}

void write(std::string& out, const std::string& value) { append_json_string(out, value); }
void write(std::string& out, Time value) { append_json_string(out, format_time(value)); }
void write(std::string& out, MicroTime value) { append_json_string(out, format_micro_time(value)); }
void write(std::string& out, Duration value) { append_json_string(out, format_duration(value)); }
void write(std::string& out, const Quantity& value) { append_json_string(out, value.str()); }
void write(std::string& out, const Bytes& bytes) { append_json_string(out, base64_encode(bytes.value)); }
void write(std::string& out, const Json& value) { out += to_text(value); }

void write(std::string& out, const IntOrString& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    append_json_string(out, *text);
  } else {
    out += std::to_string(std::get<std::int32_t>(value));
  }
}

}  // namespace

template <Builtin T>
void read_scalar(JsonView json, T& value) {
  read(json, value);
}

template <Builtin T>
void write_scalar(std::string& out, const T& value) {
  write(out, value);
}

template void read_scalar(JsonView, bool&);
template void write_scalar(std::string&, const bool&);
template void read_scalar(JsonView, double&);
template void write_scalar(std::string&, const double&);
template void read_scalar(JsonView, std::string&);
template void write_scalar(std::string&, const std::string&);
template void read_scalar(JsonView, Time&);
template void write_scalar(std::string&, const Time&);
template void read_scalar(JsonView, MicroTime&);
template void write_scalar(std::string&, const MicroTime&);
template void read_scalar(JsonView, Duration&);
template void write_scalar(std::string&, const Duration&);
template void read_scalar(JsonView, Quantity&);
template void write_scalar(std::string&, const Quantity&);
template void read_scalar(JsonView, IntOrString&);
template void write_scalar(std::string&, const IntOrString&);
template void read_scalar(JsonView, Bytes&);
template void write_scalar(std::string&, const Bytes&);
template void read_scalar(JsonView, Json&);
template void write_scalar(std::string&, const Json&);

}  // namespace troupe::detail
