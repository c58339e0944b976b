#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include <troupe/k8s/http/transport.hpp>

namespace troupe::testing {

/// The resource that a request is for, such as "deployments.apps". Empty for discovery and probes.
std::string resource_of(const HttpRequest& request);

/// What stands between the managers and one cluster, and may refuse to pass on their reads.
class Gateway {
 public:
  class Watch {
   public:
    virtual ~Watch() = default;
    virtual void cut() = 0;
  };

  /// `timer` is that of a block which a fault began.
  void block(const std::string& resource, int status, Handle timer = {});
  void unblock(const std::string& resource) { blocks_.erase(resource); }
  void unblock_all() { blocks_.clear(); }
  void end_faults();

  /// Its own answer, if it does not pass the request on.
  std::optional<HttpResponse> refusal(const HttpRequest& request);
  void carry(const HttpRequest& request, std::weak_ptr<Watch> watch);
  /// All that managers have tried to read, but for Leases.
  const std::set<std::string>& resources_read() const { return resources_read_; }

 private:
  struct Block {
    int status = 0;
    Handle timer;
  };

  std::map<std::string, Block> blocks_;
  std::vector<std::pair<std::string, std::weak_ptr<Watch>>> watches_;
  std::set<std::string> resources_read_;
};

}  // namespace troupe::testing
