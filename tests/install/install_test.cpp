// What deploy/ is made from, and the scripts in this folder.
#include <troupe/troupe.hpp>

#include "tests/runtime/cli/programs.hpp"

namespace troupe::test {
namespace {

/// The paths of the objects in a schema that would lose a field that it does not name.
Words pruning_parts(const Json& schema, const std::string& path = "") {
  Words paths;
  if (schema.value("type", "") == "object" && !schema.contains("additionalProperties") &&
      !schema.contains("x-kubernetes-preserve-unknown-fields") && path != ".metadata")
    paths.push_back(path);
  const auto properties = schema.value("properties", Json::object());
  for (const auto& [name, part] : properties.items()) paths = paths + pruning_parts(part, path + "." + name);
  for (const auto* keyword : {"items", "additionalProperties"}) {
    if (schema.contains(keyword)) paths = paths + pruning_parts(schema[keyword], path + "[]");
  }
  return paths;
}

TEST_CASE("Every CRD that the program prints keeps unknown fields at every level") {
  for (const auto* family : {"nexus", "efa", "modelmesh", "optimize", "kuscia"}) {
    for (const auto& crd : parse_yaml_documents(succeed(run({troupe_program, "crds", family})))) {
      CAPTURE(crd["metadata"]["name"]);
      for (const auto& version : crd["spec"]["versions"])
        CHECK(pruning_parts(version["schema"]["openAPIV3Schema"]) == Words{});
    }
  }
}

TEST_CASE("The committed CRDs and roles are those that the program prints") {
  succeed(run({"python3", source_folder() / "scripts/manifests.py", "--check", "--program", troupe_program}));
}

TEST_CASE("The image records the package of each library that it holds") {
  script_passes("install/image_records.py");
}

TEST_CASE("The chart and the kustomization render what their values and components say", "[real]") {
  NEEDS_CONTROL_PLANE();  // For its kubectl.
  script_passes("install/rendering.py");
}

TEST_CASE("The alerts fire when they should, and they and the dashboard name only served metrics", "[real]") {
  NEEDS_CONTROL_PLANE();
  script_passes("install/monitoring.py");
}

TEST_CASE("The documented installs work word for word, and an upgrade loses nothing", "[real]") {
  NEEDS_CONTROL_PLANE();
  script_passes("install/real.py");
}

}  // namespace
}  // namespace troupe::test
