#include <algorithm>
#include <utility>

#include <troupe/base/error.hpp>
#include <troupe/base/json_scan.hpp>
#include <troupe/k8s/client/trim.hpp>

namespace troupe {
namespace {

void separate(std::string& out) {
  if (out.back() != '{' && out.back() != '[') out += ',';
}

void add_member(std::string& out, std::string_view quoted_name, std::string_view value) {
  separate(out);
  out += quoted_name;
  out += ':';
  out += value;
}

/// `cursor` has just given the name.
void copy_member(std::string& out, JsonView name, JsonCursor& cursor) {
  cursor.take_value();
  separate(out);
  out += std::string_view(name.text().begin(), cursor.position());
}

struct ManagedEntry {
  JsonView manager, operation, subresource, fields;
};

ManagedEntry read_managed_entry(JsonCursor& cursor) {
  ManagedEntry entry;
  if (!cursor.enter('{')) {
    cursor.take_value();
    return entry;
  }
  while (cursor.more()) {
    const auto name = cursor.take_name().raw_string();
    const auto value = cursor.take_value();
    if (name == "manager") entry.manager = value;
    if (name == "operation") entry.operation = value;
    if (name == "subresource") entry.subresource = value;
    if (name == "fieldsV1") entry.fields = value;
  }
  return entry;
}

bool readable(std::string_view text) {
  try {
    check_json(text);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void Trim::Field::add(std::string_view path) {
  const auto dot = path.find('.');
  auto child = std::ranges::find(children, path.substr(0, dot), &Field::name);
  const bool kept_whole = child != children.end() && child->children.empty();
  if (child == children.end()) child = children.insert(child, Field{std::string(path.substr(0, dot))});
  if (dot == std::string_view::npos) {
    child->children.clear();
  } else if (!kept_whole) {
    child->add(path.substr(dot + 1));
  }
}

Trim::Field Trim::with_identity(const std::vector<std::string>& paths) {
  Field root;
  for (const auto* name : {"name", "namespace", "uid", "resourceVersion", "deletionTimestamp"}) {
    root.add(std::string("metadata.") + name);
  }
  for (const auto& path : paths) {
    if (path != "metadata") {
      root.add(path);
      continue;
    }
    for (const auto* name :
         {"labels", "annotations", "ownerReferences", "finalizers", "generation", "creationTimestamp"}) {
      root.add(std::string("metadata.") + name);
    }
  }
  return root;
}

Trim::Trim(const Kind& kind, const std::vector<std::string>& projection, std::vector<std::string> managers)
    : opening_(R"({"apiVersion":)"), managers_(std::move(managers)) {
  append_json_string(opening_, kind.api_version);
  opening_ += R"(,"kind":)";
  append_json_string(opening_, kind.name);
  if (!projection.empty()) projection_ = with_identity(projection);
}

void Trim::project(std::string& out, JsonView value, const Field& field) {
  for (const auto& child : field.children) {
    const auto member = value[child.name];
    if (!member) continue;
    separate(out);
    append_json_string(out, child.name);
    out += ':';
    if (child.children.empty() || !member.is_object()) {
      out += member.text();
      continue;
    }
    out += '{';
    project(out, member, child);
    out += '}';
  }
}

void Trim::copy_own_managed_fields(std::string& out, JsonCursor& entries) const {
  bool any = false;
  while (entries.more()) {
    const auto entry = read_managed_entry(entries);
    const auto is_manager = [&](const auto& name) { return entry.manager.is(name); };
    if (entry.subresource || std::ranges::none_of(managers_, is_manager)) continue;
    if (!std::exchange(any, true)) add_member(out, R"("managedFields")", "[");
    separate(out);
    out += '{';
    add_member(out, R"("manager")", entry.manager.text());
    if (entry.operation.is("Apply"))
      add_member(out, R"("fieldsV1")", entry.fields ? entry.fields.text() : "{}");
    out += '}';
  }
  if (any) out += ']';
}

void Trim::copy_metadata(std::string& out, JsonCursor& metadata) const {
  add_member(out, R"("metadata")", "{");
  while (metadata.more()) {
    if (const auto name = metadata.take_name(); !name.is("managedFields")) {
      copy_member(out, name, metadata);
    } else if (!managers_.empty() && metadata.enter('[')) {
      copy_own_managed_fields(out, metadata);
    } else {
      metadata.take_value();
    }
  }
  out += '}';
}

void Trim::copy_members(std::string& out, JsonView object) const {
  JsonCursor cursor(object.text());
  if (!cursor.enter('{')) return;
  while (cursor.more()) {
    const auto name = cursor.take_name();
    if (name.is("metadata") && cursor.enter('{')) {
      copy_metadata(out, cursor);
    } else if (name.is("apiVersion") || name.is("kind")) {
      cursor.take_value();
    } else {
      copy_member(out, name, cursor);
    }
  }
}

std::string Trim::trimmed(JsonView object) const {
  std::string text;
  text.reserve(opening_.size() + object.text().size());
  text = opening_;
  if (projects()) {
    project(text, object, projection_);
  } else {
    copy_members(text, object);
  }
  text += '}';
  return text;
}

Object Trim::named(std::string_view text, bool partial) {
  auto kept = Object::from_compact(text, partial);
  if (kept.name().empty()) throw Error("the server sent an object without a name");
  return kept;
}

Object Trim::keep_checked(JsonView object) const { return named(trimmed(object), projects()); }

Object Trim::keep(JsonView object) const {
  auto text = trimmed(object);
  if (readable(text)) return named(text, projects());
  text = opening_;
  project(text, object, with_identity({}));
  check_json(text += '}');
  return named(text, true);
}

bool same_content(const Object& left, const Object& right) {
  const auto around_version = [](const Object& object) {
    const auto text = object.view().text();
    const auto version = object.resource_version();
    if (version.empty()) return std::pair(text, std::string_view());
    const auto start = static_cast<std::size_t>(version.data() - text.data());
    return std::pair(text.substr(0, start), text.substr(start + version.size()));
  };
  return around_version(left) == around_version(right);
}

}  // namespace troupe
