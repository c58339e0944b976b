#include <fmt/format.h>

#include <troupe/actors/kuscia/deployments/plan.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/go_json.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

// Leaves room for a port's name.
constexpr std::size_t longest_prefix = 48;

Party identity_of(const DeployedParty& plan) { return {plan.domain(), plan.party.role}; }

void apply_overrides(DeployTemplate& chosen, const DeploymentOverrides& overrides) {
  if (overrides.replicas) chosen.replicas = overrides.replicas;
  if (!overrides.spec.affinity.is_null()) chosen.spec.affinity = overrides.spec.affinity;
  for (const auto& changes : overrides.spec.containers) {
    for (auto& container : chosen.spec.containers) {
      if (container.name != changes.name) continue;
      if (!changes.resources.requests.empty()) container.resources.requests = changes.resources.requests;
      if (!changes.resources.limits.empty()) container.resources.limits = changes.resources.limits;
    }
  }
}

}  // namespace

void validate(const KusciaDeploymentSpec& spec) {
  if (spec.parties.empty()) throw Error("parties can't be empty");
  for (const auto& party : spec.parties) {
    const auto& prefix = party.service_name_prefix;
    if (prefix.empty() || (is_dns_label(prefix) && prefix.size() <= longest_prefix && prefix.front() >= 'a'))
      continue;
    throw Error(
        fmt::format("serviceNamePrefix of {} must be at most {} lower-case letters, digits and hyphens, "
                    "begin with a letter and not end with a hyphen",
                    party.domain_ID, longest_prefix));
  }
  if (std::ranges::find(spec.parties, spec.initiator, &DeploymentParty::domain_ID) == spec.parties.end())
    throw Error(fmt::format("initiator {} should be one of the parties", spec.initiator));
}

StringMap interconn_annotations(const KusciaDeploymentSpec& spec, const PartyDomains& domains) {
  std::vector<std::string_view> ours;
  std::vector<std::string_view> partners;
  for (const auto& party : spec.parties) {
    const auto& domain = domains.at(party.domain_ID);
    if (is_local(domain)) ours.push_back(party.domain_ID);
    if (domain.is_kuscia_partner() || (domain.is_partner() && domain.protocol().empty()))
      partners.push_back(party.domain_ID);
  }
  StringMap annotations{{annotation::self_parties, fmt::format("{}", fmt::join(ours, "_"))}};
  if (!is_local(domains.at(spec.initiator))) return annotations;
  annotations[annotation::initiator] = spec.initiator;
  annotations[annotation::self_as_initiator] = "true";
  if (!partners.empty())
    annotations[annotation::kuscia_parties] = fmt::format("{}", fmt::join(partners, "_"));
  return annotations;
}

std::string deployment_name(const std::string& kd_name, const DeploymentParty& party) {
  return party.role.empty() ? kd_name : kd_name + "-" + party.role;
}

std::string DeployedParty::service_name(const ContainerPort& port) const {
  auto suffix = port.name;
  suffix.erase(0, suffix.find_first_not_of('-')).erase(suffix.find_last_not_of('-') + 1);
  std::ranges::replace_if(suffix, [](char letter) { return letter == '_' || letter == '.'; }, '-');
  const auto& prefix = party.service_name_prefix;
  return prefix.empty() ? kuscia::service_name(name, suffix) : prefix + "-" + suffix;
}

DeployedParty plan_party(const std::string& kd_name, const DeploymentParty& party, const Domain& domain,
                         const AppImageSpec& image) {
  DeployedParty plan{.party = party,
                     .local = is_local(domain),
                     .name = deployment_name(kd_name, party),
                     .image = image.image,
                     .config_templates = image.config_templates,
                     .chosen = select_template(image, party.role)};
  apply_overrides(plan.chosen, party.template_);
  plan.ports = ports_of(plan.chosen.spec);
  std::ranges::sort(plan.ports, {}, &ContainerPort::name);
  return plan;
}

bool may_expand_secret(const KusciaDeploymentSpec& spec, const DeployedParty& own) {
  const auto refers = [](const std::string& text) { return text.contains("$("); };
  const auto has_secrets = [](const Container& container) {
    const auto is_key = [](const Json& variable) {
      return variable.contains("/valueFrom/secretKeyRef"_json_pointer);
    };
    const auto is_whole = [](const Json& source) { return source.contains("secretRef"); };
    return std::ranges::any_of(container.env, is_key) || std::ranges::any_of(container.env_from, is_whole);
  };
  return (refers(spec.input_config) || std::ranges::any_of(spec.parties, refers, &DeploymentParty::role)) &&
         std::ranges::any_of(own.chosen.spec.containers, has_secrets);
}

PortBook::PortBook(std::string_view annotation) {
  try {
    const auto text = annotation.empty() ? "null" : minify_json(annotation);
    if (text == "null") return;
    for (const auto& each : decode<std::vector<SavedPorts>>(JsonView(text))) {
      for (const auto& [name, number] : each.named_port) {
        if (number < 1 || number > 65535) throw Error(fmt::format("{} is not a port's number", number));
      }
      saved_.try_emplace({each.domain_ID, each.role}, each);
    }
  } catch (const Error& error) {
    throw Error(ErrorKind::terminal,
                fmt::format("annotation {}: {}", annotation::allocated_ports, error.what()));
  }
}

std::vector<std::string> PortBook::missing(const DeployedParty& plan) const {
  const auto entry = saved_.find(identity_of(plan));
  std::vector<std::string> names;
  for (const auto& port : plan.ports) {
    if (entry == saved_.end() || !entry->second.named_port.contains(port.name)) names.push_back(port.name);
  }
  return names;
}

void PortBook::record(const DeployedParty& plan, const std::vector<std::int32_t>& numbers) {
  const auto names = missing(plan);
  const auto [entry, is_new] =
      saved_.try_emplace(identity_of(plan), SavedPorts{plan.domain(), plan.party.role});
  for (std::size_t index = 0; index < names.size(); ++index)
    entry->second.named_port[names[index]] = numbers.at(index);
  changed_ = changed_ || is_new || !names.empty();
}

void PortBook::fill_in(DeployedParty& plan) const {
  for (auto& port : plan.ports) port.port = saved_.at(identity_of(plan)).named_port.at(port.name);
}

void PortBook::keep_only(const Plan& plan) {
  const auto has_left = [&](const auto& entry) {
    return std::ranges::count(plan, entry.first, identity_of) == 0;
  };
  if (std::erase_if(saved_, has_left) > 0) changed_ = true;
}

std::string PortBook::annotation(const Plan& plan) const {
  auto rest = saved_;
  std::vector<SavedPorts> ordered;
  for (const auto& each : plan) {
    if (auto entry = rest.extract(identity_of(each))) ordered.push_back(std::move(entry.mapped()));
  }
  return go_json(encode(ordered));
}

}  // namespace troupe::kuscia
