// JSON byte for byte as Go's encoding/json writes it, for text that a Go program hashes, signs or compares.
//
// Declare a struct with TROUPE_FIELDS and write `go_json(encode(value))`. Fields come in the declared order,
// and a std::map is sorted as Go sorts it.
//
//   In Go                                 Declare
//   string, slice or map, `omitempty`     a plain member
//   number or bool, `omitempty`           `.omit_zero()`
//   pointer, `omitempty`                  std::optional
//   a struct, or no `omitempty`           `.required()`
//
// For a map[string]any, use `go_json(to_text(tree))`: a Json sorts its keys too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace troupe {

/// How U+0008 and U+000C are written, which changed in Go 1.22.
enum class GoEscapes : std::uint8_t {
  since_1_22,  ///< `\b` and `\f`
  before_1_22  ///< `\u0008` and `\u000c`
};

/// The same compact JSON with each string spelled as Go spells it. Order and numbers stay as they are.
std::string go_json(std::string_view compact_json, GoEscapes escapes = GoEscapes::since_1_22);

/// One string literal. `<`, `>`, `&`, U+2028 and U+2029 are escaped, and each invalid byte is `\ufffd`.
std::string go_json_string(std::string_view text, GoEscapes escapes = GoEscapes::since_1_22);

}  // namespace troupe
