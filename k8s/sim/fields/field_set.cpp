#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/sim/fields/field_set.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

namespace troupe::sim {
namespace {

std::optional<std::string> canonical_step(const std::string& step) {
  if (step.starts_with("f:")) return step;
  if (!step.starts_with("k:") && !step.starts_with("v:")) return std::nullopt;
  try {
    return step.substr(0, 2) + to_text(parse_json(step.substr(2)));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string spell(const std::string& step) {
  const std::string rest = step.substr(2);
  if (step.front() == 'f') return "." + rest;
  if (step.front() == 'v') return "[=" + rest + "]";
  const Json key = parse_json(rest);
  std::string pairs;
  for (const auto& [name, value] : members(key))
    pairs += (pairs.empty() ? "" : ",") + name + "=" + to_text(value);
  return "[" + pairs + "]";
}

void collect_paths(const FieldSet& set, const std::string& prefix, std::vector<std::string>& paths) {
  for (const auto& [step, child] : set.children) {
    if (child.member) paths.push_back(prefix + spell(step));
  }
  for (const auto& [step, child] : set.children) collect_paths(child, prefix + spell(step), paths);
}

template <class Remove>
void remove_children(FieldSet& set, const FieldSet& other, Remove remove) {
  for (const auto& [step, child] : other.children) {
    const auto found = set.children.find(step);
    if (found == set.children.end()) continue;
    remove(found->second, child);
    if (found->second.empty()) set.children.erase(found);
  }
}

}  // namespace

std::optional<FieldSet> FieldSet::decode(const Json& fields_v1) {
  FieldSet set;
  for (const auto& [step, inner] : members(fields_v1)) {
    if (step == ".") {
      set.member = true;
      continue;
    }
    auto canonical = canonical_step(step);
    auto child = decode(inner);
    if (!canonical || !child) return std::nullopt;
    child->member = child->member || child->children.empty();
    set.put(std::move(*canonical), std::move(*child));
  }
  return set;
}

FieldSet FieldSet::of(std::initializer_list<std::string_view> paths) {
  FieldSet set;
  for (const auto path : paths) {
    FieldSet* node = &set;
    for (const auto name : split(path, '.')) {
      if (!name.empty()) node = &node->children["f:" + std::string(name)];
    }
    node->member = true;
  }
  return set;
}

Json FieldSet::encode() const {
  Json::object_t fields;
  if (member && !children.empty()) fields.emplace(".", Json::object());
  for (const auto& [step, child] : children) fields.emplace_hint(fields.end(), step, child.encode());
  return fields;
}

void FieldSet::put(std::string step, FieldSet child) {
  if (!child.empty()) children.insert_or_assign(std::move(step), std::move(child));
}

void FieldSet::add(const FieldSet& other) {
  member = member || other.member;
  for (const auto& [step, child] : other.children) children[step].add(child);
}

void FieldSet::remove(const FieldSet& other) {
  member = member && !other.member;
  remove_children(*this, other, [](FieldSet& ours, const FieldSet& theirs) { ours.remove(theirs); });
}

void FieldSet::remove_subtrees(const FieldSet& other) {
  if (other.member) *this = {};
  remove_children(*this, other, [](FieldSet& ours, const FieldSet& theirs) { ours.remove_subtrees(theirs); });
}

FieldSet FieldSet::intersection(const FieldSet& other) const {
  FieldSet both{.member = member && other.member};
  for (const auto& [step, child] : other.children) {
    if (const auto found = children.find(step); found != children.end()) {
      both.put(step, found->second.intersection(child));
    }
  }
  return both;
}

std::vector<std::string> FieldSet::paths() const {
  std::vector<std::string> all;
  collect_paths(*this, "", all);
  return all;
}

}  // namespace troupe::sim
