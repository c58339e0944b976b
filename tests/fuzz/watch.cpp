// The body of a watch, or of a list, as a scripted server gives it to a Reflector.

#include <random>

#include <troupe/k8s/client/line_reader.hpp>
#include <troupe/k8s/client/reflector.hpp>

#include "tests/fuzz/support/fuzz.hpp"
#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::fuzz {
namespace {

using Lines = std::vector<std::string>;
enum class Phase : std::uint8_t { list, streaming_list, watch };

class Sink final : public WatchSink {
 public:
  Lines heard;

  void begin_list() override { items_.clear(); }
  void list_item(const Object& object) override { items_.push_back(describe("ITEM", object)); }
  void listed(std::string_view /*version*/, bool /*went_back*/) override { heard = items_; }
  void stored(Object object) override { heard.push_back(describe("STORED", object)); }
  void deleted(Object object) override { heard.push_back(describe("DELETED", object)); }
  void unserved() override {}
  void trouble(const Error* /*error*/) override {}

 private:
  static std::string describe(const std::string& what, const Object& object) {
    require(Json::accept(object.view().text()), "a sink is given only valid JSON");
    require(!object.name().empty(), "a sink is given only objects with names");
    return what + " " + object.metadata()["name"].string();
  }

  Lines items_;
};

Lines heard_from(const Lines& chunks, Phase phase) {
  test::Scripted rig;
  Sink sink;
  Reflector reflector(*rig.client, {.kind = test::config_map}, Trim(test::config_map), sink,
                      {.streaming_lists = phase == Phase::streaming_list});
  const auto running = rig.start(reflector.run());
  if (phase != Phase::streaming_list)
    rig.server.next().ok(phase == Phase::list ? chunks.at(0) : test::list_json(1));
  if (phase != Phase::list) {
    auto& watch = rig.server.next().open();
    for (const auto& chunk : chunks) watch.feed(chunk);
  }
  rig.executor.run_ready();
  return sink.heard;
}

Lines cut_anywhere(std::string_view text) {
  std::minstd_rand random(std::hash<std::string_view>()(text));
  Lines chunks;
  for (; !text.empty(); text.remove_prefix(chunks.back().size())) {
    chunks.emplace_back(text.substr(0, 1 + (random() % (random() % 2 == 0 ? 3 : 400))));
  }
  return chunks;
}

Lines whole_lines(std::string_view text) {
  Lines lines;
  while (text.contains('\n')) lines.emplace_back(take_line(text));
  return lines;
}

Lines read_lines(const Lines& chunks) {
  LineReader reader;
  Lines lines;
  for (const auto& chunk : chunks) {
    reader.add(chunk);
    while (const auto line = reader.next()) lines.emplace_back(*line);
  }
  return lines;
}

std::string name_of(const Json& object) { return string_in(member(member(object, "metadata"), "name")); }

/// What the events say, up to the first that is not as an API server writes it.
Lines expected_events(const Lines& lines) {
  Lines expected;
  for (const auto& line : lines) {
    const auto event = reference_json(line).value_or(Json());
    const auto type = string_in(member(event, "type"));
    const auto name = name_of(member(event, "object"));
    if (type == "BOOKMARK") continue;
    if (name.empty() || (type != "ADDED" && type != "MODIFIED" && type != "DELETED")) break;
    expected.push_back((type == "DELETED" ? "DELETED " : "STORED ") + name);
  }
  return expected;
}

void check_list(const std::string& body) {
  const auto heard = heard_from({body}, Phase::list);
  const auto list = reference_json(body).value_or(Json());
  const Json& metadata = member(list, "metadata");
  if (!member(list, "items").is_array() || !body.contains(R"("items")") ||
      string_in(member(metadata, "resourceVersion")).empty() ||
      !string_in(member(metadata, "continue")).empty()) {
    return;
  }
  Lines expected;
  for (const Json& item : list["items"]) expected.push_back("ITEM " + name_of(item));
  if (std::ranges::count(expected, "ITEM ") > 0) expected.clear();
  require(heard == expected, "a list arrives whole or not at all");
}

}  // namespace

void check_input(std::string_view input) {
  const std::string body(input);
  if (!body.contains('\n')) return check_list(body);
  const auto lines = whole_lines(body);
  const auto chunks = cut_anywhere(body);
  require(read_lines(chunks) == lines, "the lines are the same wherever the stream is cut");

  const auto phase = body.contains("initial-events-end") ? Phase::streaming_list : Phase::watch;
  auto heard = heard_from(chunks, phase);
  require(heard == heard_from({body}, phase), "the events are the same wherever the stream is cut");
  if (phase != Phase::watch) return;
  const auto expected = expected_events(lines);
  heard.resize(std::min(heard.size(), expected.size()));
  require(heard == expected, "each event arrives once and in order");
}

}  // namespace troupe::fuzz
