#include <fmt/format.h>

#include <troupe/actors/kuscia/common/labels.hpp>
#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {

std::string Sides::lack_of(std::string_view domain) const {
  return foreign.contains(domain) ? not_a_domains(std::string(domain))
                                  : fmt::format("namespace {:?} not found", domain);
}

Side Sides::of(std::string_view domain) const {
  const auto found = of_domain.find(domain);
  if (found == of_domain.end()) throw Error(lack_of(domain));
  return found->second;
}

bool Sides::leads(const Metadata& object, std::string_view initiator) const {
  const auto stated = value_of(object.annotations, annotation::self_as_initiator);
  if (stated == "true" || stated == "false") return stated == "true";
  return knows(initiator) && !is_partner(initiator);
}

Task<Sides> read_sides(const Attempt& attempt, std::set<std::string> domains, std::string home) {
  Sides sides;
  for (const auto& domain : domains) {
    if (!is_dns_label(domain)) continue;
    const auto space = co_await attempt.find(kinds::namespace_, domain);
    if (!space) continue;
    if (!is_domains(*space, home)) {
      sides.foreign.insert(domain);
      continue;
    }
    auto& side = sides.of_domain[domain] = Side::own;
    if (space->label(label::role) != "partner") continue;
    side = space->label(label::protocols) == "bfia" ? Side::bfia_partner : Side::kuscia_partner;
  }
  co_return sides;
}

std::string only_among(std::string_view list, char separator, const std::set<std::string>& parties) {
  std::string left;
  for (const auto domain : split(list, separator)) {
    if (!parties.contains(std::string(domain))) continue;
    if (!left.empty()) left += separator;
    left += domain;
  }
  return left;
}

bool is_bfia(const Metadata& object) {
  return !value_of(object.annotations, annotation::bfia_parties).empty() ||
         value_of(object.labels, label::protocol_type) == "bfia";
}

}  // namespace troupe::kuscia
