#include <troupe/k8s/sim/kinds/resource.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

// The two groups of Events hold the same objects under other field names.
void rename_event_fields(Json& event, bool to_core) {
  static constexpr std::array<std::pair<const char*, const char*>, 7> names{
      {{"involvedObject", "regarding"},
       {"message", "note"},
       {"reportingComponent", "reportingController"},
       {"source", "deprecatedSource"},
       {"firstTimestamp", "deprecatedFirstTimestamp"},
       {"lastTimestamp", "deprecatedLastTimestamp"},
       {"count", "deprecatedCount"}}};
  for (auto [from, to] : names) {
    if (to_core) std::swap(from, to);
    if (!event.contains(from)) continue;
    event[to] = std::move(event[from]);
    event.erase(from);
  }
  for (const char* name : {to_core ? "reportingComponent" : "reportingController", "reportingInstance"}) {
    if (!text_at(event, name).empty()) continue;
    event[name] = "";
    if (!to_core) event.erase(name);
  }
}

}  // namespace

bool Admission::creating() const { return old.is_null(); }

std::vector<std::string> Resource::subresources() const {
  std::vector<std::string> all;
  if (is("Namespace")) all.emplace_back("finalize");
  if (is("ServiceAccount")) all.emplace_back("token");
  if (is(has_scale)) all.emplace_back("scale");
  if (is(has_status)) all.emplace_back("status");
  return all;
}

Object Resource::present(const Object& stored) const {
  if (!stored || stored["apiVersion"].is(kind.api_version)) return stored;
  Json tree = stored.tree();
  tree["apiVersion"] = kind.api_version;
  if (is("Event")) rename_event_fields(tree, kind.group().empty());
  return to_object(tree);
}

Object to_object(const Json& tree) {
  std::string text;
  const auto append = [&](std::string_view name, const Json& value) {
    text += text.empty() ? '{' : ',';
    append_json_string(text, name);
    text += ':';
    text += to_text(value);
  };
  for (const char* name : {"apiVersion", "kind", "metadata"}) append(name, at(tree, name));
  for (const auto& [name, value] : members(tree)) {
    if (name != "apiVersion" && name != "kind" && name != "metadata") append(name, value);
  }
  text += '}';
  return Object::from_compact(text);
}

}  // namespace troupe::sim
