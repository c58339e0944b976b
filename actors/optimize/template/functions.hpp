#pragma once

#include <span>

#include <troupe/actors/optimize/template/value.hpp>

namespace troupe::optimize::tmpl {

struct Call {
  std::span<const Value> arguments;
  Budget& budget;

  const Value& operator[](std::size_t position) const { return arguments[position]; }

  /// Throws Error unless that argument is a T, which `wanted` names.
  template <class T>
  const T& get(std::size_t position, std::string_view wanted) const {
    const auto* value = std::get_if<T>(&arguments[position]);
    if (value == nullptr) refuse(position, wanted);
    return *value;
  }
  const std::string& text(std::size_t position) const { return get<std::string>(position, "a string"); }
  /// Also takes a whole float, as Go does a constant such as `1e2`.
  std::int32_t small_integer(std::size_t position) const;
  [[noreturn]] void refuse(std::size_t position, std::string_view wanted) const;
};

struct Function {
  static constexpr std::size_t any = SIZE_MAX;

  std::string_view name;
  std::size_t least_arguments;
  std::size_t most_arguments;
  Value (*call)(const Call&);
  /// For `and` and `or`: the arguments after the first with this truth are not evaluated.
  std::optional<bool> stops_at;
};

/// Those of text/template, and sprig's for text and choices.
std::span<const Function> language_functions();
/// Sprig's arithmetic.
std::span<const Function> number_functions();
/// Those that Optimize adds.
std::span<const Function> experiment_functions();

/// Null if there is none.
const Function* find_function(std::string_view name);

}  // namespace troupe::optimize::tmpl
