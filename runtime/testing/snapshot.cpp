// What two runs must agree on: the objects, without what depends on when and how often they were written.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/runtime/testing/world.hpp>

namespace troupe::testing {
namespace {

using Names = std::map<std::string, std::string, std::less<>>;

constexpr auto hub_stamp = "troupe.internal/hub";

// It is NAMESPACE/UID@RESOURCEVERSION.
std::string masked_stamp(const std::string& stamp) { return stamp.substr(0, stamp.find('/')) + "/<hub>"; }

bool is_time(std::string_view text) {
  return text.size() >= 20 && text.size() <= 30 && text[4] == '-' && text[10] == 'T' && text.back() == 'Z';
}

void mask(Json& value, const Names& by_uid) {
  if (value.is_structured()) {
    for (auto& part : value) mask(part, by_uid);
  } else if (const auto* text = value.get_ptr<const std::string*>()) {
    if (const auto owner = by_uid.find(*text); owner != by_uid.end()) {
      value = "<uid of " + owner->second + ">";
    } else if (is_time(*text)) {
      value = "<time>";
    }
  }
}

std::string comparable(const Object& object, const Names& by_uid) {
  auto tree = object.tree();
  auto& metadata = tree["metadata"];
  for (const auto* field : {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"})
    metadata.erase(field);
  if (metadata.contains("annotations")) {
    auto& annotations = metadata["annotations"];
    annotations.erase("deprecated.daemonset.template.generation");
    if (annotations.contains(hub_stamp))
      annotations[hub_stamp] = masked_stamp(annotations[hub_stamp].get<std::string>());
  }
  // A child may be written more often in one run than in another; that its status is current is what counts.
  if (tree.contains("status") && tree["status"].is_object() &&
      tree["status"].value("observedGeneration", Json()) == object.generation()) {
    tree["status"]["observedGeneration"] = "<current>";
  }
  mask(tree, by_uid);
  for (const auto* field : {"ownerReferences", "finalizers"}) {
    if (metadata.contains(field)) std::sort(metadata[field].begin(), metadata[field].end());
  }
  return to_text(tree);
}

}  // namespace

StringMap Simulation::snapshot() {
  std::map<std::string, Object> objects;
  Names by_uid;
  for (auto& [name, cluster] : clusters_) {
    for (const auto& kind : world_->endpoint(name).kinds) {
      if (kind.name == "CustomResourceDefinition") continue;
      try {
        for (const auto& object : cluster.list(kind, "")) {
          const auto label = fmt::format("{} {} {}", name, kind.name, object.key().str());
          objects[label] = object;
          by_uid[std::string(object.uid())] = label;
        }
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::unserved) throw;
      }
    }
  }
  StringMap snapshot;
  for (const auto& [label, object] : objects) snapshot[label] = comparable(object, by_uid);
  return snapshot;
}

}  // namespace troupe::testing
