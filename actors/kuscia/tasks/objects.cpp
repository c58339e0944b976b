#include <fmt/format.h>
#include <zlib.h>

#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/tasks/objects.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/manifest.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* pod_identity = "kuscia.secretflow/pod-identity";
constexpr const char* input_key = "TASK_INPUT_CONFIG";

Bytes deflated(std::string_view text) {
  auto size = compressBound(text.size());
  std::string stream(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
               text.size()) != Z_OK)
    throw Error("cannot compress taskInputConfig");
  stream.resize(size);
  return {std::move(stream)};
}

PartyEndpoints endpoints_of(const PartyPlan& party) {
  PartyEndpoints result{party.source.party()};
  const auto ports = ports_of(party.chosen.spec);
  for (std::size_t index = 0; index < ports.size(); ++index) {
    if (!ports[index].has_service()) continue;
    auto& [name, endpoints] = result.services.emplace_back(ports[index].name);
    for (const auto& pod : party.pods)
      endpoints.push_back(
          endpoint_of(service_name(pod.name, name), party.source.domain_ID, pod.ports[index]));
  }
  return result;
}

class Renderer {
 public:
  Renderer(const KusciaTask& task, const TaskPlan& plan) : task_(task), plan_(plan) {
    for (const auto& party : plan) {
      parties_.push_back(party.source.party());
      endpoints_.push_back(endpoints_of(party));
    }
  }

  WantedPod render(std::size_t party_index, std::size_t pod_index) {
    const auto& party = plan_[party_index];
    const auto& pod = party.pods[pod_index];
    const auto& domain = party.source.domain_ID;
    WantedPod wanted;
    auto rendered = render_pod({party.image->image, party.chosen.spec, domain, pod.ports,
                                add_templates(wanted, party), port_variables(pod.ports)});
    const auto& policy = party.chosen.spec.restart_policy;
    rendered.spec["restartPolicy"] = policy.empty() ? "Never" : policy;

    auto metadata = pod_metadata(party, pod);
    metadata.annotations.merge(rendered.annotations);
    if (rendered.mounts_config) {
      const auto values = config_values(party_index, pod_index);
      metadata.annotations["kuscia.secretflow/config-template-value-cm-name"] = values.metadata.name;
      wanted.config_maps.push_back(to_tree(values));
    }
    wanted.pod = blank_object(kinds::pod, metadata);
    wanted.pod["spec"] = std::move(rendered.spec);
    for (const auto& port : pod.ports) {
      if (port.has_service()) wanted.services.push_back(service(party, pod, port));
    }
    return wanted;
  }

 private:
  Metadata metadata_for(std::string name, const std::string& domain, StringMap labels) const {
    labels[label::task_uid] = task_.metadata.uid;
    if (auto protocol = value_of(task_.metadata.labels, label::protocol_type); !protocol.empty())
      labels[label::protocol_type] = std::move(protocol);
    return {.name = std::move(name),
            .ns = domain,
            .labels = std::move(labels),
            .annotations = {{annotation::initiator, task_.spec.initiator},
                            {annotation::task_id, task_.metadata.name}}};
  }

  Metadata pod_metadata(const PartyPlan& party, const PodPlan& pod) const {
    auto metadata = metadata_for(pod.name, party.source.domain_ID,
                                 {{label::controller, made_by::task},
                                  {label::communication_server, "true"},
                                  {label::communication_client, "true"},
                                  {pod_identity, pod.identity},
                                  {"kuscia.secretflow/pod-role", party.source.role},
                                  {label::resource_uid, ""}});
    metadata.annotations[annotation::group] = task_.metadata.name;
    metadata.annotations[annotation::resource] = "";  // The scheduler waits until it is filled.
    return metadata;
  }

  /// Gives the name of the ConfigMap with the party's templates, or nothing if it has none.
  std::string add_templates(WantedPod& wanted, const PartyPlan& party) {
    const auto& templates = party.image->config_templates;
    if (templates.empty()) return "";
    const auto& domain = party.source.domain_ID;
    const auto* first = first_templates_.try_emplace(domain, &templates).first->second;
    auto name = *first == templates
                    ? task_.metadata.name + "-configtemplate"
                    : fmt::format("{}-{}-configtemplate", task_.metadata.name, party.source.role);
    if (config_maps_.insert({domain, name}).second) {
      wanted.config_maps.push_back(to_tree(ConfigMap{
          .metadata = metadata_for(name, domain, {{label::controller, made_by::task}}), .data = templates}));
    }
    return name;
  }

  ConfigMap config_values(std::size_t party_index, std::size_t pod_index) {
    const auto& domain = plan_[party_index].source.domain_ID;
    const auto& pod = plan_[party_index].pods[pod_index];
    auto name = task_.metadata.name + "-kuscia-gen-conf";
    if (!config_maps_.insert({domain, name}).second) name = pod.name + "-kuscia-gen-conf";
    if (input_.value.empty()) input_ = deflated(task_.spec.task_input_config);
    ConfigMap values{.metadata = metadata_for(std::move(name), domain, {{label::controller, made_by::task}}),
                     .data = {{"KUSCIA_DOMAIN_ID", domain},
                              {"TASK_ID", task_.metadata.name},
                              {"TASK_CLUSTER_DEFINE", cluster_define(endpoints_, party_index, pod_index)},
                              {"ALLOCATED_PORTS", allocated_ports_json(pod.ports)}},
                     .binary_data = {{input_key, input_}}};
    values.metadata.annotations["kuscia.secretflow/config-value-compress-fields-name"] = input_key;
    return values;
  }

  WantedService service(const PartyPlan& party, const PodPlan& pod, const ContainerPort& port) const {
    auto metadata = metadata_for(service_name(pod.name, port.name), party.source.domain_ID,
                                 {{"kuscia.secretflow/port-name", port.name}});
    for (const auto& [destination, limit] : party.source.bandwidth_limits)
      metadata.annotations["kuscia.secretflow/bandwidth-limit-" + destination] = std::to_string(limit);
    auto object = render_service(metadata, port, {{pod_identity, pod.identity}},
                                 access_domains(party.chosen, port, parties_));
    object["spec"]["publishNotReadyAddresses"] = true;
    return {std::move(object), {metadata.ns, metadata.name, port.name, port.port, port.scope}};
  }

  const KusciaTask& task_;
  const TaskPlan& plan_;
  std::vector<Party> parties_;
  std::vector<PartyEndpoints> endpoints_;
  Bytes input_;
  /// By domain. The first to come gets the plain name.
  std::map<std::string, const StringMap*> first_templates_;
  std::set<Key> config_maps_;
};

GroupMember member_for(const PartyPlan& party) {
  GroupMember member{party.source.domain_ID, party.source.role, 1};
  if (!party.is_own) return member;
  member.min_reserved_pods = positive_or(party.source.min_reserved_pods, std::ssize(party.pods));
  for (const auto& pod : party.pods) member.pods.push_back({pod.name});
  return member;
}

}  // namespace

std::vector<WantedPod> wanted_pods(const KusciaTask& task, const TaskPlan& plan) {
  Renderer renderer(task, plan);
  std::vector<WantedPod> pods;
  for (std::size_t party = 0; party < plan.size(); ++party) {
    if (!plan[party].is_own) continue;
    for (std::size_t pod = 0; pod < plan[party].pods.size(); ++pod)
      pods.push_back(renderer.render(party, pod));
  }
  return pods;
}

TaskResourceGroup wanted_group(const KusciaTask& task, const TaskPlan& plan) {
  const auto& config = task.spec.schedule_config;
  const auto all = std::ssize(plan);
  TaskResourceGroup group{
      .metadata = {.name = task.metadata.name,
                   .labels = {{label::controller, made_by::task}, {label::task_uid, task.metadata.uid}},
                   .annotations = {{annotation::task_id, task.metadata.name}}},
      .spec = {.initiator = task.spec.initiator,
               .min_reserved_members = std::min(all, positive_or(config.min_reserved_members, all)),
               .resource_reserved_seconds =
                   positive_or(config.resource_reserved_seconds, default_reserved_seconds),
               .retry_interval_seconds = positive_or(config.retry_interval_seconds, default_retry_seconds),
               .lifecycle_seconds = positive_or(config.lifecycle_seconds, default_lifecycle_seconds)}};
  copy_keys(task.metadata.labels, group.metadata.labels, {label::job_uid, label::protocol_type});
  copy_keys(task.metadata.annotations, group.metadata.annotations,
            {annotation::job_id, annotation::task_alias, annotation::initiator, annotation::self_as_initiator,
             annotation::kuscia_parties, annotation::bfia_parties, annotation::party_master});
  for (const auto& party : plan)
    (party.is_own ? group.spec.parties : group.spec.out_of_controlled_parties).push_back(member_for(party));
  return group;
}

}  // namespace troupe::kuscia
