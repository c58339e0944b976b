#include <algorithm>

#include <troupe/base/error.hpp>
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

std::string Trim::own_managed_fields(JsonView entries) const {
  std::string kept = "[";
  for (const auto entry : entries.elements()) {
    const auto manager = entry["manager"];
    if (std::ranges::none_of(managers_, [&](const auto& name) { return manager.is(name); })) continue;
    if (entry["subresource"]) continue;
    separate(kept);
    kept += '{';
    add_member(kept, R"("manager")", manager.text());
    if (entry["operation"].is("Apply")) {
      const auto fields = entry["fieldsV1"];
      add_member(kept, R"("fieldsV1")", fields ? fields.text() : "{}");
    }
    kept += '}';
  }
  return kept.size() == 1 ? "" : kept + "]";
}

void Trim::copy_metadata(std::string& out, JsonView metadata) const {
  add_member(out, R"("metadata")", "{");
  for (const auto& [name, value] : metadata.members()) {
    if (!name.is("managedFields")) {
      add_member(out, name.text(), value.text());
    } else if (!managers_.empty()) {
      const auto own = own_managed_fields(value);
      if (!own.empty()) add_member(out, name.text(), own);
    }
  }
  out += '}';
}

std::string Trim::trimmed(JsonView object) const {
  std::string text;
  text.reserve(opening_.size() + object.text().size());
  text = opening_;
  if (projects()) {
    project(text, object, projection_);
  } else {
    for (const auto& [name, value] : object.members()) {
      if (name.is("metadata")) {
        copy_metadata(text, value);
      } else if (!name.is("apiVersion") && !name.is("kind")) {
        add_member(text, name.text(), value.text());
      }
    }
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
