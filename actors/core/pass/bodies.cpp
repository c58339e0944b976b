#include <algorithm>

#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/bodies.hpp>
#include <troupe/k8s/objects/carry.hpp>

namespace troupe::detail {

std::string json_string(std::string_view text) {
  std::string literal;
  append_json_string(literal, text);
  return literal;
}

std::string with_members(JsonView object, std::initializer_list<MemberEdit> edits) {
  std::string out = "{";
  out.reserve(object.text().size() + 64);
  const auto add = [&out](std::string_view quoted_name, std::string_view value) {
    if (value.empty()) return;
    if (out.size() > 1) out += ',';
    out.append(quoted_name).append(":").append(value);
  };
  for (const auto& member : object.members()) {
    const auto edited = [&](const MemberEdit& edit) { return member.name.is(edit.first); };
    if (std::ranges::none_of(edits, edited)) add(member.name.text(), member.value.text());
  }
  for (const auto& [name, value] : edits) add(json_string(name), value);
  out += '}';
  return out;
}

std::string with_metadata(JsonView object, std::initializer_list<MemberEdit> edits) {
  return with_members(object, {{"metadata", with_members(object["metadata"], edits)}});
}

std::string with_edit(JsonView original, std::string_view before, std::string edited) {
  if (!original || original == JsonView(before)) return edited;
  return to_text(carry_unknown_fields(parse_json(original.text()), parse_json(before), parse_json(edited)));
}

std::string without_bookkeeping(JsonView object) {
  return with_metadata(object, {{"resourceVersion", ""}, {"generation", ""}, {"managedFields", ""}});
}

}  // namespace troupe::detail
