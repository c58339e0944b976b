#include <fmt/format.h>

#include <troupe/actors/kuscia/common/port_pool.hpp>
#include <troupe/base/error.hpp>

namespace troupe::kuscia {

void PortPool::Domain::expire(Time now) {
  for (; !expiries.empty() && expiries.front().first <= now; expiries.pop_front()) {
    const auto entry = promised.find(expiries.front().second);
    if (entry != promised.end() && entry->second <= now) promised.erase(entry);
  }
}

void PortPool::hold(const std::string& holder, PortsByDomain ports, bool listens) {
  for (const auto& [ns, numbers] : ports) {
    auto& domain = domains_[ns];
    for (const auto port : numbers) {
      ++domain.holders[port];
      if (listens) domain.promised.erase(port);
    }
  }
  for (const auto& [ns, numbers] : held_[holder]) {
    auto& holders = domains_[ns].holders;
    for (const auto port : numbers) {
      if (--holders[port] == 0) holders.erase(port);
    }
  }
  if (ports.empty()) {
    held_.erase(holder);
  } else {
    held_[holder] = std::move(ports);
  }
}

Ports PortPool::allocate(const std::string& ns, std::size_t count, Time now,
                         const std::function<std::uint64_t()>& random) {
  constexpr std::int32_t size = last - first + 1;
  constexpr int tries = 10;
  auto& domain = domains_[ns];
  domain.expire(now);

  std::int32_t offset = 0;
  for (int attempt = 0; attempt < tries; ++attempt) {
    offset = static_cast<std::int32_t>(random() % size);
    if (domain.is_free(first + offset)) break;
  }
  Ports ports;
  for (std::int32_t step = 0; step < size && ports.size() < count; ++step) {
    const auto port = first + ((offset + step) % size);
    if (domain.is_free(port)) ports.push_back(port);
  }
  if (ports.size() < count) {
    throw Error(fmt::format("domain {} has {} free ports, and {} are needed", ns, ports.size(), count));
  }
  const auto until = now + std::chrono::floor<std::chrono::seconds>(promise);
  for (const auto port : ports) {
    domain.promised[port] = until;
    domain.expiries.emplace_back(until, port);
  }
  return ports;
}

}  // namespace troupe::kuscia
