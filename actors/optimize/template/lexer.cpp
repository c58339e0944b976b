#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/lexer.hpp>
#include <troupe/actors/optimize/template/literals.hpp>

namespace troupe::optimize::tmpl {
namespace {

using Type = Token::Type;

constexpr std::string_view spaces = " \t\r\n";

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_in_name(char byte) { return (byte & 0x80) != 0 || byte == '_' || std::isalnum(byte) != 0; }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  std::vector<Token> run() && {
    while (at_ < source_.size()) {
      const auto open = std::min(source_.find("{{", at_), source_.size());
      auto text = source_.substr(at_, open - at_);
      at_ = open;
      const bool trims = peek(2) == '-' && spaces.contains(peek(3));
      if (trims) text = text.substr(0, text.find_last_not_of(spaces) + 1);
      if (!text.empty()) tokens_.push_back({Type::text, text, open});
      if (open == source_.size()) break;
      at_ += trims ? 4 : 2;
      if (sees("/*")) {
        skip_comment();
      } else {
        read_action();
      }
    }
    take(Type::end, 0);
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  bool sees(std::string_view text) const { return source_.substr(at_).starts_with(text); }
  [[noreturn]] void fail(std::string_view cause) const { throw error_at(source_, at_, cause); }

  void take(Type type, std::size_t length) {
    tokens_.push_back({type, source_.substr(at_, length), at_, at_ > 0 && spaces.contains(source_[at_ - 1])});
    at_ += length;
  }

  bool skip_close() {
    if (spaces.contains(peek()) && source_.substr(at_ + 1).starts_with("-}}")) {
      at_ = std::min(source_.find_first_not_of(spaces, at_ + 4), source_.size());
      return true;
    }
    if (!sees("}}")) return false;
    at_ += 2;
    return true;
  }

  void skip_comment() {
    const auto end = source_.find("*/", at_ + 2);
    if (end == std::string_view::npos) fail("unclosed comment");
    at_ = end + 2;
    if (!skip_close()) fail("a comment must end right before }}");
  }

  void read_action() {
    const auto start = at_;
    take(Type::open, 0);
    for (auto before = at_; !skip_close(); before = at_) {
      if (before == source_.size()) throw error_at(source_, start, "unclosed action");
      read_token();
    }
    tokens_.push_back({Type::close, "}}", tokens_.back().offset});
  }

  void read_token() {
    const char first = peek();
    if (spaces.contains(first)) {
      ++at_;
    } else if (first == '"' || first == '\'' || first == '`') {
      read_quoted(first);
    } else if (is_digit(first) || first == '-' || first == '+' || (first == '.' && is_digit(peek(1)))) {
      read_number();
    } else if (first == '$' || is_in_name(first) || (first == '.' && is_in_name(peek(1)))) {
      read_name(first == '$' ? Type::variable : first == '.' ? Type::field : Type::word);
    } else if (sees(":=") || std::string_view(".|(),=").contains(first)) {
      take(Type::symbol, first == ':' ? 2 : 1);
    } else {
      fail(fmt::format("unexpected {} in an action", quote(source_.substr(at_, 1))));
    }
  }

  void read_quoted(char mark) {
    const bool raw = mark == '`';
    for (std::size_t length = 1; at_ + length < source_.size(); ++length) {
      if (peek(length) == mark) return take(Type::quoted, length + 1);
      if (!raw && peek(length) == '\\') ++length;
      if (!raw && peek(length) == '\n') break;
    }
    fail("unterminated quoted string");
  }

  void read_number() {
    const auto is_exponent_sign = [&](std::size_t i) {
      return (peek(i) == '-' || peek(i) == '+') && std::string_view("eEpP").contains(peek(i - 1));
    };
    std::size_t length = 1;
    while (is_in_name(peek(length)) || peek(length) == '.' || is_exponent_sign(length)) ++length;
    take(Type::number, length);
  }

  void read_name(Type type) {
    std::size_t length = 1;
    while (is_in_name(peek(length))) ++length;
    take(type, length);
    if (peek() == '-' || peek() == '/') {
      fail(fmt::format(R"(bad character '{0}' in a name; write index .Values "a{0}b" for such a key)",
                       peek()));
    }
  }

  std::string_view source_;
  std::size_t at_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) { return Lexer(source).run(); }

Error error_at(std::string_view source, std::size_t offset, std::string_view cause) {
  return Error(
      fmt::format("template line {}: {}", 1 + std::ranges::count(source.substr(0, offset), '\n'), cause));
}

}  // namespace troupe::optimize::tmpl
