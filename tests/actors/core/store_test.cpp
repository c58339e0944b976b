#include <random>

#include <troupe/actors/core/cache/store.hpp>

#include "tests/actors/core/rig.hpp"

using namespace troupe;

TEST_CASE("A store gives back exactly what it was given, whatever the objects' size and likeness") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const auto pick = [&](std::size_t count) { return std::to_string(random() % count); };
  const auto some_text = [&] {
    const auto length = std::array<std::size_t, 4>{0, 300, 5000, 20000}.at(random() % 4);
    const auto letters = 1 + random() % 26;
    std::string text(length, 'a');
    for (auto& letter : text) letter = static_cast<char>('a' + random() % letters);
    return text;
  };
  Store store;
  std::map<Key, Object> model;
  for (int step = 0; step < 600; ++step) {
    const Key key{"ns" + pick(3), "name" + pick(40)};
    const ConfigMap config{.metadata = {.name = key.name,
                                        .ns = key.ns,
                                        .labels = {{"tier", pick(3)}},
                                        .owner_references = {{.uid = pick(4)}}},
                           .data = {{"text", some_text()}}};
    const auto after = random() % 5 == 0 ? Object() : Object::from_compact(encode(config), random() % 2 == 0);
    const auto before = store.find(key.ns, key.name);
    REQUIRE(before.view().text() == model[key].view().text());
    REQUIRE(before.partial() == model[key].partial());
    store.replace(before, after);
    model[key] = after;
    if (step % 20 != 0) continue;

    const auto ns = random() % 2 == 0 ? "" : key.ns;
    const auto selector = Selector::parse(std::array{"", "tier=1", "tier!=1"}.at(random() % 3));
    const auto owner = random() % 2 == 0 ? "" : pick(4);
    std::vector<Key> expected;
    for (const auto& [name, object] : model) {
      if (!object || (!ns.empty() && name.ns != ns) || !selector.matches(object.metadata()["labels"]))
        continue;
      if (owner.empty() || decode<ConfigMap>(object).metadata.owner_references.front().uid == owner)
        expected.push_back(name);
    }
    std::vector<Object> found;
    store.select(ns, selector, owner, [&](const Object& each) { found.push_back(each); });
    REQUIRE(std::ranges::equal(found, expected, {}, &Object::key));
  }
}
