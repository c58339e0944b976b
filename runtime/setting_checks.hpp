// Rules for Setting::check() that several families need.
#pragma once

#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe {

/// An empty name passes: it means the default, or all.
inline void check_namespace(const std::string& name) {
  if (!name.empty() && !is_dns_label(name)) throw Error("not the name of a namespace");
}

}  // namespace troupe
