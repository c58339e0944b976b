#include <random>

#include <catch2/catch.hpp>

#include <troupe/base/error.hpp>
#include <troupe/k8s/client/line_reader.hpp>

namespace troupe {
namespace {

TEST_CASE("The lines of a stream do not depend on where its chunks are cut") {
  std::mt19937 random(GENERATE(range(0U, 100U)));
  std::vector<std::string> lines(random() % 20);
  std::string stream;
  for (auto& line : lines) {
    line.resize(random() % 3 == 0 ? 0 : random() % 200);
    for (auto& byte : line) byte = static_cast<char>('\n' + 1 + random() % 255);
    stream += line + '\n';
  }
  stream += "unfinished";

  LineReader reader;
  std::vector<std::string> read;
  const auto longest_chunk = 1 + random() % 500;
  for (std::size_t at = 0; at < stream.size();) {
    const auto size = 1 + random() % longest_chunk;
    reader.add(stream.substr(at, size));
    at += size;
    while (const auto line = reader.next()) read.emplace_back(*line);
  }
  CHECK(read == lines);
}

TEST_CASE("A line is refused once it passes the limit") {
  LineReader reader;
  reader.add(std::string(LineReader::max_line_bytes, 'x'));
  CHECK_FALSE(reader.next());
  reader.add("x");
  CHECK_THROWS_WITH(reader.next(), Catch::Contains("32 MiB"));
}

}  // namespace
}  // namespace troupe
