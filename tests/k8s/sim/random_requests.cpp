#include "tests/k8s/sim/random_requests.hpp"

#include <random>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>

namespace troupe::sim {
namespace {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : bits_(seed), kind_(seed % 3) {}

  std::string line() {
    const std::string collection =
        std::array{"configmaps", "example.test/v1:widgets", "apps/v1:deployments"}[kind_];
    const std::string name = pick({"a", "a", "a", "b"});
    const std::string path = collection + "/" + name;
    const std::string manager = pick({"one", "two", "three"});
    const std::string part = kind_ != 0 && one_in(5) ? "/status" : "";
    const std::string dry_run = one_in(12) ? "&dryRun=All" : "";
    Json body = object(name);
    const auto write = [&](std::string_view verb, const std::string& target) {
      return fmt::format("* {}@{} {}{} !{}", verb, manager, target,
                         target.contains('?') || dry_run.empty() ? dry_run : "?dryRun=All", to_text(body));
    };
    switch (bits_() % 12) {
      case 0: return write("POST", collection);
      case 1: return "* GET " + collection + pick({"", "?labelSelector=x", "?labelSelector=x!=1,y"});
      case 2: return "* DELETE " + path;
      case 3: body["metadata"]["resourceVersion"] = "$rv"; return write("PUT", path + part);
      case 4: body["metadata"][pick({"labels", "finalizers", "annotations"})] = nullptr; [[fallthrough]];
      case 5: return write("MERGE", path + part);
      case 6: return write(kind_ == 1 ? "MERGE" : "STRATEGIC", path + part);
      case 7: body = json_patch(); return write("JSON", path);
      default: return write("APPLY", path + part + pick({"?force=true", "?force=false"}));
    }
  }

 private:
  bool one_in(unsigned odds) { return bits_() % odds == 0; }
  std::string pick(std::initializer_list<const char*> choices) {
    return *(choices.begin() + (bits_() % choices.size()));
  }
  int number() { return static_cast<int>(bits_() % 3); }

  // Some of them, in any order.
  std::vector<std::string> some(std::initializer_list<const char*> choices) {
    std::vector<std::string> chosen;
    for (const char* choice : choices) {
      if (one_in(2))
        chosen.insert(chosen.begin() + static_cast<std::ptrdiff_t>(bits_() % (chosen.size() + 1)), choice);
    }
    return chosen;
  }

  void add_strings(Json& parent, const char* name) {
    for (const std::string& key : some({"x", "y"})) parent[name][key] = pick({"1", "2"});
  }

  Json json_patch() {
    Json operation;
    operation["op"] = pick({"add", "remove", "replace", "test"});
    operation["path"] = pick({"/metadata/labels/x", "/metadata/annotations/y"});
    operation["value"] = pick({"1", "2"});
    return Json::array({operation});
  }

  Json object(const std::string& name) {
    Json object{{"apiVersion", std::array{"v1", "example.test/v1", "apps/v1"}[kind_]},
                {"kind", std::array{"ConfigMap", "Widget", "Deployment"}[kind_]},
                {"metadata", {{"name", name}}}};
    add_strings(object["metadata"], "labels");
    if (one_in(3)) add_strings(object["metadata"], "annotations");
    if (one_in(5)) object["metadata"]["finalizers"].push_back(pick({"example.test/x", "example.test/y"}));
    if (kind_ == 0) add_strings(object, "data");
    if (kind_ == 1) fill_widget(object);
    if (kind_ == 2) fill_deployment(object);
    return object;
  }

  void fill_widget(Json& widget) {
    Json& spec = widget["spec"];
    spec["size"] = number();
    if (one_in(2)) spec["color"] = pick({"red", "blue"});
    for (const char* map : {"settings", "selector", "free"}) add_strings(spec, map);
    for (const std::string& tag : some({"p", "q", "r"})) spec["tags"].push_back(tag);
    for (const std::string& arg : some({"p", "q"})) spec["args"].push_back(arg);
    for (const std::string& part : some({"p", "q", "r"})) {
      Json& item = spec["parts"].emplace_back(Json{{"name", part}});
      if (one_in(2)) item["count"] = number();
    }
    if (one_in(2)) widget["status"]["phase"] = pick({"Ready", "Broken"});
  }

  void fill_deployment(Json& deployment) {
    Json& spec = deployment["spec"];
    if (one_in(2)) spec["replicas"] = number();
    if (one_in(4)) spec["paused"] = one_in(2);
    spec["selector"]["matchLabels"]["app"] = "a";
    spec["template"]["metadata"]["labels"]["app"] = "a";
    Json& pod = spec["template"]["spec"];
    add_strings(pod, "nodeSelector");
    std::vector<std::string> names = some({"p", "q"});
    names.emplace_back("main");
    for (const std::string& name : names) {
      Json& container = pod["containers"].emplace_back(Json{{"name", name}});
      container["image"] = pick({"web", "web:1"});
      for (const std::string& variable : some({"P", "Q", "R"}))
        container["env"].push_back({{"name", variable}, {"value", pick({"1", "2"})}});
      if (one_in(3)) container["resources"]["limits"]["cpu"] = pick({"0.5", "1"});
      if (one_in(3)) container["ports"].push_back({{"containerPort", 80 + number()}});
    }
    if (one_in(2)) deployment["status"]["replicas"] = number();
  }

  std::mt19937_64 bits_;
  std::size_t kind_;
};

}  // namespace

std::vector<std::string> random_requests(std::uint64_t seed, int count) {
  Generator generator(seed);
  std::vector<std::string> lines(static_cast<std::size_t>(count));
  for (std::string& line : lines) line = generator.line();
  return lines;
}

}  // namespace troupe::sim
