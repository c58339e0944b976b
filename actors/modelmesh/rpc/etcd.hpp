// Follows the keys that a mesh keeps in etcd, which is how it tells of a change.
#pragma once

#include <mutex>

#include <troupe/actors/modelmesh/rpc/etcd_config.hpp>
#include <troupe/actors/modelmesh/rpc/mesh_api.hpp>
#include <troupe/base/semaphore.hpp>

namespace troupe::modelmesh {

/// One connection, to one member at a time, for all namespaces. Safe on any thread.
class Etcd {
 public:
  struct Session {
    std::size_t number = 0;
    std::shared_ptr<RpcChannel> channel;
    StringMap metadata;
  };

  /// Throws Error if the certificates cannot be used.
  Etcd(std::shared_ptr<RpcNetwork> network, EtcdConfig config);

  const EtcdConfig& config() const { return config_; }
  /// Logs in, if that is needed and has not been done.
  Task<Session> session();
  /// The next session is with the next member, and logs in again. Of several reports, the first counts.
  void failed(const Session& session);

 private:
  std::shared_ptr<RpcNetwork> network_;
  EtcdConfig config_;
  Semaphore logging_in_{1};
  std::mutex mutex_;
  Session current_;
  bool logged_in_ = false;
};

/// Is told of each vmodel that may have changed, on any thread.
using OnVModel = std::function<void(const VModelName&)>;

/// Where one namespace's mesh has its keys.
struct MeshKeys {
  std::string ns;
  std::string prefix;
};

// Each tells of all that is there, and then of each change, through any outage. Neither ever ends.
Task<> follow_vmodels(std::shared_ptr<Etcd> etcd, MeshKeys mesh, OnVModel on_vmodel);
Task<> follow_models(std::shared_ptr<Etcd> etcd, MeshKeys mesh, OnVModel on_vmodel);

}  // namespace troupe::modelmesh
