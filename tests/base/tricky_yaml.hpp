#pragma once

#include <array>
#include <string_view>

namespace troupe::test {

struct YamlCase {
  std::string_view yaml;
  std::string_view json;
};

/// The objects' tests check that kubectl agrees with each of these.
inline constexpr auto tricky_yaml = std::to_array<YamlCase>({
    {"[y, Yes, ON, true, n, No, OFF, False, yEs]", R"([true,true,true,true,false,false,false,false,"yEs"])"},
    {"n: 1\non: 2\n0x10: 3\n1.5: 4\n'no': 5", R"({"false":1,"true":2,"16":3,"1.5":4,"no":5})"},
    {"a: ~\nb: null\nc:\nd: 'null'\ne: !!str null\nf: nULL",
     R"({"a":null,"b":null,"c":null,"d":"null","e":"null","f":"nULL"})"},
    {"['1', \"yes\", !!str 2, !!int '3', !!float 4.5, !local 6]", R"(["1","yes","2",3,4.5,"6"])"},
    {"[0755, 0o755, 0x1F, 0b11, -0x10, 1_000, +5, 089, 0, -0]", "[493,493,31,3,-16,1000,5,89,0,0]"},
    {"[.5, -.5, 1e3, 1234e56, 1.0, 1., 1_0.5]", "[0.5,-0.5,1000,1.234e59,1,1,10.5]"},
    {"- 1:30\n- =\n- 2001-12-14\n- 1.2.3\n- 0x\n- 1e\n- .\n- +\n- inf\n- -inf\n- 1e999\n- _1\n- --1",
     R"(["1:30","=","2001-12-14","1.2.3","0x","1e",".","+","inf","-inf","1e999","_1","--1"])"},
    {"[9223372036854775807, -9223372036854775808, 99999999999999999999]",
     "[9223372036854775807,-9223372036854775808,1e20]"},
    {"a: 1\na: 2", R"({"a":2})"},
    {"a: &x [1, {b: 2}]\nc: *x", R"({"a":[1,{"b":2}],"c":[1,{"b":2}]})"},
    {"a: &x {p: 1, q: 1}\nb:\n  p: 0\n  <<: *x\n  q: 2", R"({"a":{"p":1,"q":1},"b":{"p":1,"q":2}})"},
    {"<<: [{p: 1}, {p: 2, q: 2}]\n'<<': 3", R"({"p":1,"q":2,"<<":3})"},
    {"a: !!binary aGk=\nb: !!binary |\n  aG\n  k=", R"({"a":"hi","b":"hi"})"},
    {"a: |\n  1\n  # kept\nb: >-\n  x\n  y\nc: |+\n  z\n\nd: |-\n  yes",
     R"({"a":"1\n# kept\n","b":"x y","c":"z\n\n","d":"yes"})"},
    {"a: b # comment\nc: d#e\nf: http://g:80/h\ni: 'it''s'",
     R"({"a":"b","c":"d#e","f":"http://g:80/h","i":"it's"})"},
    {R"(a: "\x41\xe9\u00e9\U0001F600\e\0\N\_\L")",
     R"({"a":"A\u00e9\u00e9\ud83d\ude00\u001b\u0000\u0085\u00a0\u2028"})"},
    {"a: one\n  two\nb: \"three\n  four\"", R"({"a":"one two","b":"three four"})"},
});

}  // namespace troupe::test
