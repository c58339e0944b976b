"""Nexus on a fleet of sandbox clusters: what a shard costs, what hung ones cost the rest, and what leaks."""

import base64
import contextlib
import re
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import progress
from api import Api, Object
from clusters import Cluster, sandbox, sandbox_cluster
from control_plane import wait_until
from measures import Figures, percentiles
from running import Program, Running
from toolbox import control_plane_program, run

ALGORITHMS = 100
WATCHED_SHARDS = 6
EDITS_PER_SECOND = 2
JOINS = 1000
TEMPLATES = "/apis/science.sneaksanddata.com/v1/namespaces/default/nexusalgorithmtemplates"
SECRETS = "/api/v1/namespaces/default/secrets"
CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"
SHARD_SECRETS = "/api/v1/namespaces/kube-system/secrets"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Fleet:
    def __init__(self, troupe: Path, hub: Cluster, kubeconfigs: Sequence[Path]) -> None:
        self.hub, self.kubeconfigs = hub, kubeconfigs
        self._edits = 0
        flags = [
            "--namespace=default",
            "--shard-secrets=kube-system",
            "--health-probe-bind-address=0",
            "--admin-bind-address=0",
        ]
        self.program = Program("nexus", troupe, flags, subcommand=["run", "nexus"])
        command = [
            control_plane_program("kubectl"),
            f"--kubeconfig={hub.kubeconfig}",
            "create",
            "-f-",
            "-oname",
        ]
        run(command, run([troupe, "crds", "nexus"]))
        crds = [
            {"metadata": {"name": crd["metadata"]["name"]}, "spec": crd["spec"]}
            for crd in hub.api.items(CRDS)
        ]
        for kubeconfig in kubeconfigs:
            api = Api(kubeconfig)
            for crd in crds:
                api.create(
                    CRDS, {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"} | crd
                )

    def add_algorithm(self, index: int) -> None:
        name = {"name": f"a-{index}"}
        self.hub.api.create(
            SECRETS, {"metadata": name, "data": {"key": encoded(f"secret-{index:032}".encode())}}
        )
        self.hub.api.create(
            CONFIG_MAPS, {"metadata": name, "data": {f"setting-{n}": f"value-{index}-{n}" for n in range(5)}}
        )
        spec = {
            "container": {"image": f"image-{index}", "registry": "registry.example.com", "versionTag": "v1"},
            "command": "run",
            "runtimeEnvironment": {
                "mappedEnvironmentVariables": [{"secretRef": name}, {"configMapRef": name}]
            },
        }
        kind = {"apiVersion": "science.sneaksanddata.com/v1", "kind": "NexusAlgorithmTemplate"}
        self.hub.api.create(TEMPLATES, kind | {"metadata": name, "spec": spec})

    def join(self, index: int) -> None:
        metadata = {
            "name": f"shard-{index:03}",
            "labels": {"sigs.k8s.io/multicluster-runtime-kubeconfig": "true"},
        }
        self.hub.api.create(
            SHARD_SECRETS,
            {"metadata": metadata, "data": {"kubeconfig": encoded(self.kubeconfigs[index].read_bytes())}},
        )

    def leave(self, index: int) -> None:
        self.hub.api.delete(f"{SHARD_SECRETS}/shard-{index:03}")

    def wait_synced(self, shards: int) -> None:
        def synced(stored: Object) -> bool:
            return len(stored.get("status", {}).get("syncedToClusters", [])) == shards

        wait_until(
            lambda: all(map(synced, self.hub.api.items(TEMPLATES))),
            f"{shards} shards to be synced",
            seconds=900,
        )

    def edit(self) -> str:
        self._edits += 1
        command = f"edit-{self._edits}"
        self.hub.api.patch(f"{TEMPLATES}/a-{self._edits % ALGORITHMS}", {"spec": {"command": command}})
        return command


def total(running: Running, metric: str) -> float:
    return sum(
        map(float, re.findall(rf"^{metric}(?:{{.*}})? (\S+)$", running.metrics().decode(), re.MULTILINE))
    )


def wait_caught_up(running: Running, shards: int) -> None:
    wait_until(
        lambda: (
            (total(running, "troupe_shard_up"), total(running, "troupe_shard_queue_depth")) == (shards, 0)
        ),
        f"{shards} shards to catch up",
        seconds=900,
    )


def paced(action: Callable[[], str], count: int) -> dict[str, float]:
    """When each call began, by its result."""
    began, start = {}, time.monotonic()
    for turn in range(count):
        time.sleep(max(0, start + turn / EDITS_PER_SECOND - time.monotonic()))
        now = time.monotonic()
        began[action()] = now
    return began


def latencies(fleet: Fleet, watched: Sequence[Path], edits: int) -> list[float]:
    """Milliseconds from sending each edit to the hub until it is on each watched shard."""

    def arrivals(changes: Iterator[Object]) -> dict[str, float]:
        seen: dict[str, float] = {}
        for stored in changes:
            seen.setdefault(stored["spec"]["command"], time.monotonic())
            if len(seen) == edits:
                break
        return seen

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(watched)) as pool:
        arrived = pool.map(arrivals, [stack.enter_context(Api(shard).watch(TEMPLATES)) for shard in watched])
        sent = paced(fleet.edit, edits)
        return [(seen[command] - at) * 1000 for seen in arrived for command, at in sent.items()]


def footprint(running: Running, name: str) -> Figures:
    return {
        f"{name}_rss": running.rss_mb(),
        f"{name}_files": total(running, "process_open_fds"),
        f"{name}_actors": total(running, "troupe_actors"),
    }


def come_and_go(fleet: Fleet, running: Running, batch: Sequence[int], staying: int) -> None:
    for index in batch:
        fleet.join(index)
    fleet.wait_synced(staying + len(batch))
    for index in batch:
        fleet.leave(index)
    fleet.wait_synced(staying)
    wait_caught_up(running, staying)


def leaks(fleet: Fleet, shards: int) -> Figures:
    """Two shards stay. The first batch is not counted, since the allocator keeps what one batch needs."""
    batch = range(2, min(shards, 22))
    with Running(fleet.program, fleet.hub) as running:
        wait_caught_up(running, 2)
        come_and_go(fleet, running, batch, 2)
        figures = footprint(running, "before_joins")
        for joined in range(0, JOINS, len(batch)):
            progress.detail(f"{joined} joins")
            come_and_go(fleet, running, batch, 2)
        return figures | footprint(running, "after_joins")


def measure(troupe: Path, shards: int, edits: int) -> Figures:
    """A tenth of the shards are in a sandbox of their own, so that SIGSTOP hangs them alone."""
    doomed_count = max(1, shards // 10)
    with (
        sandbox_cluster(troupe) as hub,
        sandbox(troupe, shards - doomed_count) as (_, steady),
        sandbox(troupe, doomed_count) as (doomed, others),
    ):
        fleet = Fleet(troupe, hub, [*steady, *others])
        for index in range(ALGORITHMS):
            fleet.add_algorithm(index)
        watched = steady[:: -max(1, len(steady) // WATCHED_SHARDS)]
        fleet.join(0)
        fleet.join(1)
        with Running(fleet.program, hub) as running:
            fleet.wait_synced(2)
            small_rss, figures = running.rss_mb(), {"fleet_threads_small": float(running.status("Threads"))}
            for index in range(2, shards):
                fleet.join(index)
            fleet.wait_synced(shards)
            progress.step("  edits with all shards healthy")
            figures |= percentiles("healthy", latencies(fleet, watched, edits))
            figures |= {"fleet_threads": running.status("Threads"), "fleet_rss": running.peak_rss_mb()}
            figures["shard_rss"] = (running.peak_rss_mb() - small_rss) / (shards - 2)

            progress.step(f"  edits with {doomed_count} hung")
            doomed.send_signal(signal.SIGSTOP)
            figures |= percentiles("hung", latencies(fleet, watched, edits))
            figures["hung_rss_before"] = running.rss_mb()
            paced(fleet.edit, 2 * edits)
            figures["hung_rss_after"] = running.rss_mb()
            doomed.send_signal(signal.SIGCONT)
            wait_caught_up(running, shards)
        progress.step(f"  {JOINS:,} joins and leaves")
        for index in range(2, shards):
            fleet.leave(index)
        return figures | leaks(fleet, shards)
