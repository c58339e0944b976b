// The ports of each domain. Its pods may share a host's network, so no two get the same number.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <troupe/base/time.hpp>

namespace troupe::kuscia {

using Ports = std::vector<std::int32_t>;
/// By namespace.
using PortsByDomain = std::map<std::string, Ports>;

class PortPool {
 public:
  static constexpr std::int32_t first = 20000;
  static constexpr std::int32_t last = 32766;
  /// How long a port that was handed out is kept for an object that never comes.
  static constexpr Duration promise = 300s;

  /// Replaces what `holder` holds; no ports release it. A holder that `listens` fulfils their promises.
  void hold(const std::string& holder, PortsByDomain ports, bool listens);
  /// A random free port and the next free ones. Throws Error, and takes none, if there are too few.
  Ports allocate(const std::string& ns, std::size_t count, Time now,
                 const std::function<std::uint64_t()>& random);

 private:
  struct Domain {
    std::map<std::int32_t, int> holders;
    /// Each until its time.
    std::map<std::int32_t, Time> promised;
    std::deque<std::pair<Time, std::int32_t>> expiries;

    bool is_free(std::int32_t port) const { return !holders.contains(port) && !promised.contains(port); }
    void expire(Time now);
  };

  std::map<std::string, Domain> domains_;
  std::map<std::string, PortsByDomain> held_;
};

}  // namespace troupe::kuscia
