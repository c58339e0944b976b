#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <troupe/base/error.hpp>

namespace troupe::optimize::tmpl {

struct Token {
  enum class Type : std::uint8_t {
    text,
    open,      ///< `{{`
    close,     ///< `}}`
    word,      ///< A keyword or a function.
    field,     ///< `.name`
    variable,  ///< `$name`
    number,
    quoted,  ///< With its quotes, of any of the three sorts.
    symbol,  ///< `.`, `|`, `(`, `)`, `,`, `=` or `:=`
    end,
  };
  Type type = Type::end;
  std::string_view text;
  std::size_t offset = 0;
  bool spaced = false;  ///< White space stands before it.

  bool is(std::string_view spelling) const {
    return (type == Type::word || type == Type::symbol) && text == spelling;
  }
};

/// Comments are dropped and trim markers applied. The last token is `end`. Throws Error.
std::vector<Token> tokenize(std::string_view source);

/// "template line 3: `cause`".
Error error_at(std::string_view source, std::size_t offset, std::string_view cause);

}  // namespace troupe::optimize::tmpl
