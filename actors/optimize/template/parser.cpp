#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/lexer.hpp>
#include <troupe/actors/optimize/template/literals.hpp>
#include <troupe/actors/optimize/template/parser.hpp>
#include <troupe/base/text.hpp>
#include <troupe/base/utf8.hpp>

namespace troupe::optimize::tmpl {
namespace {

using Type = Token::Type;

std::string shown(const Token& token) { return quote(truncate_utf8(token.text, 100)); }

Value number_literal(const Token& token) {
  if (const auto integer = parse_integer(token.text)) return Integer{*integer};
  const auto real = parse_real(token.text);
  if (!real || token.text.find_first_of(".eEpP") == std::string_view::npos) {
    throw Error(fmt::format("{} is not a number that fits 64 bits", shown(token)));
  }
  return *real;
}

Value quoted_literal(const Token& token) {
  std::string text(token.text.substr(1, token.text.size() - 2));
  if (token.text.front() == '`') {
    std::erase(text, '\r');
    return text;
  }
  text = unescape(text);
  if (token.text.front() == '"') return text;
  if (text.size() == 1) return Integer{static_cast<unsigned char>(text.front())};
  const auto character = text.empty() ? Character() : first_character(text);
  if (text.empty() || character.size != text.size()) throw Error("single quotes must hold one character");
  return Integer{character.point};
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(tokenize(source)) { declare("$"); }

  Program program() {
    auto statements = body();
    if (peek().type != Type::end) unexpected(tokens_[++at_]);
    return {std::move(statements), slots_};
  }

  /// Of the token last read.
  std::size_t offset() const { return tokens_[at_ == 0 ? 0 : at_ - 1].offset; }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& next() {
    const auto& token = peek();
    if (token.type != Type::end) ++at_;
    return token;
  }
  bool skip(std::string_view spelling) { return peek().is(spelling) && next().is(spelling); }
  /// Skips `{{` and the keyword.
  bool skip_action(std::string_view keyword) {
    return peek(1).is(keyword) && next().type == Type::open && skip(keyword);
  }
  void expect_close() {
    if (const auto& token = next(); token.type != Type::close) unexpected(token);
  }
  [[noreturn]] static void unexpected(const Token& token) { throw Error("unexpected " + shown(token)); }

  void descend() {
    if (++depth_ > max_template_depth) throw Error(fmt::format("nested over {} deep", max_template_depth));
  }

  Variable declare(std::string_view name) {
    declared_.push_back(name);
    return visible_[name].emplace_back(slots_++);
  }
  Variable find(const Token& token) {
    const auto& shadows = visible_[token.text];
    if (shadows.empty()) throw Error("undefined variable " + shown(token));
    return shadows.back();
  }
  void forget_since(std::size_t mark) {
    for (; declared_.size() > mark; declared_.pop_back()) visible_[declared_.back()].pop_back();
  }

  /// Stops before `{{ else`, `{{ end` or the end of the text.
  std::vector<Statement> body() {
    const auto mark = declared_.size();
    std::vector<Statement> statements;
    while (peek().type != Type::end) {
      if (peek().type == Type::open && (peek(1).is("else") || peek(1).is("end"))) break;
      const auto& token = next();
      statements.push_back(token.type == Type::text ? Statement{.text = token.text} : action());
    }
    forget_since(mark);
    return statements;
  }

  Statement action() {
    if (skip("if")) return block(Statement::Type::if_, "if");
    if (skip("with")) return block(Statement::Type::with, "with");
    if (skip("range")) return block(Statement::Type::range, "range");
    Statement statement{.type = Statement::Type::print};
    if (peek().is("break") || peek().is("continue")) {
      if (loops_ == 0) throw Error(shown(next()) + " outside a range");
      statement.type = next().is("break") ? Statement::Type::break_ : Statement::Type::continue_;
    } else {
      statement.branches.push_back({pipeline(1)});
    }
    expect_close();
    return statement;
  }

  Statement block(Statement::Type type, std::string_view keyword) {
    descend();
    const auto mark = declared_.size();
    const int loop = type == Statement::Type::range ? 1 : 0;
    Statement statement{.type = type};
    bool has_else = false;
    do {
      auto condition = pipeline(1 + loop);
      expect_close();
      loops_ += loop;
      statement.branches.push_back({std::move(condition), body()});
      loops_ -= loop;
      has_else = skip_action("else");
    } while (has_else && loop == 0 && skip(keyword));
    if (has_else) {
      expect_close();
      statement.otherwise = body();
    }
    if (!skip_action("end")) throw Error(fmt::format("{{{{{}}}}} lacks its {{{{end}}}}", keyword));
    expect_close();
    forget_since(mark);
    --depth_;
    return statement;
  }

  Pipeline pipeline(int most_variables) {
    Pipeline result{.offset = peek().offset};
    std::vector<Token> names;
    if (most_variables > 1 && peek().type == Type::variable && peek(1).is(",")) {
      names.push_back(next());
      next();
    }
    const bool declares = peek(1).is(":=");
    if (peek().type == Type::variable && (declares || peek(1).is("="))) {
      names.push_back(next());
      next();
    } else if (!names.empty()) {
      unexpected(next());
    }
    do {
      result.commands.push_back(command(!result.commands.empty()));
    } while (skip("|") && !at_pipeline_end());
    for (const auto& name : names) result.assigned.push_back(declares ? declare(name.text) : find(name));
    return result;
  }

  bool at_pipeline_end() const { return peek().type == Type::close || peek().is(")"); }

  Command command(bool piped) {
    if (at_pipeline_end()) throw Error("missing value before " + shown(next()));
    if (skip("nil")) throw Error("nil is not a command");
    const auto& first = peek();
    Command operands{operand()};
    while (!at_pipeline_end() && !peek().is("|")) {
      if (!peek().spaced) unexpected(next());
      operands.push_back(operand());
    }
    const bool is_call = std::holds_alternative<const Function*>(operands.front().base);
    if (!is_call && (piped || operands.size() > 1)) throw Error("can't give arguments to " + shown(first));
    return operands;
  }

  Operand operand() {
    // A field with nothing before it is one of the dot.
    Operand result = peek().type == Type::field ? Operand{Dot{}, {next().text.substr(1)}} : term(next());
    while (peek().type == Type::field && !peek().spaced) result.fields.push_back(next().text.substr(1));
    return result;
  }

  Operand term(const Token& token) {
    if (token.is(".")) return {Dot{}};
    if (token.is("(")) return parenthesised();
    if (token.is("nil")) return {Value()};
    if (token.is("true") || token.is("false")) return {Value(token.is("true"))};
    if (token.type == Type::variable) return {find(token)};
    if (token.type == Type::number) return {number_literal(token)};
    if (token.type == Type::quoted) return {quoted_literal(token)};
    if (token.type != Type::word) unexpected(token);
    if (token.is("define") || token.is("template") || token.is("block"))
      throw Error(shown(token) + " is not supported");
    const auto* function = find_function(token.text);
    if (function == nullptr) throw Error(fmt::format("function {} not defined", shown(token)));
    return {function};
  }

  Operand parenthesised() {
    descend();
    auto inside = std::make_shared<const Pipeline>(pipeline(1));
    if (!skip(")")) throw Error("unclosed parenthesis");
    --depth_;
    return {std::move(inside)};
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  int loops_ = 0;
  std::size_t slots_ = 0;
  std::vector<std::string_view> declared_;
  std::map<std::string_view, std::vector<Variable>> visible_;
};

}  // namespace

Program parse(std::string_view source) {
  if (source.size() > max_template_bytes)
    throw Error(fmt::format("template over {} bytes", max_template_bytes));
  Parser parser(source);
  try {
    return parser.program();
  } catch (const Error& error) {
    throw error_at(source, parser.offset(), error.what());
  }
}

}  // namespace troupe::optimize::tmpl
