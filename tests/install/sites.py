"""Real clusters for the tests of deploy/. They share one etcd, and a shard serves later tests."""

import atexit
import functools
import json
from collections.abc import Callable
from pathlib import Path

from kubelet import Kubelet, Manager, call
from tools import CHART, PROGRAM, Case, Cluster, ControlPlane, Json, Server, run, wait_until

FOREIGN_KINDS = [
    ("kmm.sigs.x-k8s.io/v1beta1", "Module"),
    ("monitoring.coreos.com/v1", "ServiceMonitor"),
    ("monitoring.coreos.com/v1", "PrometheusRule"),
]

# Former shards. They hold nothing but Nexus's CRDs and copies.
spare_clusters: list[Cluster] = []


@functools.cache
def plane() -> ControlPlane:
    shared = ControlPlane()
    atexit.register(shared.close)
    return shared


def new_clusters(count: int) -> list[Cluster]:
    return plane().add_clusters([f"c{len(plane().clusters) + index}" for index in range(count)])


def eventually(condition: Callable[[], object], what: str) -> None:
    wait_until(condition, what, seconds=120)


def crds_of(families: str) -> str:
    return run([PROGRAM, "crds", families])


def stand_in_crd(api_version: str, kind: str) -> Json:
    """One that takes any field."""
    group, version = api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "names": {"plural": f"{kind.lower()}s", "kind": kind},
            "scope": "Namespaced",
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def install_foreign_crds(cluster: Cluster) -> None:
    cluster.install_crds("".join(json.dumps(stand_in_crd(*kind)) for kind in FOREIGN_KINDS))


class Site:
    """One namespace of a cluster."""

    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self.cluster, self.namespace = cluster, namespace

    def create(self) -> "Site":
        """It admits only restricted pods."""
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        call(
            self.cluster,
            "POST",
            "/api/v1/namespaces",
            {"metadata": {"name": self.namespace, "labels": labels}},
        )
        return self

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return self.cluster.kubectl(f"--namespace={self.namespace}", *arguments, stdin=stdin)

    def apply(self, text: str) -> None:
        self.kubectl("apply", "-f-", stdin=text)

    def get(self, api: str, path: str) -> Json:
        """Such as ("apps/v1", "deployments/web"). Empty if it is not there."""
        root = "/api/v1" if api == "v1" else f"/apis/{api}"
        return call(self.cluster, "GET", f"{root}/namespaces/{self.namespace}/{path}")

    def may(self, account: str, verb: str, resource: str, group: str = "") -> bool:
        attributes = {"namespace": self.namespace, "verb": verb, "resource": resource, "group": group}
        review = {
            "user": f"system:serviceaccount:{self.namespace}:{account}",
            "resourceAttributes": attributes,
        }
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return call(self.cluster, "POST", path, {"spec": review})["status"]["allowed"]

    def wait_rolled_out(self) -> None:
        self.kubectl("rollout", "status", "deployment", "-lapp.kubernetes.io/part-of=troupe", "--timeout=2m")

    def start(self, deployment: str, *flags: str) -> Manager:
        """One more replica, which no kubelet knows of."""
        pod = self.get("apps/v1", f"deployments/{deployment}")["spec"]["template"]["spec"]
        return Manager(self.cluster, plane().group, self.namespace, pod, *flags)


class ClusterCase(Case):
    def clusters(self, count: int) -> list[Cluster]:
        """Empty ones."""
        clusters = new_clusters(count)
        self.addCleanup(clusters[0].remove)
        spare_clusters.extend(clusters[1:])
        return clusters

    def used_cluster(self, for_good: bool = True) -> Cluster:
        if not spare_clusters:
            spare_clusters.extend(new_clusters(1))
        if not for_good:
            return spare_clusters[-1]
        self.addCleanup(spare_clusters[-1].remove)
        return spare_clusters.pop()

    def kubelet(self, cluster: Cluster) -> Kubelet:
        return Kubelet(cluster, plane().group)

    def fill_token_secrets(self, cluster: Cluster) -> None:
        flags = [
            f"--kubeconfig={cluster.kubeconfig}",
            "--controllers=serviceaccount-token",
            "--secure-port=0",
        ]
        flags += [
            "--leader-elect=false",
            f"--service-account-private-key-file={cluster.folder / 'server.key'}",
        ]
        self.addCleanup(Server("kube-controller-manager", flags, self.folder, plane().group).kill)

    def release(self, site: Site, verb: str, values: Json, *flags: str, chart: Path = CHART) -> str:
        given = [f"--values={self.write('values.json', values)}"] if values else []
        arguments = [verb, "troupe", chart, f"--namespace={site.namespace}", *given, *flags]
        return self.helm(*arguments, kubeconfig=site.cluster.kubeconfig)

    def uninstall(self, site: Site) -> None:
        self.helm("uninstall", "troupe", f"--namespace={site.namespace}", kubeconfig=site.cluster.kubeconfig)
        managers = "pods?labelSelector=app.kubernetes.io/part-of%3Dtroupe"
        eventually(lambda: not site.get("v1", managers)["items"], "the garbage collector")
