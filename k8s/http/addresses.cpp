#include <algorithm>
#include <array>

#include <boost/asio/ip/address.hpp>
#include <ifaddrs.h>

#include <troupe/base/error.hpp>
#include <troupe/k8s/http/addresses.hpp>
#include <troupe/k8s/http/socket.hpp>

namespace troupe {
namespace {

namespace ip = boost::asio::ip;

/// Without its zone, and as IPv4 if it is a mapped, compatible or NAT64 form of that.
ip::address unwrapped(const std::string& text) {
  auto address = ip::make_address(text.substr(0, text.find('%')));
  if (address.is_v4() || address.is_loopback() || address.is_unspecified()) return address;
  auto prefix = address.to_v6().to_bytes();
  const ip::address_v4 inner({prefix[12], prefix[13], prefix[14], prefix[15]});
  std::fill(prefix.begin() + 12, prefix.end(), 0);
  const bool wraps = std::ranges::any_of(std::array{"::", "::ffff:0:0", "64:ff9b::"}, [&](const char* known) {
    return ip::make_address_v6(known).to_bytes() == prefix;
  });
  return wraps ? inner : address;
}

}  // namespace

bool is_link_local_or_metadata(const std::string& address) {
  // Alibaba's, Azure's, AWS's two and Google's.
  constexpr std::array metadata{"100.100.100.200", "168.63.129.16", "fd00:ec2::254", "fd00:ec2::23",
                                "fd20:ce::254"};
  const auto plain = unwrapped(address);
  if (plain.is_v4() ? plain.to_v4().to_uint() >> 16 == 0xa9fe : plain.to_v6().is_link_local()) return true;
  return std::ranges::any_of(metadata, [&](const char* known) { return ip::make_address(known) == plain; });
}

bool is_this_machine(const std::string& address) {
  const auto plain = unwrapped(address);
  if (plain.is_loopback() || plain.is_unspecified()) return true;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw Error("cannot list this machine's addresses: " + system_message(errno));
  const Handle release([first] { freeifaddrs(first); });
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const auto own = entry->ifa_addr == nullptr ? "" : numeric_host(*entry->ifa_addr);
    if (!own.empty() && unwrapped(own) == plain) return true;
  }
  return false;
}

}  // namespace troupe
