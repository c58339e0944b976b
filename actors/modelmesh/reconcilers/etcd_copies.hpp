// The copies of the etcd Secret, which give a namespace the controller's own access to etcd.
#pragma once

#include <troupe/actors/modelmesh/reconcilers/reconcilers.hpp>

namespace troupe::modelmesh {

/// Under whatever name the Secret has had. The controller's own namespace has none.
Task<std::vector<Secret>> etcd_copies_in(Context& ctx, const Setup& setup, std::string ns);
/// Also removes those of earlier names, once no Deployment mounts them.
Task<> copy_etcd_secret(Context& ctx, const Setup& setup, Key key);
/// `key` is that of the current one.
Task<> remove_etcd_copies(Context& ctx, const Setup& setup, Key key, Removal removal);

}  // namespace troupe::modelmesh
