#include <filesystem>
#include <random>

#include <catch2/catch.hpp>

#include <troupe/base/text.hpp>

#include "tests/k8s/sim/peer.hpp"
#include "tests/k8s/sim/random_requests.hpp"

namespace troupe::sim {
namespace {

struct Case {
  std::string title;
  std::vector<std::string> lines;
};

std::vector<Case> cases_in(std::string_view file) {
  const std::string text = read_file(std::filesystem::path(TROUPE_SOURCE_DIR) / "tests/k8s/sim/cases" / file);
  std::vector<Case> cases;
  for (const auto line : split(text, '\n')) {
    if (line.starts_with("# ")) {
      cases.emplace_back(std::string(line.substr(2)));
    } else if (line.starts_with(' ')) {
      cases.back().lines.back() += " " + std::string(trim(line));
    } else if (!line.empty()) {
      cases.back().lines.emplace_back(line);
    }
  }
  return cases;
}

std::string describe_difference(const Json& real, const Json& simulated) {
  std::string text;
  for (const Json& change : Json::diff(real, simulated)) {
    const Json::json_pointer path(change["path"].get<std::string>());
    text += path.to_string() + ": real " + (real.contains(path) ? to_text(real[path]) : "absent") +
            ", simulated " + (change.contains("value") ? to_text(change["value"]) : "absent") + "\n";
  }
  return text.substr(0, 1500);
}

// A simulated server and, unless it is left out, a real one; both know the kinds in setup.txt.
class Comparison {
 public:
  explicit Comparison(const test::ControlPlane* cluster, bool collect_garbage)
      : simulated_(simulated_peer(collect_garbage)) {
    install_kinds(simulated_);
    if (cluster != nullptr) install_kinds(real_.emplace(real_peer(*cluster)));
  }

  // Stops at the first difference, from which others would follow.
  void run(const Case& scenario) {
    const std::string ns = next_namespace();
    Player simulated(simulated_, ns);
    std::optional<Player> real;
    if (real_) real.emplace(*real_, ns);
    for (const std::string& line : scenario.lines) {
      const Json answer = simulated.play(line);
      const Json truth = real ? real->play(line) : answer;
      std::string difference = describe_difference(truth, answer);
      if (!line.starts_with('*') && truth["code"] != line.substr(0, 3))
        difference += "unexpected code: " + to_text(truth).substr(0, 600);
      if (answer["code"] == "500" && answer["body"].contains("reason")) difference += "the simulator failed";
      ++answers_by_code[answer["code"]];
      INFO(scenario.title << "\n" << line);
      CHECK(difference == "");
      if (!difference.empty()) return;
    }
  }

  void run_file(std::string_view file) {
    const std::vector<Case> cases = cases_in(file);
    REQUIRE_FALSE(cases.empty());
    for (const Case& scenario : cases) run(scenario);
  }

  std::map<std::string, std::uint64_t> answers_by_code;

 private:
  static std::string next_namespace() {
    static int count = 0;
    return "case-" + std::to_string(++count);
  }

  static void install_kinds(Peer& peer) {
    Player player(peer, next_namespace());
    for (const Case& kind : cases_in("setup.txt")) {
      for (const std::string& line : kind.lines)
        REQUIRE(player.play(line)["code"].get<std::string>().starts_with('2'));
    }
  }

  Peer simulated_;
  std::optional<Peer> real_;
};

constexpr std::array case_files{"objects.txt", "reads.txt", "patches.txt",  "apply.txt",
                                "custom.txt",  "kinds.txt", "bad_input.txt"};

TEST_CASE("the simulator gives the status codes that the cases expect") {
  for (const char* file : case_files) Comparison(nullptr, false).run_file(file);
  Comparison(nullptr, true).run_file("collection.txt");
}

TEST_CASE("the simulator answers the cases as a real server does", "[real]") {
  NEEDS_CONTROL_PLANE();
  const char* file = GENERATE(from_range(case_files));
  Comparison(&test::ControlPlane::shared(), false).run_file(file);
}

TEST_CASE("the simulator answers random requests as a real server does", "[real]") {
  NEEDS_CONTROL_PLANE();
  Comparison comparison(&test::ControlPlane::shared(), false);
  const auto environment = process_environment();
  const auto given = environment.find("TROUPE_CONFORMANCE_SEEDS");
  const std::uint64_t seeds = given == environment.end() ? 30 : std::stoull(given->second);
  for (std::uint64_t seed = 0; seed < seeds; ++seed)
    comparison.run({"seed " + std::to_string(seed), random_requests(seed, 40)});
  // Requests that are all refused would compare nothing.
  CHECK(comparison.answers_by_code["200"] > seeds * 15);
  CHECK(comparison.answers_by_code["409"] > seeds);
}

TEST_CASE("the simulator collects garbage as a real control plane does", "[real]") {
  NEEDS_CONTROL_PLANE();
  const test::ControlPlane cluster;
  Comparison comparison(&cluster, true);
  cluster.start_controllers();
  comparison.run_file("collection.txt");
}

// Puts a value of another type, or nothing, in one place.
void damage(Json& value, std::mt19937_64& bits) {
  static const Json junk =
      parse_json(R"([null,0,-1,1.5,1e30,"","x",true,[],{},[null],[[]],[{}],{"a":null},{"$patch":"delete"}])");
  if (!value.is_structured() || value.empty() || bits() % 6 == 0) {
    value = junk[bits() % junk.size()];
  } else {
    damage(*std::next(value.begin(), static_cast<std::ptrdiff_t>(bits() % value.size())), bits);
  }
}

TEST_CASE("damaged requests are refused or accepted, and never break the simulator") {
  Peer peer = simulated_peer(true);
  std::mt19937_64 bits(1);  // NOLINT(cert-msc51-cpp): the same requests each run.
  int refused = 0;
  const auto exchange = peer.exchange;
  peer.exchange = [&](const HttpRequest& request) {
    for (int i = 0; i < 5 && request.body.size() > 20 && request.body.size() < 5000 &&
                    request.target != "/api/v1/namespaces";
         ++i) {
      Json body = Json::parse(request.body, nullptr, false);
      if (body.is_discarded()) break;
      damage(body, bits);
      HttpRequest damaged = request;
      damaged.body = to_text(body);
      damaged.target += request.target.contains('?') ? "&dryRun=All" : "?dryRun=All";
      const HttpResponse response = exchange(damaged);
      refused += response.status >= 400 ? 1 : 0;
      if (response.body.contains("the simulated API failed"))
        FAIL_CHECK(damaged.target << " " << damaged.body << "\n" << response.body);
    }
    return exchange(request);
  };
  int count = 0;
  for (const char* file : {"setup.txt", "patches.txt", "apply.txt", "custom.txt", "kinds.txt"}) {
    for (const Case& scenario : cases_in(file)) {
      Player player(peer, "case-" + std::to_string(++count));
      for (const std::string& line : scenario.lines) player.play(line);
    }
  }
  CHECK(refused > 500);
}

}  // namespace
}  // namespace troupe::sim
