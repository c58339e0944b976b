// Kuscia's controllers inside a program of your own, which keeps its own flags, signals and listeners.
#pragma once

#include <troupe/actors/kuscia/kuscia.hpp>
#include <troupe/runtime/manager.hpp>

namespace troupe::kuscia {

/// It runs from when it is made: it checks the CRDs, and then works whenever it holds the Lease.
class Server {
 public:
  Server(const std::shared_ptr<Host>& host, ClusterConfig cluster, const Options& options,
         const Registrations& controllers = all_controllers());

  const std::string& name() const { return name_; }
  /// Until the CRDs have been found and the cluster answers; it need not lead. Throws Error if it has failed
  /// or been stopped.
  Task<> wait_ready() const;
  /// Lets running passes end, and hands the Lease back.
  void stop() { manager_.stop(); }
  /// Until it has ended. Throws Error unless stop() was the cause.
  Task<> wait() const;

 private:
  std::string name_;
  Manager manager_;
};

}  // namespace troupe::kuscia
