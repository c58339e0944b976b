#include <catch2/catch.hpp>

#include <troupe/k8s/client/events.hpp>
#include <troupe/k8s/objects/builtin.hpp>

#include "tests/k8s/client/real_cluster.hpp"
#include "tests/k8s/client/recording_sink.hpp"
#include "tests/support/eventually.hpp"

namespace troupe::test {
namespace {

Json with_data(const std::string& value) { return {{"data", {{"key", value}}}}; }

Write config_map(const RealCluster& real, Verb verb, Json body, const std::string& name = "a") {
  return real.request(verb, kinds::config_map, name, std::move(body));
}

Write removal(const Object& object, std::string_view uid) {
  return {.verb = Verb::remove, .kind = object.kind(), .key = object.key(), .body = delete_options(uid)};
}

TEST_CASE("Every verb works on a real server", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const auto stores = [&](Verb verb, Json body) {
    return real.write(config_map(real, verb, std::move(body)))["data"]["key"].string();
  };
  CHECK(stores(Verb::create, with_data("1")) == "1");
  CHECK(stores(Verb::update, with_data("2")) == "2");
  CHECK(stores(Verb::merge_patch, with_data("3")) == "3");
  CHECK(stores(Verb::strategic_patch, with_data("4")) == "4");
  CHECK(stores(Verb::json_patch, parse_json(R"([{"op":"add","path":"/data/key","value":"5"}])")) == "5");
  const std::string hard_for_yaml = "\U0001F600 / \x7f \u0085 \u0090 \u2028 \uFFFE";
  CHECK(stores(Verb::apply, with_data(hard_for_yaml)) == hard_for_yaml);
  CHECK(real.write(config_map(real, Verb::create, {{"metadata", {{"generateName", "b-"}}}}, ""))
            .name()
            .starts_with("b-"));

  const auto stored = real.get(kinds::config_map, "a");
  CHECK_FALSE(real.write(removal(stored, stored.uid())));
  CHECK_FALSE(real.get(kinds::config_map, "a"));
  CHECK_FALSE(real.write(removal(stored, stored.uid())));
}

TEST_CASE("A real server's refusals can be told apart", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const auto first = real.write(config_map(real, Verb::create, with_data("1")));
  real.write(config_map(real, Verb::merge_patch, with_data("2")));

  CHECK(real.failure(config_map(real, Verb::create, {})).already_exists());
  CHECK(real.failure(config_map(real, Verb::update, first.tree())).conflict());
  CHECK(real.failure(removal(first, "another-uid")).conflict());
  CHECK(real.failure(config_map(real, Verb::merge_patch, with_data("3"), "absent")).not_found());
  CHECK(real.failure(real.request(Verb::create, {"v1", "Unicorn"}, "a", {})).kind() == ErrorKind::unserved);

  auto polite = config_map(real, Verb::apply, with_data("3"));
  polite.force = false;
  CHECK(real.failure(polite).has_cause("FieldManagerConflict"));
  auto strict = config_map(real, Verb::update, {{"typo", 1}});
  strict.strict = true;
  CHECK_THAT(real.failure(strict).what(), Catch::Contains("typo"));
  auto homeless = config_map(real, Verb::create, {});
  homeless.key.ns = "absent";
  CHECK(real.failure(homeless).not_found());
}

TEST_CASE("A dry run changes nothing on a real server", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const auto stored = real.write(config_map(real, Verb::create, with_data("1")));
  for (auto write : {config_map(real, Verb::apply, with_data("2")), removal(stored, stored.uid())}) {
    write.dry_run = true;
    real.write(write);
    CHECK(real.get(kinds::config_map, "a").resource_version() == stored.resource_version());
  }
}

TEST_CASE("A deleted object lingers until its last finalizer goes", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const auto stored =
      real.write(config_map(real, Verb::create, {{"metadata", {{"finalizers", {"a.example/b"}}}}}));
  const auto lingering = real.write(removal(stored, stored.uid()));
  CHECK(lingering.terminating());
  CHECK_FALSE(is_gone(lingering));
  CHECK(is_gone(real.write(config_map(real, Verb::merge_patch, {{"metadata", {{"finalizers", nullptr}}}}))));
  CHECK_FALSE(real.get(kinds::config_map, "a"));
}

TEST_CASE("A real server's complaint about a Secret does not carry its values", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  real.write(real.request(Verb::create, kinds::secret, "a", {{"stringData", {{"password", "hunter2"}}}}));
  for (const auto verb : {Verb::merge_patch, Verb::strategic_patch, Verb::apply, Verb::update}) {
    const auto error =
        real.failure(real.request(verb, kinds::secret, "a", {{"stringData", {{"pin", 271828}}}}));
    CHECK_THAT(error.what(), !Catch::Contains("271828") && !Catch::Contains("aHVudGVyMg"));
  }
}

TEST_CASE("A real server's list is read in pages, whole or as metadata", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  for (const auto* name : {"a", "b", "c", "d", "e"})
    real.write(config_map(real, Verb::create, with_data("1"), name));
  for (const bool metadata_only : {false, true}) {
    std::string names;
    const Query query{.kind = kinds::config_map,
                      .ns = real.ns,
                      .field_selector = "metadata.name!=c",
                      .metadata_only = metadata_only};
    const auto note_name = [&](JsonView item) {
      if (item["data"].empty() == metadata_only) names += item["metadata"]["name"].string();
    };
    CHECK_FALSE(run(real.executor, real.client->list(query, 2, note_name, [] {})).empty());
    CHECK(names == "abde");
  }
}

TEST_CASE("A reflector follows a real server, with or without streaming lists", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const auto first = real.write(config_map(real, Verb::create, {}));
  RecordingSink sink;
  Reflector reflector(*real.client, {.kind = kinds::config_map, .ns = real.ns}, Trim(kinds::config_map), sink,
                      {.streaming_lists = GENERATE(false, true)});
  const Running running(real.executor, reflector.run());
  REQUIRE(eventually([&] { return !sink.lines().empty(); }));
  real.write(config_map(real, Verb::create, with_data(std::string(900'000, 'x')), "large"));
  real.write(removal(first, first.uid()));
  REQUIRE(eventually([&] { return sink.lines().size() >= 3; }));
  CHECK(sink.lines() == Lines{"listed a", "stored large", "deleted a"});
}

TEST_CASE("A reflector finds a kind that a real server learns late", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const Kind late{"late.example/v1", "Flock"};
  RecordingSink sink;
  Reflector reflector(*real.client, {.kind = late}, Trim(late, {"metadata.labels"}, {}), sink);
  const Running running(real.executor, reflector.run());
  REQUIRE(eventually([&] { return !sink.lines().empty(); }));
  CHECK(sink.lines().front() == "unserved");

  std::string definition = flock_definition;
  for (std::size_t at = 0; (at = definition.find("farm.")) != std::string::npos;)
    definition.replace(at, 4, "late");
  real.cluster.install_crds(definition);
  REQUIRE(eventually([&] { return sink.lines().back() == "listed"; }));
  real.write(real.request(Verb::create, late, "a", {}));
  CHECK(eventually([&] { return sink.lines().back() == "stored a(partial)"; }));
}

TEST_CASE("A real server takes Events and their repeats through both APIs", "[real]") {
  NEEDS_CONTROL_PLANE();
  RealCluster real;
  const auto api = GENERATE(EventApi::events_v1, EventApi::core_v1);
  const auto subject = GENERATE(false, true) ? real.write(config_map(real, Verb::create, {}))
                                             : real.get(kinds::namespace_, real.ns);
  EventRecorder recorder(real.client,
                         {.controller = "example.com/farm", .instance = std::string(200, 'i'), .api = api});
  for (int repeats = 0; repeats < 2; ++repeats) {
    recorder.record(subject, EventType::warning, "Failed", "x" + std::string(2000, '\xff'));
    REQUIRE(eventually([&] { return recorder.idle(); }));
  }
  const auto events =
      run(real.executor,
          real.client->list(
              {.kind = kinds::event, .field_selector = "involvedObject.uid=" + std::string(subject.uid())}));
  REQUIRE(events.size() == 1);
  CHECK(events[0].ns() == (subject.ns().empty() ? "default" : real.ns));
  CHECK((api == EventApi::core_v1 ? events[0]["count"] : events[0]["series"]["count"]).integer() == 2);
}

}  // namespace
}  // namespace troupe::test
