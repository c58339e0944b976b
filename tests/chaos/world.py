"""A hub and a shard behind fault proxies, two replicas, and the users."""

import contextlib
import itertools
import json
import os
import shutil
import signal
import ssl
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import audit
import clusters
import progress
from access import Certificates, Tokens, account_of, grant, replace_file, write_kubeconfig
from api import Api
from control_plane import Cluster, ControlPlane, wait_until
from efa_nodes import stand_in_crd
from fault_proxy import FaultProxy
from ledger import Ledger
from replicas import LeaseTimes, Replica
from running import Program
from toolbox import ToolError, run
from users import Users
from workloads import Efa, Kuscia, ModelMesh, Nexus, Optimize

REPLICAS = ["replica-a", "replica-b"]
FAMILIES = "nexus,efa,modelmesh,optimize,kuscia"
LEASE_NAMESPACE = "--leader-election-namespace=default"
FOREIGN_KINDS = [
    ("kmm.sigs.x-k8s.io", "v1beta1", "Module"),
    ("nfd.openshift.io", "v1alpha1", "NodeFeatureRule"),
]
# A watch that has silently died is given up after five minutes.
CONVERGE_SECONDS = 360
# What each replica's folder holds beside its credentials.
LABELS_FILE, KUSCIA_FILE = "shards/shard.labels", "etc/conf/kuscia.yaml"
SETTINGS = {LABELS_FILE: "tier: prod\n", KUSCIA_FILE: "mode: master\n"}


class World:
    def __init__(
        self, cleanup: contextlib.ExitStack, troupe: Path, mesh: Path, times: LeaseTimes, seed: int
    ) -> None:
        self.times = times
        self.problems: list[str] = []
        self._troupe = troupe
        self._starts = itertools.count(1)
        # An etcd each, so that the hub can be restored alone.
        self.plane, self.shard_plane = self.planes = [
            cleanup.enter_context(ControlPlane(durable=True)) for _ in range(2)
        ]
        self._start_clusters()
        self.hub_proxy, self.shard_proxy = self.proxies = (
            FaultProxy(self.hub.port),
            FaultProxy(self.shard.port),
        )
        hub, shard = self.ledgers = Ledger(Api(self.hub.kubeconfig)), Ledger(Api(self.shard.kubeconfig))
        self.tokens = Tokens(hub.api, self.plane.folder, REPLICAS)

        self._mesh = subprocess.Popen([mesh], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        cleanup.enter_context(self._mesh)
        assert self._mesh.stdout
        modelmesh = ModelMesh(hub, shard, self._mesh.stdout.readline().strip(), self.plane.etcd_url)
        self.workloads = [
            Nexus(hub, shard),
            Efa(hub, shard),
            modelmesh,
            Optimize(hub, shard),
            Kuscia(hub, shard),
        ]
        self.install_crds()
        for workload in self.workloads:
            for namespace in workload.namespaces:
                hub.create("/api/v1/namespaces", {"metadata": {"name": namespace}})
            workload.prepare()
        self.grant_roles()
        self.users = Users(self.workloads, seed)
        cleanup.callback(self.users.stop)

        places = {namespace: each.lease for each in self.workloads for namespace in each.namespaces}
        places |= {
            "efa.fms.io": Efa.lease,
            # The Events of objects outside namespaces go to "default".
            "ocp-efa-operator": Efa.lease,
            "kuscia-controller-manager": Kuscia.lease,
            "kuscia.secretflow": Kuscia.lease,
            "clusterrolebindings": Kuscia.lease,
        }
        self._audit = audit.Audit(places)
        self.replicas: dict[str, Replica] = {}
        for file, text in SETTINGS.items():
            self.write_setting(file, text)
        for replica in REPLICAS:
            self.start_replica(replica)

    @property
    def grace(self) -> int:
        """The seconds for which a copy outlives an original that is missing."""
        return self.times.duration

    def write_setting(self, file: str, text: str | None) -> None:
        """For both replicas. None removes the file."""
        for path in (self.plane.folder / replica / file for replica in REPLICAS):
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                replace_file(path, text)

    def install_crds(self) -> None:
        foreign = "".join(f"---\n{json.dumps(stand_in_crd(*kind))}\n" for kind in FOREIGN_KINDS)
        self.hub.install_crds(run([self._troupe, "crds", FAMILIES]) + foreign)
        self.shard.install_crds(run([self._troupe, "crds", "nexus"]))
        self.restart_collectors()

    def grant_roles(self) -> None:
        """The replicas have only the generated roles. A Role goes with its namespace."""
        rbac = ["env", f"NAMESPACE={ModelMesh.namespaces[0]}", str(self._troupe), "rbac"]
        for cluster, arguments, user_of in (
            (self.hub, [FAMILIES, LEASE_NAMESPACE], account_of),
            (self.shard, ["nexus", "--shard", f"--namespace={Nexus.namespaces[0]}"], str),
        ):
            users = [{"kind": "User", "name": user_of(replica)} for replica in REPLICAS]
            grant(cluster, run([*rbac, *arguments]), users)

    def restart_collectors(self) -> None:
        """A garbage collector is slow to notice new kinds, and never notices a restore."""
        for cluster in self.clusters:
            cluster.start_controllers("garbagecollector,namespace,serviceaccount")

    def start_replica(self, name: str) -> None:
        folder = self.plane.folder / name
        trust = {"certificate-authority": str(self.hub.ca_file)}
        kubeconfig = folder / "hub.kubeconfig"
        write_kubeconfig(kubeconfig, self.hub_proxy.port, trust, {"tokenFile": str(self.tokens.files[name])})
        self.certificates.write_kubeconfig(folder / "shards/shard.kubeconfig", self.shard_proxy.port, name)
        flags = [
            f"--kubeconfig={kubeconfig}",
            f"--shard-config-path={folder / 'shards'}",
            f"--root-dir={folder}",
            f"--prune-grace={self.grace}s",
            f"--orphan-grace={self.grace}s",
        ]
        flags += [f"--{listener}-bind-address=127.0.0.1:0" for listener in ("health-probe", "admin")]
        flags += ["--webhook-bind-address=0", LEASE_NAMESPACE, *self.times.flags()]
        os.environ["NAMESPACE"] = ModelMesh.namespaces[0]
        program = Program(f"{name}.{next(self._starts)}", self._troupe, flags, subcommand=["run", FAMILIES])
        place = clusters.Cluster(self.ledgers[0].api, kubeconfig, self.plane.folder, self.plane.group)
        replica = self.replicas[name] = Replica(program, place)
        wait_until(lambda: replica.passes_probe("/healthz"), f"{name} to start")

    def stop_replica(self, name: str) -> None:
        replica = self.replicas[name]
        replica.send(signal.SIGTERM)
        if status := replica.exit_status():
            raise replica.failure(f"exited with status {status} after SIGTERM")

    @contextlib.contextmanager
    def replicas_stopped(self) -> Iterator[None]:
        for name in REPLICAS:
            self.stop_replica(name)
        yield
        for name in REPLICAS:
            self.start_replica(name)

    @contextlib.contextmanager
    def servers_killed(self, killed: Sequence[Cluster]) -> Iterator[None]:
        for cluster in killed:
            cluster.stop()
        yield
        for cluster in killed:
            cluster.launch()
        for cluster in killed:
            cluster.start()

    def leader(self) -> tuple[str, set[str]]:
        """Each family has a Lease of its own. Gives the replica that holds the most, and those."""
        held: dict[str, set[str]] = {}

        def any_held() -> bool:
            held.update({name: replica.leases() for name, replica in self.replicas.items()})
            return any(held.values())

        wait_until(any_held, "a leader")
        return max(held.items(), key=lambda item: len(item[1]))

    def hub_identity(self) -> ssl.SSLContext:
        identity = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        identity.load_cert_chain(self.hub.folder / "server.crt", self.hub.folder / "server.key")
        return identity

    def models_in_mesh(self) -> int:
        assert self._mesh.stdin and self._mesh.stdout
        print(file=self._mesh.stdin, flush=True)
        return int(self._mesh.stdout.readline())

    def audit(self) -> audit.Audit:
        for cluster, proxy in zip(self.clusters, self.proxies, strict=True):
            self._audit.read(cluster.name, cluster.folder / "audit.log", proxy)
        return self._audit

    def converge(self) -> float:
        """The seconds until all is done. The users pause, lest a later edit hide one that was missed."""
        with self.users.paused():
            started = time.monotonic()
            while pending := next(self._pending(), None):
                progress.detail(f"waiting: {pending[:200]}")
                if time.monotonic() - started > CONVERGE_SECONDS:
                    raise ToolError(
                        "\n  ".join([f"not converged in {CONVERGE_SECONDS} s:", *self._pending()])
                    )
                time.sleep(0.5)
            seconds = time.monotonic() - started
            if losses := [loss for ledger in self.ledgers for loss in ledger.losses()]:
                raise ToolError("\n  ".join(["something of the user's is lost:", *losses]))
        return seconds

    def save_logs(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for log in self.plane.folder.glob("replica-*.log"):
            shutil.copy(log, folder)
        for cluster in self.clusters:
            shutil.copy(cluster.folder / "audit.log", folder / f"{cluster.name}-audit.log")

    def crashes(self) -> Iterator[str]:
        """An actor that crashed is restarted, and only the log tells."""
        for name in REPLICAS:
            lines = self.log_of(name)
            yield from (f"{name}: {line}" for line in lines if "crashed" in line or "has failed" in line)

    def log_of(self, replica: str) -> list[str]:
        """Through all its restarts."""
        logs = sorted(self.plane.folder.glob(f"{replica}.*.log"))
        return [line for log in logs for line in log.read_text(errors="replace").splitlines()]

    def _pending(self) -> Iterator[str]:
        for name, replica in self.replicas.items():
            if not replica.passes_probe("/healthz"):
                raise replica.failure("fails /healthz")
            if not replica.passes_probe("/readyz"):
                yield f"{name} is not ready"
        for workload in self.workloads:
            try:
                yield from (f"{workload.family}: {pending}" for pending in workload.pending())
            except ToolError as error:
                yield f"{workload.family}: {error}"

    def _start_clusters(self) -> None:
        policy = self.plane.folder / "policy.json"
        policy.write_text(audit.policy([*REPLICAS, *map(account_of, REPLICAS)]))
        self.certificates = Certificates(self.plane.folder / "certificates", REPLICAS)
        (self.hub,) = self.plane.add_clusters(["hub"], [f"--audit-policy-file={policy}"])
        # With no watch cache, watches are served by etcd and so feel its compaction.
        flags = [f"--audit-policy-file={policy}", "--watch-cache=false", *self.certificates.server_flags()]
        (self.shard,) = self.shard_plane.add_clusters(["shard"], flags)
        self.clusters = [self.hub, self.shard]
