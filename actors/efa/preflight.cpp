#include <fmt/format.h>

#include <troupe/actors/efa/preflight.hpp>
#include <troupe/k8s/client/client.hpp>
#include <troupe/k8s/objects/builtin.hpp>

namespace troupe::efa {

// The roles give no right to Namespaces, but Kubernetes keeps this ConfigMap in each of them.
Task<> preflight(Client& client, Options options) {
  constexpr auto everywhere = "kube-root-ca.crt";
  if (co_await client.get(kinds::config_map, {options.operator_namespace, everywhere})) co_return;
  const auto elsewhere = co_await attempt(client.get(kinds::config_map, {"default", everywhere}));
  if (!elsewhere || !*elsewhere) co_return;
  throw Error(fmt::format("there is no namespace {}, which --operator-namespace or OPERATOR_NAMESPACE names",
                          options.operator_namespace));
}

}  // namespace troupe::efa
