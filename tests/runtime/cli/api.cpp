#include "tests/runtime/cli/api.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/objects/crd.hpp>

#include "examples/widget/widget.hpp"
#include "tests/support/run_task.hpp"

namespace troupe::test {
namespace {

bool says_ready(const Object& widget) { return widget["status"]["phase"].string() == "Ready"; }

}  // namespace

Api::Api(const std::filesystem::path& kubeconfig, std::string ns)
    : ns_(std::move(ns)),
      server_(LiveNetwork(executor_, {}).connect(load_cluster_config({.kubeconfig = kubeconfig}))) {}

void Api::apply(std::string_view yaml) {
  for (const auto& document : parse_yaml_documents(yaml)) {
    const auto object = Object::from(document);
    run(executor_, client_->write({.verb = Verb::apply,
                                   .kind = object.kind(),
                                   .key = {ns_, std::string(object.name())},
                                   .body = document.dump(),
                                   .field_manager = "test"}));
    // A client limits how often it looks for new kinds.
    if (object.kind().name == "CustomResourceDefinition")
      client_ = std::make_shared<Client>(executor_, server_, Metrics());
  }
}

Object Api::get(const Kind& kind, const std::string& name) {
  return run(executor_, client_->get(kind, {ns_, name})).value_or(Object());
}

std::vector<Object> Api::list(const Kind& kind) { return run(executor_, client_->list({kind, ns_})); }

void Api::install_widget_crd() { apply(crd_for<Widget>().dump()); }

void Api::add_widget(const std::string& name, const std::string& order, const std::string& file) {
  apply(fmt::format(R"({{"apiVersion":"bench.example.com/v1","kind":"Widget","metadata":{{"name":"{0}"}},)"
                    R"("spec":{{"image":"{1}","args":[{2:?}],"env":{{"NAME":"{0}"}}}}}})",
                    name, order, file));
}

bool Api::is_ready(const std::string& widget) { return says_ready(get(Widget::kind, widget)); }

bool Api::becomes_ready(const std::string& widget) {
  return eventually([&] { return is_ready(widget); });
}

std::size_t Api::ready_widgets() { return std::ranges::count_if(list(Widget::kind), says_ready); }

std::string Api::lease_holder() {
  return get({"coordination.k8s.io/v1", "Lease"}, "puppet")["spec"]["holderIdentity"].string();
}

void install_crds(Api& api, const std::string& families, const std::string& except) {
  for (const auto& crd : parse_yaml_documents(run({troupe_program, "crds", families}).output)) {
    if (!crd["metadata"]["name"].get<std::string>().starts_with(except)) api.apply(crd.dump());
  }
}

const ControlPlane& widget_cluster() {
  static const auto& cluster = []() -> const ControlPlane& {
    ControlPlane::shared().install_crds(to_yaml(crd_for<Widget>()));
    return ControlPlane::shared();
  }();
  return cluster;
}

}  // namespace troupe::test
