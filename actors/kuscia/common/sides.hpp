// Which domains this control plane runs, and which belong to partners.
#pragma once

#include <set>

#include <troupe/actors/kuscia/common/attempts.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::kuscia {

enum class Side : std::uint8_t { own, kuscia_partner, bfia_partner };

/// As their Namespaces say. A domain without one is absent.
struct Sides {
  std::map<std::string, Side, std::less<>> of_domain;

  bool knows(std::string_view domain) const { return of_domain.contains(domain); }
  /// Both throw Error for a domain without a Namespace.
  Side of(std::string_view domain) const;
  bool is_partner(std::string_view domain) const { return of(domain) != Side::own; }
  /// Whether this control plane leads the object, rather than follows a partner's.
  bool leads(const Metadata& object, std::string_view initiator) const;
};

Task<Sides> read_sides(const Attempt& attempt, std::set<std::string> domains);

/// Its partners speak the BFIA protocol rather than Kuscia's.
bool is_bfia(const Metadata& object);

}  // namespace troupe::kuscia
