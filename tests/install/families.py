"""An object for each family, and what shows that the family has worked."""

import json
import subprocess

from kubelet import Manager, call
from sites import Site, eventually, plane

NEXUS, OPTIMIZE, KSERVE = (
    "science.sneaksanddata.com/v1",
    "optimize.stormforge.io/v1beta2",
    "serving.kserve.io",
)
RUNTIME = """
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: r}
spec: {multiModel: true, grpcEndpoint: "port:8001", containers: [{name: server, image: server}]}
"""
OTHER_OBJECTS = """
apiVersion: science.sneaksanddata.com/v1
kind: NexusAlgorithmWorkgroup
metadata: {name: w}
spec: {description: d, cluster: none}
---
{apiVersion: efa.fms.io/v1alpha1, kind: GdrdrvDriver, metadata: {name: ocp}, spec: {kmmNamespace: default}}
---
apiVersion: optimize.stormforge.io/v1beta2
kind: Experiment
metadata: {name: e}
spec: {parameters: [{name: x, max: 9}], metrics: [{name: m, query: "1"}]}
---
{apiVersion: kuscia.secretflow/v1alpha1, kind: Domain, metadata: {name: alice}, spec: {}}
"""
KSERVES_RUNTIME = """
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: workers}
spec:
  containers: [{name: server, image: server}]
  supportedModelFormats: [{name: llm, later: field}]
  workerSpec: {pipelineParallelSize: 2}
"""


def add_etcd_secret(site: Site) -> None:
    """For an etcd that is down."""
    connection = json.dumps({"endpoints": f"127.0.0.1:{plane().reserve_port()}", "password": "hunter2"})
    secret = {"metadata": {"name": "model-serving-etcd"}, "stringData": {"etcd_connection": connection}}
    call(site.cluster, "POST", f"/api/v1/namespaces/{site.namespace}/secrets", secret)


def has_kserves_fields(site: Site) -> bool:
    spec = site.get(f"{KSERVE}/v1alpha1", "servingruntimes/workers")["spec"]
    return "workerSpec" in spec and "later" in spec["supportedModelFormats"][0]


def wait_for_every_family(site: Site) -> None:
    driver = "/apis/efa.fms.io/v1alpha1/gdrdrvdrivers/ocp"
    lease = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kuscia-controller-manager"
    for family, has_worked in {
        "Nexus": lambda: '"True"' in json.dumps(site.get(NEXUS, "nexusalgorithmworkgroups/w").get("status")),
        "EFA": lambda: call(site.cluster, "GET", driver).get("status", {}).get("condition") == "Ready",
        "ModelMesh": lambda: site.get("apps/v1", "deployments/modelmesh-serving-r"),
        "Optimize": lambda: site.get("batch/v1", "jobs/e-001"),
        "Kuscia": lambda: call(site.cluster, "GET", "/api/v1/namespaces/alice"),
        "Kuscia's Lease": lambda: call(site.cluster, "GET", lease),
    }.items():
        eventually(has_worked, family)


def set_in_webhook(site: Site, configuration: str, path: str, value: object) -> None:
    patch = json.dumps([{"op": "replace", "path": f"/webhooks/0/{path}", "value": value}])
    site.kubectl("patch", "validatingwebhookconfiguration", configuration, "--type=json", "--patch", patch)


def point_webhook(site: Site, configuration: str, port: int) -> None:
    """Stands in for the Service's proxy. Call it before writing a runtime, to keep traffic on loopback."""
    set_in_webhook(site, configuration, "clientConfig/service/port", port)
    local = {"spec": {"type": "ExternalName", "externalName": "localhost"}}
    call(site.cluster, "PATCH", f"/api/v1/namespaces/{site.namespace}/services/troupe", local)


def wait_for_webhook(site: Site, configuration: str, manager: Manager) -> None:
    """The API server must trust the manager, and hear its refusal."""
    eventually(lambda: manager.port("webhook"), "the webhook's certificate")
    point_webhook(site, configuration, manager.port("webhook"))
    wrong = RUNTIME.replace("r}", "wrong, annotations: {serving.kserve.io/autoscalerClass: external}}", 1)
    command = [*site.cluster.kubectl_command, "create", "-n", site.namespace, "--dry-run=server", "-f-"]

    def is_refused() -> bool:
        done = subprocess.run(command, input=wrong, capture_output=True, text=True, check=False)
        return "unknown autoscaler class [external]" in done.stderr

    eventually(is_refused, "the webhook to refuse a runtime")
