#pragma once

#include <memory>

#include <troupe/actors/optimize/template/functions.hpp>

namespace troupe::optimize::tmpl {

struct Pipeline;
struct Dot {};
/// Each declaration has a slot of its own. `$` is slot 0.
struct Variable {
  std::size_t slot = 0;
};

struct Operand {
  std::variant<Dot, Value, Variable, const Function*, std::shared_ptr<const Pipeline>> base;
  std::vector<std::string_view> fields;
};

/// One operand, or a function and its arguments.
using Command = std::vector<Operand>;

struct Pipeline {
  std::size_t offset = 0;
  std::vector<Variable> assigned;
  std::vector<Command> commands;
};

struct Statement {
  enum class Type : std::uint8_t { text, print, if_, with, range, break_, continue_ };
  struct Branch {
    Pipeline condition;
    std::vector<Statement> body;
  };
  Type type = Type::text;
  std::string_view text;
  std::vector<Branch> branches;  ///< One, and one more for each `else if`. Printing has no body.
  std::vector<Statement> otherwise;
};

/// It points into the source.
struct Program {
  std::vector<Statement> statements;
  std::size_t variables = 0;
};

/// Throws Error, also for an unknown function or variable in a branch that would not run.
Program parse(std::string_view source);

}  // namespace troupe::optimize::tmpl
