#include <catch2/catch.hpp>

#include <troupe/base/digest.hpp>
#include <troupe/base/go_json.hpp>

using namespace troupe;

TEST_CASE("Go's JSON escapes HTML, line separators and control characters, and nothing else") {
  CHECK(go_json_string("<a>&\"\\\n\r\t\x01\x1f") == R"("\u003ca\u003e\u0026\"\\\n\r\t\u0001\u001f")");
  CHECK(go_json_string("\xE2\x80\xA8\xE2\x80\xA9") == R"("\u2028\u2029")");
  CHECK(go_json_string("/\x7f\xC2\x80é\xEF\xBB\xBF😀") == "\"/\x7f\xC2\x80é\xEF\xBB\xBF😀\"");
  CHECK(go_json_string("a\xFF\xE2\x80z") == R"("a\ufffd\ufffd\ufffdz")");
}

TEST_CASE("Backspace and form feed are written as the chosen Go writes them") {
  CHECK(go_json_string("\b\f") == R"("\b\f")");
  CHECK(go_json_string("\b\f", GoEscapes::before_1_22) == R"("\u0008\u000c")");
  CHECK(go_json(R"(["\u0008","\f"])") == R"(["\b","\f"])");
  CHECK(go_json(R"(["\u0008","\f"])", GoEscapes::before_1_22) == R"(["\u0008","\u000c"])");
}

TEST_CASE("Respelling JSON as Go does keeps its order and numbers, and covers keys") {
  CHECK(go_json(R"({"z<":[1.50,true,null],"a":"\u00e9\/\\","":"\ud83d\ude00\"\u007f"})") ==
        "{\"z\\u003c\":[1.50,true,null],\"a\":\"é/\\\\\",\"\":\"😀\\\"\x7f\"}");
}

TEST_CASE("Digests match the published vectors") {
  CHECK(sha1_hex("abc") == "a9993e364706816aba3e25717850c26c9cd0d89d");
  CHECK(sha256_hex("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}
