#include <fmt/core.h>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/client/api_resource.hpp>

namespace troupe {
namespace {

void add_segment(std::string& path, std::string_view what, std::string_view segment) {
  if (segment.empty()) throw Error(fmt::format("the {} is empty", what));
  if (segment == "." || segment == ".." || segment.find_first_of("/%") != std::string_view::npos) {
    throw Error(fmt::format(R"(the {} "{}" may not be "." or "..", nor hold "/" or "%")", what, segment));
  }
  path += '/';
  path += url_escape(segment);
}

}  // namespace

std::string group_version_path(std::string_view api_version) {
  const auto group = Kind::group_of(api_version);
  std::string path = group.empty() ? "/api" : "/apis";
  if (!group.empty()) add_segment(path, "API group", group);
  add_segment(path, "API version", api_version.substr(api_version.find('/') + 1));
  return path;
}

std::string ApiResource::path(std::string_view ns) const {
  auto path = group_version_path(kind.api_version);
  if (namespaced && !ns.empty()) {
    path += "/namespaces";
    add_segment(path, "namespace", ns);
  }
  add_segment(path, "resource", plural);
  return path;
}

std::string ApiResource::path(const Key& key, std::string_view subresource) const {
  if (namespaced && key.ns.empty())
    throw Error(fmt::format(R"({} "{}" needs a namespace)", kind.name, key.name));
  auto result = path(key.ns);
  add_segment(result, "name", key.name);
  if (!subresource.empty()) add_segment(result, "subresource", subresource);
  return result;
}

void add_query(std::string& target, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  target += target.contains('?') ? '&' : '?';
  target += name;
  target += '=';
  target += url_escape(value);
}

}  // namespace troupe
