// The list of Kuscia's controllers and CRDs.
#include <troupe/actors/kuscia/common/ports.hpp>
#include <troupe/actors/kuscia/controllers.hpp>
#include <troupe/actors/kuscia/data/controllers.hpp>
#include <troupe/actors/kuscia/data/kinds.hpp>
#include <troupe/actors/kuscia/deployments/controller.hpp>
#include <troupe/actors/kuscia/deployments/kinds.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/actors/kuscia/domains/kinds.hpp>
#include <troupe/actors/kuscia/jobs/kinds.hpp>
#include <troupe/actors/kuscia/kuscia.hpp>
#include <troupe/actors/kuscia/reservation/kinds.hpp>
#include <troupe/actors/kuscia/routes/controllers.hpp>
#include <troupe/actors/kuscia/routes/kinds.hpp>

namespace troupe::kuscia {
namespace {

Registration needing(void (*add)(Family&, const Options&), std::initializer_list<std::string_view> plurals) {
  Registration registration{add};
  for (const auto plural : plurals) registration.crds.push_back(crd_name(plural));
  return registration;
}

Registration reservations() {
  return needing(add_reservation_controller, {"taskresourcegroups", "taskresources"});
}
Registration tasks() { return needing(add_task_controller, {"kusciatasks", "appimages"}); }
Registration jobs() { return needing(add_job_controller, {"kusciajobs"}); }

}  // namespace

std::string crd_name(std::string_view plural) { return std::string(plural) + ".kuscia.secretflow"; }

Registrations job_controllers() {
  return {reservations(), tasks(), jobs(), {add_port_controller}, {add_job_collector}};
}

Registrations all_controllers() {
  return {
      reservations(),
      needing(add_domain_controller, {"domains"}),
      {add_domain_status_controller},
      tasks(),
      needing(add_domain_route_controller, {"domains", "domainroutes", "gateways"}),
      needing(add_cluster_route_controller, {"domains", "clusterdomainroutes", "domainroutes", "gateways"}),
      jobs(),
      needing(add_deployment_controller, {"kusciadeployments"}),
      needing(add_grant_controller, {"domains", "domaindatagrants"}),
      {add_domain_data_controller},
      {add_port_controller},
      {add_job_collector},
      {add_domain_data_collector}};
}

Family make_family(const Options& options, const Registrations& controllers) {
  if (options.run_mode != "master" && options.run_mode != "autonomy") {
    throw Error(ErrorKind::usage,
                "Kuscia's controllers run only in the modes master and autonomy; a lite node uses those of "
                "its master");
  }
  // The controllers share one pool of workers.
  const auto workers = std::clamp<std::int64_t>(options.workers * std::ssize(controllers), 1, 1024);
  Family family("kuscia", {.field_manager = options.name,
                           .lease_name = options.lease_name.empty() ? options.name : options.lease_name,
                           .lease_namespace = options.lease_namespace,
                           .event_api = EventApi::core_v1,
                           .scheduling = {.workers = static_cast<int>(workers)},
                           .crds = crds});
  auto& required = family.options().required_crds;
  for (const auto& [add, names] : controllers) {
    add(family, options);
    std::ranges::copy_if(names, std::back_inserter(required),
                         [&](const std::string& name) { return std::ranges::count(required, name) == 0; });
  }
  auto& rights = family.options().extra_rights;
  if (!required.empty())
    rights.push_back({"apiextensions.k8s.io", {"customresourcedefinitions"}, {"get"}, required, true});
  return family;
}

std::vector<Json> crds() {
  std::vector<Json> all{job_crd(), task_crd()};
  for (const auto& more :
       {reservation_crds(), app_image_crds(),
        std::vector{crd_for<Domain>(), crd_for<ClusterDomainRoute>(), crd_for<DomainRoute>(),
                    crd_for<Gateway>(), crd_for<InteropConfig>(), crd_for<DomainData>(),
                    crd_for<DomainDataGrant>(), crd_for<KusciaDeployment>()}}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

}  // namespace troupe::kuscia
