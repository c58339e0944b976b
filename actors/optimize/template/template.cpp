#include <map>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/format.hpp>
#include <troupe/actors/optimize/template/lexer.hpp>
#include <troupe/actors/optimize/template/parser.hpp>

namespace troupe::optimize {
namespace tmpl {
namespace {

class Renderer {
 public:
  explicit Renderer(std::string_view source) : source_(source), program_(parse(source)) {}

  std::string render(const Scope& scope) && {
    variables_.assign(program_.variables, Nil{});
    variables_[0] = &scope;
    try {
      run(program_.statements, &scope);
    } catch (const Error& error) {
      throw error_at(source_, offset_, error.what());
    }
    return std::move(out_);
  }

 private:
  enum class Flow : std::uint8_t { onward, leave_loop, next_turn };

  Flow run(const std::vector<Statement>& statements, const Value& dot) {
    for (const auto& statement : statements) {
      if (const auto flow = run(statement, dot); flow != Flow::onward) return flow;
    }
    return Flow::onward;
  }

  Flow run(const Statement& statement, const Value& dot) {
    budget_.spend();
    switch (statement.type) {
      case Statement::Type::text: write(statement.text); break;
      case Statement::Type::print: run_print(statement.branches.front().condition, dot); break;
      case Statement::Type::if_:
      case Statement::Type::with: return run_choice(statement, dot);
      case Statement::Type::range: return run_loop(statement, dot);
      case Statement::Type::break_: return Flow::leave_loop;
      case Statement::Type::continue_: return Flow::next_turn;
    }
    return Flow::onward;
  }

  void write(std::string_view text) {
    check_output_size(out_.size() + text.size());
    out_ += text;
  }

  void run_print(const Pipeline& pipeline, const Value& dot) {
    const auto value = evaluate(pipeline, dot);
    if (pipeline.assigned.empty())
      write(std::holds_alternative<Nil>(value) ? "<no value>" : print(value, budget_));
  }

  Flow run_choice(const Statement& statement, const Value& dot) {
    for (const auto& [condition, body] : statement.branches) {
      const auto value = evaluate(condition, dot);
      if (is_true(value)) return run(body, statement.type == Statement::Type::with ? value : dot);
    }
    return run(statement.otherwise, dot);
  }

  Flow run_loop(const Statement& statement, const Value& dot) {
    const auto& [pipeline, body] = statement.branches.front();
    const auto collection = evaluate(pipeline, dot);
    const auto* tree = std::get_if<Tree>(&collection);
    if (tree != nullptr ? !tree->is_list() && !tree->is_map() : !std::holds_alternative<Nil>(collection)) {
      throw Error(fmt::format("range can't iterate over {}", type_name(collection)));
    }
    if (!is_true(collection)) return run(statement.otherwise, dot);
    for (const auto& [key, value] : entries(*tree, budget_)) {
      if (pipeline.assigned.size() == 2) variables_[pipeline.assigned.front().slot] = key;
      if (!pipeline.assigned.empty()) variables_[pipeline.assigned.back().slot] = value;
      if (run(body, value) == Flow::leave_loop) break;
    }
    return Flow::onward;
  }

  Value evaluate(const Pipeline& pipeline, const Value& dot) {
    offset_ = pipeline.offset;
    std::optional<Value> value;
    for (const auto& command : pipeline.commands) {
      value = evaluate(command.front(), std::span(command).subspan(1), std::move(value), dot);
    }
    if (std::holds_alternative<Nil>(*value)) value = Nil{};
    for (const auto variable : pipeline.assigned) variables_[variable.slot] = *value;
    return std::move(*value);
  }

  /// Only a function has `arguments` or a `piped` value.
  Value evaluate(const Operand& operand, std::span<const Operand> arguments, std::optional<Value> piped,
                 const Value& dot) {
    Value value;
    if (const auto* function = std::get_if<const Function*>(&operand.base)) {
      value = call(**function, arguments, std::move(piped), dot);
    } else if (const auto* inside = std::get_if<std::shared_ptr<const Pipeline>>(&operand.base)) {
      value = evaluate(**inside, dot);
    } else if (const auto* variable = std::get_if<Variable>(&operand.base)) {
      value = variables_[variable->slot];
    } else {
      value = std::holds_alternative<Dot>(operand.base) ? dot : std::get<Value>(operand.base);
    }
    for (const auto name : operand.fields) value = field(value, name, budget_);
    const auto* text = std::get_if<std::string>(&value);
    const auto bytes = text != nullptr ? text->size() : 0;
    check_output_size(bytes);
    budget_.spend_bytes(bytes);
    return value;
  }

  Value call(const Function& function, std::span<const Operand> operands, std::optional<Value> piped,
             const Value& dot) {
    const auto count = operands.size() + (piped ? 1 : 0);
    if (count < function.least_arguments || count > function.most_arguments) {
      throw Error(fmt::format("wrong number of arguments for {}: want {}{}, got {}", function.name,
                              function.most_arguments == Function::any ? "at least " : "",
                              function.least_arguments, count));
    }
    std::vector<Value> arguments;
    for (const auto& operand : operands) {
      arguments.push_back(evaluate(operand, {}, std::nullopt, dot));
      if (function.stops_at == is_true(arguments.back())) return std::move(arguments.back());
    }
    if (piped) arguments.push_back(std::move(*piped));
    try {
      return function.call({arguments, budget_});
    } catch (const Error& error) {
      throw error.during(function.name);
    }
  }

  std::string_view source_;
  Program program_;
  std::vector<Value> variables_;
  Budget budget_;
  std::size_t offset_ = 0;
  std::string out_;
};

std::string assignments_by_name(JsonView trial) {
  std::map<std::string_view, std::string_view> values;
  for (const auto assignment : trial["spec"]["assignments"].elements()) {
    const auto name = assignment["name"];
    const auto value = assignment["value"];
    if (name.is_string()) values[name.text()] = value ? value.text() : "0";
  }
  std::string members;
  for (const auto& [name, value] : values)
    members += fmt::format("{}{}:{}", members.empty() ? "" : ",", name, value);
  return '{' + members + '}';
}

}  // namespace
}  // namespace tmpl

std::string render_patch_template(std::string_view text, JsonView trial) {
  return tmpl::Renderer(text).render({trial, tmpl::assignments_by_name(trial)});
}

std::string render_metric_template(std::string_view text, JsonView trial, const TemplateTarget& target) {
  return tmpl::Renderer(text).render({trial, tmpl::assignments_by_name(trial), target});
}

}  // namespace troupe::optimize
