#pragma once

#include <list>

#include "tests/actors/modelmesh/stand_in/mesh.hpp"

namespace troupe::test {

/// A mesh and an etcd with no socket, for simulations. Only for one thread.
class SimulatedRpc final : public modelmesh::RpcNetwork, public std::enable_shared_from_this<SimulatedRpc> {
 public:
  /// A mesh at this address never answers.
  static constexpr auto hung_ip = "10.0.0.99";

  explicit SimulatedRpc(std::shared_ptr<StandInMesh> mesh) : mesh_(std::move(mesh)) {}

  std::shared_ptr<modelmesh::RpcChannel> open(const modelmesh::RpcTarget& target) override;
  /// In etcd.
  void put(const std::string& key, const std::string& value);
  std::size_t watches() const { return watches_.size(); }

  /// Asked twice for each call to the mesh: whether the request is lost, and whether the reply is.
  std::function<bool()> loses = [] { return false; };

 private:
  class Channel;
  struct Watch {
    std::string from;
    std::string to;
    std::uint64_t revision;
    std::function<bool(const std::string&)> send;
  };
  struct Entry {
    std::string value;
    std::uint64_t revision;
  };

  std::string range(const std::string& request) const;
  void catch_up(Watch& watch) const;

  std::shared_ptr<StandInMesh> mesh_;
  std::map<std::string, Entry> keys_;
  std::uint64_t revision_ = 1;
  std::list<Watch> watches_;
};

}  // namespace troupe::test
