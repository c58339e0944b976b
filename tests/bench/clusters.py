"""The API servers that programs are measured on."""

import contextlib
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import workload
from api import Api
from control_plane import ControlPlane, wait_until
from toolbox import ToolError

# Only the measured programs are "admin", and a write is one line.
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "Metadata",
            "users": ["admin"],
            "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        }
    ],
}


@dataclass
class Cluster:
    api: Api
    kubeconfig: Path
    folder: Path
    """For logs. It goes with the cluster."""
    process_group: int | None = None
    """Processes in it are killed however the harness ends."""
    etcd_url: str = ""


@dataclass
class Writes:
    accepted: int = 0
    rejected: int = 0
    last_at: float = 0
    """In seconds since the epoch."""


class WriteCounter:
    """Counts the programs' writes from now on, in the API server's audit log."""

    def __init__(self, cluster: Cluster) -> None:
        self._log = cluster.folder / "audit.log"
        self._offset = self._log.stat().st_size
        self._writes = Writes()

    def read(self) -> Writes:
        with self._log.open("rb") as log:
            log.seek(self._offset)
            for line in (line for line in log if line.endswith(b"\n")):
                self._offset += len(line)
                event = json.loads(line)
                if event["responseStatus"]["code"] < 300:
                    self._writes.accepted += 1
                else:
                    self._writes.rejected += 1
                self._writes.last_at = datetime.fromisoformat(event["stageTimestamp"]).timestamp()
        return self._writes


class RestoredPlane(ControlPlane):
    def __init__(self, saved: Path | None) -> None:
        self._saved = saved
        super().__init__()

    def _start_etcd(self) -> str:
        if self._saved:
            shutil.copytree(self._saved, self.folder / "etcd")
        return super()._start_etcd()


@contextlib.contextmanager
def real_cluster(restore: Path | None = None, save: Path | None = None) -> Iterator[Cluster]:
    """A new kube-apiserver, on a copy of a saved etcd directory. If all goes well, its own is saved."""
    with RestoredPlane(restore) as plane:
        policy = plane.folder / "policy.json"
        policy.write_text(json.dumps(AUDIT_POLICY))
        (server,) = plane.add_clusters(["bench"], [f"--audit-policy-file={policy}"])
        api = Api(server.folder / "controllers.kubeconfig")
        if restore:
            # The first program must not wait for the server to fill its own caches.
            for path in (workload.WIDGETS, workload.CONFIG_MAPS):
                cached = f"{path}?resourceVersion=0&labelSelector=absent"
                wait_until(lambda: server.get(cached), f"the server's cache of {path}")  # noqa: B023
        yield Cluster(api, server.kubeconfig, server.folder, plane.group, plane.etcd_url)
        if save:
            server.stop()
            time.sleep(0.5)  # With no client left, etcd's files are still once it has flushed its last batch.
            draft = save.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            shutil.copytree(plane.folder / "etcd", draft)
            draft.rename(save)


@contextlib.contextmanager
def sandbox(troupe: Path, clusters: int) -> Iterator[tuple[subprocess.Popen[bytes], list[Path]]]:
    """The process, and its kubeconfigs."""
    with tempfile.TemporaryDirectory(prefix="troupe-bench-") as folder:
        kubeconfigs = [Path(folder, f"cluster-{number + 1}.kubeconfig") for number in range(clusters)]
        command = [str(troupe), "sandbox", "--clusters", str(clusters), "--dir", folder]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda: kubeconfigs[-1].exists() or process.poll() is not None, "the sandbox")
                if process.returncode is not None:
                    raise ToolError(f"troupe sandbox exited with status {process.returncode}")
                yield process, kubeconfigs
            finally:
                process.kill()


@contextlib.contextmanager
def sandbox_cluster(troupe: Path) -> Iterator[Cluster]:
    with sandbox(troupe, 1) as (_, (kubeconfig,)):
        yield Cluster(Api(kubeconfig), kubeconfig, kubeconfig.parent)
