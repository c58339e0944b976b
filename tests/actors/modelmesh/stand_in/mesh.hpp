#pragma once

#include <mutex>

#include <troupe/actors/modelmesh/rpc/mesh_api.hpp>
#include <troupe/actors/modelmesh/rpc/rpc.hpp>

namespace troupe::test {

/// What a mesh does with the controller's three calls. It loads nothing: the test says how its models fare.
/// Safe on any thread.
class StandInMesh {
 public:
  using Report = modelmesh::ModelReport;

  struct VModel {
    /// As last sent.
    modelmesh::Registration registration;
    bool auto_delete = false;
    bool first_load_now = false;
    std::string active_id;
  };

  modelmesh::RpcReply answer(std::string_view method, const std::string& body);

  /// Of every active model. At first it is loaded, with one copy.
  void report(Report active);
  /// From now on a new target stays beside the active model, in this phase and state.
  void hold_transitions(modelmesh::VModelPhase phase, Report target);

  std::optional<VModel> vmodel(const std::string& id) const;
  std::size_t size() const;
  /// Such as "setVModel NAME OWNER".
  int count(const std::string& call) const;

 private:
  std::string status_of(const VModel& vmodel) const;

  mutable std::mutex mutex_;
  std::map<std::string, VModel> vmodels_;
  std::map<std::string, int> calls_;
  Report active_{modelmesh::LoadStatus::loaded, {}, {{"pod-1", modelmesh::LoadStatus::loaded}}};
  std::optional<Report> target_;
  modelmesh::VModelPhase phase_ = modelmesh::VModelPhase::defined;
};

/// Serves a mesh over real gRPC on a free loopback port. With `tls` it demands a client certificate.
class MeshServer {
 public:
  explicit MeshServer(std::shared_ptr<StandInMesh> mesh, const std::optional<modelmesh::RpcTls>& tls = {});
  ~MeshServer();

  std::string address() const;
  /// Of the latest call.
  std::string authority() const;
  bool saw_client_certificate() const;

 private:
  struct Service;
  std::unique_ptr<Service> service_;
};

}  // namespace troupe::test
