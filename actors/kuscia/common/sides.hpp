// Which domains this control plane runs, and which belong to partners.
#pragma once

#include <set>

#include <troupe/actors/kuscia/common/attempts.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe::kuscia {

enum class Side : std::uint8_t { own, kuscia_partner, bfia_partner };

/// As their Namespaces say. A domain without one of its own is absent.
struct Sides {
  std::map<std::string, Side, std::less<>> of_domain;
  /// The names of namespaces that exist, but are no domain's.
  std::set<std::string, std::less<>> foreign;

  bool knows(std::string_view domain) const { return of_domain.contains(domain); }
  /// Why it does not know the domain.
  std::string lack_of(std::string_view domain) const;
  /// Both throw Error for a domain without a Namespace.
  Side of(std::string_view domain) const;
  bool is_partner(std::string_view domain) const { return of(domain) != Side::own; }
  /// Whether this control plane leads the object, rather than follows a partner's.
  bool leads(const Metadata& object, std::string_view initiator) const;
};

/// `home` is the own domain.
Task<Sides> read_sides(const Attempt& attempt, std::set<std::string> domains, std::string home);

/// A joined list of domains, without those that are not among `parties`.
std::string only_among(std::string_view list, char separator, const std::set<std::string>& parties);

/// Its partners speak the BFIA protocol rather than Kuscia's.
bool is_bfia(const Metadata& object);

}  // namespace troupe::kuscia
