// The Secret that tells the mesh, and this controller, how to reach etcd.
#pragma once

#include <troupe/actors/modelmesh/rpc/rpc.hpp>
#include <troupe/base/go_json.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::modelmesh {

struct EtcdConfig {
  std::vector<RpcTarget> members;
  std::string user;
  std::string password;
  std::string root_prefix;

  bool operator==(const EtcdConfig&) const = default;
};

/// Both throw Error, which names keys and never values.
EtcdConfig read_etcd_config(const Secret& secret);
/// The data of its copy in another namespace, whose mesh has a prefix of its own.
BytesMap etcd_data_for(const Secret& secret, std::string_view ns, GoEscapes escapes);

/// The keys that hold its certificates; none if it cannot be read.
std::vector<std::string> etcd_file_keys(const Secret& secret);
/// As a copy has, and the Secret that an administrator writes has not.
bool has_prefix_of_its_namespace(const Secret& secret);
std::string namespace_prefix(std::string_view root_prefix, std::string_view ns);

}  // namespace troupe::modelmesh
