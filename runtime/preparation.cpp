#include <map>

#include <troupe/runtime/preparation.hpp>

namespace troupe {
namespace {

/// By family. Written only while a program makes its families, before any thread starts.
std::map<std::string, Preparation>& preparations() {
  static std::map<std::string, Preparation> all;
  return all;
}

}  // namespace

void set_preparation(Family& family, Preparation preparation) {
  preparations()[family.name()] = std::move(preparation);
}

Preparation preparation_of(const Family& family) {
  const auto found = preparations().find(family.name());
  return found == preparations().end() ? nullptr : found->second;
}

}  // namespace troupe
