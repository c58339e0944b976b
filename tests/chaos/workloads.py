"""For each family: what its users write, and what must follow from that."""

import base64
import contextlib
import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime

from api import Api, Object
from efa_nodes import node
from ledger import Ledger, holds
from modelmesh_predictors import RUNTIME_SPEC, predictor
from toolbox import ToolError

SHARD_SELECTOR = "science.sneaksanddata.com/shard-selector"


def path_of(group: str, plural: str, namespace: str = "") -> str:
    prefix = "/api/v1" if group == "v1" else f"/apis/{group}"
    return f"{prefix}/namespaces/{namespace}/{plural}" if namespace else f"{prefix}/{plural}"


def manifest(group: str, kind: str, name: str, spec: Object) -> Object:
    return {"apiVersion": group, "kind": kind, "metadata": {"name": name}, "spec": spec}


def by_name(api: Api, collection: str) -> dict[str, Object]:
    return {item["metadata"]["name"]: item for item in api.items(collection)}


def differences(what: str, api: Api, collection: str, wanted: dict[str, Object]) -> Iterator[str]:
    """The collection must have those objects. Any other must be one that the garbage collector will take."""
    stored = by_name(api, collection)
    for name, content in wanted.items():
        if name not in stored:
            yield f"{what} {name} is missing"
        elif not holds(stored[name], content):
            yield f"{what} {name} lacks {content}: it has {[stored[name].get(key) for key in content]}"
    for name in stored.keys() - wanted.keys():
        if not stored[name]["metadata"].get("ownerReferences"):
            yield f"{what} {name} is left over"


def condition_is_true(stored: Object, kind: str) -> bool:
    conditions = stored.get("status", {}).get("conditions", [])
    return any(condition["type"] == kind and condition["status"] == "True" for condition in conditions)


def play(api: Api, path: str, changes: Object) -> None:
    """For the parts of a cluster that are not there. The object may have gone; the next round tries again."""
    with contextlib.suppress(ToolError):
        api.patch(path, changes)


class Workload(ABC):
    family: str
    lease: str
    collection: str
    """Of the kind whose objects come and go, and whose CRD is removed."""
    namespaces: tuple[str, ...]
    population = 4
    spent: frozenset[tuple[str, str]] = frozenset()
    """The namespace and resource of what the family clears away by itself, once its work has ended."""

    def __init__(self, hub: Ledger, shard: Ledger) -> None:
        self.hub, self.shard = hub, shard

    @abstractmethod
    def prepare(self) -> None: ...

    @abstractmethod
    def add(self, name: str) -> None: ...

    @abstractmethod
    def edit(self, name: str, serial: int) -> None: ...

    @abstractmethod
    def pending(self) -> Iterator[str]:
        """What the family has yet to do."""

    def remove(self, name: str) -> None:
        self.hub.delete(f"{self.collection}/{name}")

    def play_nodes(self) -> None:  # noqa: B027
        """Does what a scheduler or a kubelet would."""

    def wanted(self) -> dict[str, Object]:
        return self.hub.bodies(self.collection)


class Nexus(Workload):
    family, lease, namespaces = "nexus", "nexus-configuration-controller", ("nexus",)
    group = "science.sneaksanddata.com/v1"
    collection = path_of(group, "nexusalgorithmtemplates", "nexus")
    secrets = path_of("v1", "secrets", "nexus")

    def prepare(self) -> None:
        self._selectors = itertools.cycle(["", "tier=prod"])
        self.shard.create("/api/v1/namespaces", {"metadata": {"name": "nexus"}})
        self.shard.create(self.secrets, {"metadata": {"name": "bystander"}, "data": {"key": "b3du"}})

    @classmethod
    def algorithm(cls, name: str, selector: str) -> Object:
        spec = {
            "container": {"image": name, "registry": "registry.example.com", "versionTag": "v1"},
            "command": "run",
            "runtimeEnvironment": {"mappedEnvironmentVariables": [{"secretRef": {"name": name}}]},
        }
        metadata = {"name": name, "annotations": {SHARD_SELECTOR: selector} if selector else {}}
        return manifest(cls.group, "NexusAlgorithmTemplate", name, spec) | {"metadata": metadata}

    def add(self, name: str) -> None:
        self.hub.create(self.secrets, {"metadata": {"name": name}, "data": {"key": "bmV3"}})
        self.hub.create(self.collection, self.algorithm(name, next(self._selectors)))

    def edit(self, name: str, serial: int) -> None:
        if serial % 2:
            self.hub.patch(f"{self.collection}/{name}", {"spec": {"command": f"edit-{serial}"}})
        else:
            value = base64.b64encode(f"edit-{serial}".encode()).decode()
            self.hub.patch(f"{self.secrets}/{name}", {"data": {"key": value}})

    def remove(self, name: str) -> None:
        super().remove(name)
        self.hub.delete(f"{self.secrets}/{name}")

    def pending(self) -> Iterator[str]:
        copies = {name: {"spec": body["spec"]} for name, body in self.wanted().items()}
        yield from differences("the copy of algorithm", self.shard.api, self.collection, copies)
        secrets = self.hub.bodies(self.secrets) | self.shard.bodies(self.secrets)
        yield from differences("the copy of Secret", self.shard.api, self.secrets, secrets)
        for name, stored in by_name(self.hub.api, self.collection).items():
            if not condition_is_true(stored, "Ready"):
                yield f"algorithm {name} is not ready: {stored.get('status')}"


class Efa(Workload):
    family, lease, namespaces = "efa", "404c0370.fms.io", ("ocp-efa", "openshift-kmm")
    group = "efa.fms.io/v1alpha1"
    collection = path_of(group, "efadrivers")
    population = 1

    def prepare(self) -> None:
        for number in range(2):
            self.hub.create("/api/v1/nodes", {"metadata": node(number)["metadata"]})

    def add(self, name: str) -> None:
        spec = {"efaDevicePluginImage": "plugin:0"}
        self.hub.create(self.collection, manifest(self.group, "EfaDriver", name, spec))

    def edit(self, name: str, serial: int) -> None:
        self.hub.patch(f"{self.collection}/{name}", {"spec": {"efaDevicePluginImage": f"plugin:{serial}"}})

    def pending(self) -> Iterator[str]:
        api = self.hub.api
        ((name, driver),) = self.wanted().items()
        yield from differences("driver", api, self.collection, {name: {"status": {"condition": "Ready"}}})
        pod = {"spec": {"containers": [{"image": driver["spec"]["efaDevicePluginImage"]}]}}
        children: dict[str, dict[str, Object]] = {
            path_of("apps/v1", "daemonsets"): {f"{name}-efa-device-plugin": {"spec": {"template": pod}}},
            path_of("kmm.sigs.x-k8s.io/v1beta1", "modules"): {f"{name}-efa": {}},
            path_of("nfd.openshift.io/v1alpha1", "nodefeaturerules"): {name: {}},
        }
        for collection, wanted in children.items():
            yield from differences(f"in {collection},", api, collection, wanted)


class ModelMesh(Workload):
    family, lease, namespaces = "modelmesh", "modelmesh-controller-leader-lock", ("model-serving",)
    group = "serving.kserve.io/v1alpha1"
    collection = path_of(group, "predictors", "model-serving")
    runtimes = path_of(group, "servingruntimes", "model-serving")

    def __init__(self, hub: Ledger, shard: Ledger, mesh_address: str, etcd_url: str) -> None:
        super().__init__(hub, shard)
        self._mesh_address, self._etcd_url = mesh_address, etcd_url

    def prepare(self) -> None:
        config = {"config.yaml": f"modelMeshEndpoint: '{self._mesh_address}'"}
        etcd = {
            "etcd_connection": base64.b64encode(json.dumps({"endpoints": self._etcd_url}).encode()).decode()
        }
        for plural, name, data in (("configmaps", "config", config), ("secrets", "etcd", etcd)):
            body = {"metadata": {"name": f"model-serving-{name}"}, "data": data}
            self.hub.create(path_of("v1", plural, "model-serving"), body)
        self.hub.create(self.runtimes, manifest(self.group, "ServingRuntime", "r", RUNTIME_SPEC))

    def add(self, name: str) -> None:
        self.hub.create(self.collection, predictor(0) | {"metadata": {"name": name}})

    def edit(self, name: str, serial: int) -> None:
        if serial % 5 == 0:
            containers = [{"name": "server", "image": f"server:{serial}"}]
            self.hub.patch(f"{self.runtimes}/r", {"spec": {"containers": containers}})
            return
        # A second path makes the spec invalid, so that the status shows whether the last edit was seen.
        spec = {"storage": {"path": f"models/{serial}"}, "path": "second" if serial % 3 == 0 else ""}
        self.hub.patch(f"{self.collection}/{name}", {"spec": spec})

    def pending(self) -> Iterator[str]:
        valid, invalid = (
            {"transitionStatus": "UpToDate", "available": True},
            {"transitionStatus": "InvalidSpec"},
        )
        wanted = {
            name: {"status": invalid if body["spec"].get("path") else valid}
            for name, body in self.wanted().items()
        }
        yield from differences("Predictor", self.hub.api, self.collection, wanted)
        image = self.hub.bodies(self.runtimes)["r"]["spec"]["containers"][0]["image"]
        deployment = self.hub.api.get(path_of("apps/v1", "deployments/modelmesh-serving-r", "model-serving"))
        if all(
            container["image"] != image for container in deployment["spec"]["template"]["spec"]["containers"]
        ):
            yield f"the runtime's Deployment lacks the image {image}"


class Optimize(Workload):
    family, lease, namespaces = "optimize", "optimize", ("tuning",)
    group = "optimize.stormforge.io/v1beta2"
    collection = path_of(group, "experiments", "tuning")
    jobs = path_of("batch/v1", "jobs", "tuning")
    population = 2
    budget = 2

    def prepare(self) -> None:
        pass

    def add(self, name: str) -> None:
        spec = {
            "optimization": [{"name": "experimentBudget", "value": str(self.budget)}],
            "parameters": [{"name": "x", "min": 1, "max": 1000}],
            "metrics": [{"name": "m", "query": "{{ .Values.x }}"}],
        }
        self.hub.create(self.collection, manifest(self.group, "Experiment", name, spec))

    def edit(self, name: str, serial: int) -> None:
        # The controller replaces Experiments whole, which must not undo this.
        self.hub.patch(f"{self.collection}/{name}", {"metadata": {"annotations": {"edit": str(serial)}}})

    def play_nodes(self) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
        status = {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
        for name, job in by_name(self.hub.api, self.jobs).items():
            if not condition_is_true(job, "Complete"):
                play(self.hub.api, f"{self.jobs}/{name}/status", {"status": status})

    def pending(self) -> Iterator[str]:
        api = self.hub.api
        yield from differences("Experiment", api, self.collection, {name: {} for name in self.wanted()})
        histories = by_name(api, path_of("v1", "configmaps", "tuning"))
        trials = by_name(api, path_of(self.group, "trials", "tuning"))
        for name, stored in by_name(api, self.collection).items():
            history = histories.get(f"optimize-history-{name}", {}).get("data", {}).get("history.json", "{}")
            states = [trial["state"] for trial in json.loads(history).get("trials", [])]
            made = sum(trial.startswith(f"{name}-") for trial in trials)
            complete = condition_is_true(stored, "stormforge.io/experiment-complete")
            if not complete or states != ["completed"] * self.budget or made > self.budget:
                yield f"Experiment {name} has {made} Trials, the history {states}, and {stored.get('status')}"


class Kuscia(Workload):
    family, lease, namespaces = "kuscia", "kuscia-controller-manager", ("cross-domain", "alice", "bob")
    group = "kuscia.secretflow/v1alpha1"
    collection = path_of(group, "kusciajobs", "cross-domain")
    data = path_of(group, "domaindatas", "alice")
    grants = path_of(group, "domaindatagrants", "alice")
    population = 2
    spent = frozenset({("", "taskresourcegroups"), ("alice", "pods"), ("bob", "pods")})

    def prepare(self) -> None:
        for domain in ("alice", "bob"):
            offer = {"metadata": {"labels": {"kuscia.secretflow/domain-name": domain}}}
            self.hub.patch(f"/api/v1/namespaces/{domain}", offer)
            self.hub.create(path_of(self.group, "domains"), manifest(self.group, "Domain", domain, {}))
            metadata = {"name": domain, "labels": {"kuscia.secretflow/namespace": domain}}
            status = {"allocatable": {"cpu": "4"}, "conditions": [{"type": "Ready", "status": "True"}]}
            self.hub.create("/api/v1/nodes", {"metadata": metadata, "status": status})
        container = {"name": "main", "workingDir": "/work", "ports": [{"name": "peer", "scope": "Cluster"}]}
        template = {"name": "any", "replicas": 1, "spec": {"containers": [container]}}
        spec = {"image": {"name": "app", "tag": "v1"}, "deployTemplates": [template]}
        self.hub.create(path_of(self.group, "appimages"), manifest(self.group, "AppImage", "app", spec))

    def add(self, name: str) -> None:
        data = {"author": "alice", "name": name, "type": "table", "dataSource": "disk", "relativeURI": "new"}
        self.hub.create(self.data, manifest(self.group, "DomainData", name, data))
        grant = {"author": "alice", "domainDataID": name, "grantDomain": "bob"}
        self.hub.create(self.grants, manifest(self.group, "DomainDataGrant", name, grant))
        parties = [{"domainID": "alice"}, {"domainID": "bob"}]
        step = {"alias": "only", "appImage": "app", "taskInputConfig": "{}", "parties": parties}
        spec = {"initiator": "alice", "tasks": [step]}
        self.hub.create(self.collection, manifest(self.group, "KusciaJob", name, spec))

    def edit(self, name: str, serial: int) -> None:
        self.hub.patch(f"{self.data}/{name}", {"spec": {"relativeURI": f"edit-{serial}"}})

    def remove(self, name: str) -> None:
        for collection in (self.collection, self.grants, self.data):
            self.hub.delete(f"{collection}/{name}")

    def play_nodes(self) -> None:
        api = self.hub.api
        schedulable = set()
        for resource in api.items(path_of(self.group, "taskresources")):
            metadata, phase = resource["metadata"], resource.get("status", {}).get("phase")
            if phase == "Schedulable":
                schedulable.add(metadata["uid"])
            elif phase == "Reserving":
                path = path_of(self.group, f"taskresources/{metadata['name']}", metadata["namespace"])
                guard = {"resourceVersion": metadata["resourceVersion"]}
                play(api, path, {"metadata": guard, "status": {"phase": "Reserved"}})
        for pod in api.items("/api/v1/pods") if schedulable else ():
            metadata = pod["metadata"]
            placed = metadata.get("labels", {}).get("kuscia.secretflow/task-resource-uid") in schedulable
            if placed and pod["status"]["phase"] != "Succeeded":
                path = path_of("v1", f"pods/{metadata['name']}/status", metadata["namespace"])
                play(api, path, {"status": {"phase": "Succeeded"}})

    def pending(self) -> Iterator[str]:
        api = self.hub.api
        ended = {name: {"status": {"phase": "Succeeded"}} for name in self.wanted()}
        yield from differences("KusciaJob", api, self.collection, ended)
        for collection in (self.data, self.grants):
            copies = {name: {"spec": body["spec"]} for name, body in self.hub.bodies(collection).items()}
            yield from differences("bob's copy of", api, collection.replace("/alice/", "/bob/"), copies)
        for plural in ("pods", "services"):
            for domain in ("alice", "bob"):
                yield from differences(f"of {domain}'s {plural},", api, path_of("v1", plural, domain), {})
