#include <ranges>

#include <fmt/format.h>

#include <troupe/actors/kuscia/tasks/plan.hpp>

namespace troupe::kuscia {
namespace {

void overlay(Container& container, const Container& changes) {
  if (!changes.name.empty()) container.name = changes.name;
  if (!changes.command.empty() || !changes.args.empty()) {
    container.command = changes.command;
    container.args = changes.args;
  }
  // A job that splits resources copies the whole container, so its variables would come twice.
  const std::set<Json> present(container.env.begin(), container.env.end());
  std::ranges::copy_if(changes.env, std::back_inserter(container.env),
                       [&](const Json& variable) { return !present.contains(variable); });
  for (const auto& [name, amount] : changes.resources.requests) container.resources.requests[name] = amount;
  for (const auto& [name, amount] : changes.resources.limits) container.resources.limits[name] = amount;
}

DeployTemplate overlaid(DeployTemplate base, const TemplateOverlay& changes) {
  if (changes.replicas) base.replicas = changes.replicas;
  if (!changes.spec.restart_policy.empty()) base.spec.restart_policy = changes.spec.restart_policy;
  const auto paired = std::min(base.spec.containers.size(), changes.spec.containers.size());
  for (std::size_t index = 0; index < paired; ++index)
    overlay(base.spec.containers[index], changes.spec.containers[index]);
  return base;
}

/// As interconn adds them for BFIA. No shell or loader heeds such a name, as they do PATH or LD_PRELOAD.
bool is_plain_parameter(JsonView variable) {
  const auto name = variable["name"].string();
  return (name.starts_with("config.") || name.starts_with("runtime.")) && !variable["valueFrom"] &&
         !variable["value"].string().contains("$(");
}

std::string own_code_in(const PodTemplate& pod, const PodTemplate& image) {
  for (std::size_t index = 0; index < image.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    const auto& given = image.containers[index];
    if (container.command != given.command || container.args != given.args) return "a command or its args";
    for (const auto& added : container.env | std::views::drop(given.env.size())) {
      const auto text = to_text(added);
      const JsonView variable(text);
      if (!is_plain_parameter(variable)) return fmt::format("the variable {:?}", variable["name"].string());
    }
  }
  return "";
}

void resolve(PartyPlan& party, const Metadata& task, const AppImages& images, std::size_t room) {
  const auto& source = party.source;
  const auto image = images.find(source.app_image_ref);
  if (image == images.end()) throw Error(fmt::format("AppImage {:?} not found", source.app_image_ref));
  party.image = image->second;
  const auto& given = select_template(*party.image, source.role);
  party.chosen = overlaid(given, source.template_);
  party.own_code = own_code_in(party.chosen.spec, given.spec);

  const auto replicas = party.chosen.replicas.value_or(1);
  if (replicas < (party.is_own ? 1 : 0)) throw Error(fmt::format("it cannot run with {} replicas", replicas));
  if (std::cmp_greater(replicas, room))
    throw Error(fmt::format("a task may have at most {} pods", max_pods_of_task));
  const auto ports = ports_of(party.chosen.spec);
  for (std::int32_t index = 0; index < replicas; ++index) {
    const auto suffix = fmt::format("{}{}-{}", source.role.empty() ? "" : "-", source.role, index);
    party.pods.push_back({task.name + suffix, task.uid + suffix, ports});
  }
}

std::string port_key(const PodPlan& pod, const ContainerPort& port) { return pod.name + "/" + port.name; }

}  // namespace

bool has_own_party(const TaskSpec& spec, const Sides& sides) {
  return std::ranges::any_of(spec.parties,
                             [&](const TaskParty& party) { return !sides.is_partner(party.domain_ID); });
}

TaskPlan plan_task(const KusciaTask& task, const Sides& sides, const AppImages& images) {
  if (task.spec.parties.empty()) throw Error("the task has no parties");
  const bool takes_part = has_own_party(task.spec, sides);
  TaskPlan plan;
  auto room = max_pods_of_task;
  for (const auto& source : task.spec.distinct_parties()) {
    auto& party = plan.emplace_back(source, !sides.is_partner(source.domain_ID));
    try {
      if (takes_part) resolve(party, task.metadata, images, room);
    } catch (const Error& error) {
      throw error.during("party " + source.party().str());
    }
    room -= party.pods.size();
  }
  return plan;
}

std::vector<std::string> port_keys(const PartyPlan& party) {
  std::vector<std::string> keys;
  for (const auto& pod : party.pods) {
    for (const auto& port : pod.ports) keys.push_back(port_key(pod, port));
  }
  return keys;
}

void assign_ports(TaskPlan& plan, const std::vector<TaskPorts>& allocated) {
  std::map<std::pair<Party, std::string>, std::int32_t> numbers;
  for (const auto& [domain, role, named] : allocated) {
    for (const auto& [key, number] : named) numbers[{{domain, role}, key}] = number;
  }
  for (auto& party : plan) {
    if (!party.is_own) continue;
    for (auto& pod : party.pods) {
      for (auto& port : pod.ports) {
        const auto number = numbers.find({party.source.party(), port_key(pod, port)});
        if (number == numbers.end()) {
          throw Error(fmt::format("party {}: no port was allocated for {}; has its AppImage changed?",
                                  party.source.party().str(), port_key(pod, port)));
        }
        port.port = number->second;
      }
    }
  }
}

}  // namespace troupe::kuscia
