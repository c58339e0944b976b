#include "tests/actors/kuscia/federation.hpp"

#include <fmt/format.h>

#include <troupe/base/yaml.hpp>

namespace troupe::test {
namespace {

using namespace kuscia;

const Kind domain_kind{api_version, "Domain"};

testing::TestCluster& with_crds(testing::Simulation& sim) {
  for (const auto& crd : our_crds()) sim.cluster().create(crd);
  return sim.cluster();
}

std::vector<Kind> made_kinds() {
  return {TaskResourceGroup::kind, TaskResource::kind, kinds::pod, kinds::service, kinds::config_map};
}

void remove_leftovers(testing::TestCluster& cluster) {
  for (const auto& kind :
       {KusciaJob::kind, KusciaTask::kind, AppImage::kind, domain_kind, kinds::node, kinds::event,
        kinds::deployment, Kind{api_version, "ClusterDomainRoute"}, Kind{api_version, "DomainData"}}) {
    for (const auto& object : cluster.list(kind, "")) cluster.remove(kind, object.key());
  }
  for (const auto& kind : made_kinds()) {
    for (const auto& object : cluster.list(kind, "")) {
      if (object.ns().starts_with("kube-") || object.ns() == "default") continue;
      // One that is bound to a node goes at once only if it has ended.
      if (kind == kinds::pod)
        cluster.patch(kind, object.key(), {{"status", {{"phase", "Failed"}}}}, "status");
      cluster.remove(kind, object.key());
    }
  }
}

template <class T>
T decoded_or_empty(const Object& object) {
  return object ? decode<T>(object) : T();
}

}  // namespace

Json app_image(std::string name) {
  static const auto image = parse_yaml(R"(
apiVersion: kuscia.secretflow/v1alpha1
kind: AppImage
spec:
  image: {name: example.com/app, tag: v1, id: sha-1}
  configTemplates: {app.conf: "task: {{.TASK_ID}}"}
  deployTemplates:
  - name: any
    replicas: 1
    spec:
      containers:
      - name: main
        workingDir: /work
        command: [compute]
        env: [{name: MODE, value: exact}]
        configVolumeMounts: [{mountPath: /work/app.conf, subPath: app.conf}]
        ports:
        - {name: peer, protocol: GRPC, scope: Cluster}
        - {name: head, scope: Domain}
        - {name: scratch}
)");
  auto named = image;
  named["metadata"]["name"] = std::move(name);
  return named;
}

Step step(const std::string& alias, Names dependencies) {
  return {.alias = alias,
          .task_ID = alias,
          .dependencies = std::move(dependencies),
          .app_image = "app",
          .task_input_config = R"({"step":")" + alias + R"(","note":"<é>"})",
          .parties = {{"alice"}, {"bob"}}};
}

KusciaJob job_of(std::string name, std::vector<Step> steps) {
  return {.metadata = {.name = std::move(name), .ns = cross_domain},
          .spec = {.initiator = "alice", .tasks = std::move(steps)}};
}

KusciaJob followed_job() {
  auto job = job_of("j", {step("t")});
  job.metadata.annotations = {{annotation::initiator, "alice"},
                              {annotation::self_as_initiator, "false"},
                              {"kuscia.secretflow/initiator-master-domain", "alice"},
                              {annotation::kuscia_parties, "bob"},
                              {annotation::party_master, "bob"}};
  return job;
}

KusciaTask task_of(std::string name, const Names& domains) {
  KusciaTask task{.metadata = {.name = std::move(name), .ns = cross_domain}, .spec = {"alice", "input"}};
  for (const auto& domain : domains)
    task.spec.parties.push_back({.domain_ID = domain, .app_image_ref = "app"});
  return task;
}

const std::vector<Json>& our_crds() {
  static const auto all = crds();
  return all;
}

Family job_family(const Options& options) { return make_family(options, job_controllers()); }

std::string annotation_of(const Object& object, std::string_view key) {
  return object.metadata()["annotations"][key].string();
}

std::vector<std::int64_t> ports_in(const Object& pod) {
  std::vector<std::int64_t> ports;
  const auto first = *pod["spec"]["containers"].elements().begin();
  for (const auto port : first["ports"].elements())
    ports.push_back(port["containerPort"].integer().value_or(0));
  return ports;
}

Federation::Federation(testing::TestCluster& cluster) : cluster_(cluster) {
  remove_leftovers(cluster);
  cluster.use_namespace(cross_domain);
  add_domain("alice");
  add_domain("bob");
  cluster.create(app_image());
}

Federation::Federation(testing::Simulation& sim) : Federation(with_crds(sim)) {}

void Federation::add_domain(const std::string& name, Side side) const {
  Json space{{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", {{"name", name}}}};
  if (side != Side::own)
    space["metadata"]["labels"] = {{label::role, "partner"},
                                   {label::protocols, side == Side::bfia_partner ? "bfia" : "kuscia"}};
  space["metadata"]["labels"][label::domain_name] = name;
  cluster_.apply(space);
  cluster_.apply({{"apiVersion", api_version},
                  {"kind", "Domain"},
                  {"metadata", {{"name", name}}},
                  {"spec", side == Side::own ? Json::object() : Json{{"role", "partner"}}}});
  if (side != Side::own) return;
  cluster_.apply({{"apiVersion", "v1"},
                  {"kind", "Node"},
                  {"metadata", {{"name", name}, {"labels", {{label::node_namespace, name}}}}}});
  set_node_ready(name, "True");
}

void Federation::set_node_ready(const std::string& domain, const std::string& status) const {
  const Json ready{{"type", "Ready"}, {"status", status}};
  patch_status(kinds::node, {.name = domain},
               {{"allocatable", {{"cpu", "4"}, {"memory", "8Gi"}}}, {"conditions", Json::array({ready})}});
}

KusciaJob Federation::job(const std::string& name) const {
  return decoded_or_empty<KusciaJob>(cluster_.get(KusciaJob::kind, {cross_domain, name}));
}

KusciaTask Federation::task(const std::string& name) const {
  return decoded_or_empty<KusciaTask>(cluster_.get(KusciaTask::kind, {cross_domain, name}));
}

TaskResourceGroup Federation::group(const std::string& name) const {
  return decoded_or_empty<TaskResourceGroup>(cluster_.get(TaskResourceGroup::kind, {.name = name}));
}

std::vector<Object> Federation::made_for(const std::string& task, const Kind& kind) const {
  auto objects = cluster_.list(kind, "");
  std::erase_if(objects,
                [&](const Object& object) { return annotation_of(object, annotation::task_id) != task; });
  return objects;
}

std::vector<TaskResource> Federation::resources(const std::string& task) const {
  const auto uid = group(task).metadata.uid;
  std::vector<TaskResource> all;
  for (const auto& object : made_for(task, TaskResource::kind)) {
    if (object.label(label::group_uid) == uid) all.push_back(decode<TaskResource>(object));
  }
  return all;
}

Names Federation::names(const Kind& kind) const {
  Names all;
  for (const auto& object : cluster_.list(kind, "")) {
    if (!annotation_of(object, annotation::task_id).empty()) all.push_back(object.key().str());
  }
  return all;
}

Names Federation::task_names() const {
  Names all;
  for (const auto& object : cluster_.list(KusciaTask::kind, cross_domain)) all.emplace_back(object.name());
  return all;
}

bool Federation::is_clean() const {
  return std::ranges::all_of(made_kinds(), [this](const Kind& kind) { return names(kind).empty(); });
}

Names Federation::warnings(const std::string& name) const {
  Names all;
  for (const auto& event : cluster_.list(kinds::event, "")) {
    if (event["involvedObject"]["name"].is(name) && event["type"].is("Warning"))
      all.push_back(fmt::format("{}: {}", event["reason"].string(), event["message"].string()));
  }
  return all;
}

void Federation::command(const std::string& job, const std::string& stage) const {
  cluster_.patch(KusciaJob::kind, {cross_domain, job},
                 {{"metadata",
                   {{"labels",
                     {{label::job_stage, stage},
                      {label::job_stage_trigger, "bob"},
                      {label::job_stage_version, "7"}}}}}});
}

void Federation::patch_status(const Kind& kind, const Key& key, const Json& status) const {
  cluster_.patch(kind, key, {{"status", status}}, kind == TaskResource::kind ? "" : "status");
}

void Federation::report_party(const std::string& task_name, const std::string& domain,
                              const std::string& phase) const {
  for (;;) {
    auto current = task(task_name);
    current.status.entry_of({domain}) = {domain, "", phase, "says " + domain};
    try {
      cluster_.patch(KusciaTask::kind, current.metadata.key(),
                     {{"metadata", {{"resourceVersion", current.metadata.resource_version}}},
                      {"status", {{"partyTaskStatus", to_tree(current.status)["partyTaskStatus"]}}}},
                     "status");
      return;
    } catch (const Error& error) {
      if (!error.conflict()) throw;
    }
  }
}

void Federation::set_phase(const TaskResource& resource, const std::string& phase) const {
  auto status = resource.status;
  status.phase = phase;
  mark(status.conditions, phase, true, status.last_transition_time.value_or(Time()), "said the scheduler");
  patch_status(TaskResource::kind, resource.metadata.key(), to_tree(status));
}

void Federation::set_pods(const std::string& task, const std::string& phase,
                          const std::string& domain) const {
  for (const auto& pod : made_for(task, kinds::pod)) {
    if (!domain.empty() && pod.ns() != domain) continue;
    patch_status(kinds::pod, pod.key(), {{"phase", phase}});
  }
}

void Federation::play_round(const std::function<std::string(const std::string&)>& result) const {
  // The controllers go on meanwhile, so what was listed may have gone.
  const auto unless_gone = [](const auto& write) {
    try {
      write();
    } catch (const Error& error) {
      if (!error.not_found()) throw;
    }
  };
  std::set<std::string> schedulable;
  for (const auto& resource : cluster_.list(TaskResource::kind, "")) {
    const auto current = resource["status"]["phase"];
    if (current.is(phase::schedulable)) schedulable.emplace(resource.uid());
    if (current.is(phase::reserving))
      unless_gone([&] { set_phase(decode<TaskResource>(resource), phase::reserved); });
  }
  for (const auto& pod : cluster_.list(kinds::pod, "")) {
    if (!schedulable.contains(std::string(pod.label(label::resource_uid).value_or("")))) continue;
    const auto current = pod["status"]["phase"].string();
    if (is_finished(current)) continue;
    const auto next =
        current == phase::running ? result(annotation_of(pod, annotation::task_id)) : phase::running;
    if (!next.empty()) unless_gone([&] { patch_status(kinds::pod, pod.key(), {{"phase", next}}); });
  }
}

}  // namespace troupe::test
