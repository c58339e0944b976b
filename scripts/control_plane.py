#!/usr/bin/env python3
"""Real Kubernetes control planes on loopback, for tests, the demo and benchmarks.

Import ControlPlane, or run this file. It then prints a line of JSON for each cluster, and answers each
command on its standard input with one line, {"result": ...} or {"error": "..."}, until that closes:

  create [FLAG...]      one more cluster, with further flags for its API server
  freeze N, thaw N      suspend and resume the API server of cluster N
  stop N, start N       kill it, and start it again on the same port with the same data
  install-crds N FILE   apply them and wait until they are served
  controllers N         start or restart the controller manager
  audit-mark N          the present position in the audit log
  audit N [MARK]        the writes received since that position
  remove N              end the cluster for good
"""

import argparse
import base64
import contextlib
import http.client
import json
import os
import secrets
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from toolbox import CONTROL_PLANE_PROGRAMS, ToolError, control_plane_program, run, script_main

# Generous, since test machines are often overloaded.
START_SECONDS = 240
CONTROLLERS = "garbagecollector,namespace,deployment,replicaset,job,endpoint,serviceaccount"
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [
        {"level": "None", "users": ["system:apiserver", "system:kube-controller-manager"]},
        {"level": "None", "resources": [{"group": "authorization.k8s.io"}]},  # A review stores nothing.
        {"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]},
    ],
}

# Leads the servers' process group. Its input closes however its owner ends, even by SIGKILL.
JANITOR = """
import os, shutil, signal, sys, time
signal.signal(signal.SIGHUP, signal.SIG_IGN)
sys.stdin.read()
group = os.getpid()
if os.fork() == 0:
    os.setsid()
    os.killpg(group, signal.SIGKILL)
    for _ in range(2):
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        time.sleep(0.2)
else:
    os.wait()
"""


def wait_until(condition: Callable[[], object], what: str, seconds: float = START_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise ToolError(f"waited {seconds:g} s for {what}")
        time.sleep(0.1)


def http_get(connection: http.client.HTTPConnection, path: str, headers: dict[str, str]) -> bytes | None:
    """The body of a 200 reply, or None after any other outcome."""
    try:
        with contextlib.closing(connection):
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            return reply.read() if reply.status == http.HTTPStatus.OK else None
    except (OSError, http.client.HTTPException):
        return None


def make_certificate(stem: Path, subject: str, extensions: Sequence[str], issuer: Path | None = None) -> None:
    """Writes STEM.crt and STEM.key."""
    command = ["openssl", "req", "-x509", "-config", os.devnull, "-nodes", "-days", "30", "-subj", subject]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-keyout", f"{stem}.key", "-out", f"{stem}.crt"]
    if issuer:
        command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"]
    run(command + [f"-addext={extension}" for extension in extensions])


class Server:
    """One child process, with its output in a file."""

    def __init__(self, program: str, flags: Sequence[str], folder: Path, group: int) -> None:
        self.program = program
        self.log = folder / f"{program}.log"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [control_plane_program(program), *flags],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=group,
            )

    def wait_ready(self, ready: Callable[[], object]) -> None:
        try:
            wait_until(lambda: self.process.poll() is not None or ready(), f"{self.program} to start")
            if self.process.returncode is not None:
                raise ToolError(f"{self.program} exited with status {self.process.returncode}")
        except ToolError as error:
            self.kill()
            last_lines = self.log.read_text(errors="replace").splitlines()[-10:]
            raise ToolError("\n".join([str(error), *last_lines])) from None

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Cluster:
    """One API server, with its own CA, users, audit log and prefix in etcd."""

    def __init__(self, plane: "ControlPlane", name: str, flags: Sequence[str]) -> None:
        self.name = name
        self.folder = plane.folder / name
        self.folder.mkdir()
        self.etcd_prefix = f"/{name}"
        """Started with another, the server is an empty cluster at the same address."""
        self.port = plane.reserve_port()
        self.server = f"https://127.0.0.1:{self.port}"
        self.token = secrets.token_hex(16)
        self.ca_file = self.folder / "ca.crt"
        self.kubeconfig = self.folder / "admin.kubeconfig"
        self.certificate_kubeconfig = self.folder / "certificate.kubeconfig"
        self.kubectl_command = [
            control_plane_program("kubectl"),
            f"--kubeconfig={self.kubeconfig}",
            f"--cache-dir={self.folder / 'kubectl-cache'}",
        ]
        self._plane = plane
        self._flags = flags
        self._audit_log = self.folder / "audit.log"
        self._api: Server | None = None
        self._controllers: Server | None = None
        self._write_credentials()
        self._tls = ssl.create_default_context(cafile=self.ca_file)

    def describe(self) -> dict[str, object]:
        paths = ("folder", "kubeconfig", "certificate_kubeconfig", "ca_file")
        values = {key: getattr(self, key) for key in ("name", "server", "token", "kubectl_command")}
        return values | {key: str(getattr(self, key)) for key in paths}

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return run([*self.kubectl_command, *arguments], stdin)

    def get(self, path: str) -> bytes | None:
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=10, context=self._tls)
        return http_get(connection, path, {"Authorization": f"Bearer {self.token}"})

    def launch(self) -> Server:
        """Starts the API server unless it runs, without waiting for it."""
        if self._api is None or self._api.process.poll() is not None:
            self._api = Server("kube-apiserver", self._api_flags(), self.folder, self._plane.group)
        return self._api

    def start(self) -> None:
        self.launch().wait_ready(lambda: self.get("/readyz") and self.get("/api/v1/namespaces/default"))

    def stop(self) -> None:
        if self._api:
            self._api.kill()
        self._api = None

    def freeze(self) -> None:
        process = self._running().process
        process.send_signal(signal.SIGSTOP)
        # Its threads may answer a request until all of them have stopped.
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self) -> None:
        self._running().process.send_signal(signal.SIGCONT)

    def remove(self) -> None:
        if self._controllers:
            self._controllers.kill()
        self.stop()

    def install_crds(self, manifests: str) -> None:
        applied = json.loads(self.kubectl("apply", "--server-side", "-f-", "-ojson", stdin=manifests))
        for item in applied.get("items", [applied]):
            if item["kind"] == "CustomResourceDefinition":
                for version in item["spec"]["versions"]:
                    if version["served"]:
                        self._wait_served(item["spec"], version["name"])

    def start_controllers(self, controllers: str = CONTROLLERS) -> None:
        """Call it after install_crds: a running garbage collector looks for new kinds only every 30 s."""
        if self._controllers:
            self._controllers.kill()
            self._controllers.log.unlink()
        flags = [f"--kubeconfig={self.folder / 'controllers.kubeconfig'}", f"--controllers={controllers}"]
        flags += ["--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400"]
        self._controllers = Server("kube-controller-manager", flags, self.folder, self._plane.group)
        self._controllers.wait_ready(lambda: self.get("/api/v1/namespaces/default/serviceaccounts/default"))

    def audit_mark(self) -> int:
        return self._audit_log.read_bytes().rfind(b"\n") + 1

    def audit(self, mark: int = 0) -> list[dict[str, object]]:
        """The writes received since `mark`, but for the control plane's own. Code 0 means no reply."""
        events: dict[str, Any] = {}

        def all_answered() -> bool:
            with self._audit_log.open("rb") as log:
                log.seek(mark)
                for event in (json.loads(line) for line in log if line.endswith(b"\n")):
                    if event["stage"] == "RequestReceived" or event["auditID"] in events:
                        events[event["auditID"]] = event
            return all("responseStatus" in event for event in events.values())

        # An outcome is logged just after its reply is sent, and never if the server was killed first.
        with contextlib.suppress(ToolError):
            wait_until(all_answered, "the audit log", seconds=5)
        return [
            {
                "user": event["user"].get("username", ""),
                "user_agent": event.get("userAgent", ""),
                "verb": event["verb"],
                "uri": event["requestURI"],
                "code": event.get("responseStatus", {}).get("code", 0),
            }
            | {
                key: event.get("objectRef", {}).get(key, "")
                for key in ("resource", "subresource", "namespace", "name")
            }
            for event in events.values()
        ]

    def _running(self) -> Server:
        if self._api is None:
            raise ToolError(f"the API server of {self.name} is stopped")
        return self._api

    def _wait_served(self, spec: dict[str, Any], version: str) -> None:
        base, plural = f"/apis/{spec['group']}/{version}", spec["names"]["plural"]

        def served() -> bool:
            resources = json.loads(self.get(base) or "{}").get("resources", [])
            return any(r["name"] == plural for r in resources) and bool(self.get(f"{base}/{plural}?limit=1"))

        wait_until(served, f"{base}/{plural} to be served")

    def _write_credentials(self) -> None:
        ca = self.folder / "ca"
        make_certificate(
            ca, f"/CN={self.name}", ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"]
        )
        names = "subjectAltName=IP:127.0.0.1,DNS:localhost"
        make_certificate(self.folder / "server", "/CN=apiserver", [names, "extendedKeyUsage=serverAuth"], ca)
        subject = "/O=system:masters/CN=certificate-admin"
        make_certificate(self.folder / "client", subject, ["extendedKeyUsage=clientAuth"], ca)

        controllers_token = secrets.token_hex(16)
        (self.folder / "tokens.csv").write_text(
            f"{self.token},admin,1,system:masters\n"
            f"{controllers_token},system:kube-controller-manager,2,system:masters\n"
        )
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        self._write_kubeconfig(self.kubeconfig, f"token: '{self.token}'")
        self._write_kubeconfig(self.folder / "controllers.kubeconfig", f"token: '{controllers_token}'")
        self._write_kubeconfig(
            self.certificate_kubeconfig,
            f"client-certificate-data: {self._base64('client.crt')}",
            f"client-key-data: {self._base64('client.key')}",
        )

    def _base64(self, file: str) -> str:
        return base64.b64encode((self.folder / file).read_bytes()).decode()

    def _write_kubeconfig(self, path: Path, *credentials: str) -> None:
        lines = ["apiVersion: v1", "kind: Config", f"current-context: {self.name}"]
        lines += [
            "contexts:",
            f"- name: {self.name}",
            f"  context: {{cluster: {self.name}, user: {self.name}}}",
        ]
        lines += ["clusters:", f"- name: {self.name}", "  cluster:", f"    server: {self.server}"]
        lines += [f"    certificate-authority-data: {self._base64('ca.crt')}"]
        lines += ["users:", f"- name: {self.name}", "  user:", *(f"    {line}" for line in credentials)]
        path.write_text("\n".join(lines) + "\n")

    def _api_flags(self) -> list[str]:
        return [
            f"--etcd-servers={self._plane.etcd_url}",
            f"--etcd-prefix={self.etcd_prefix}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={self.folder / 'server.crt'}",
            f"--tls-private-key-file={self.folder / 'server.key'}",
            f"--client-ca-file={self.ca_file}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={self.server}",
            f"--service-account-key-file={self.folder / 'server.crt'}",
            f"--service-account-signing-key-file={self.folder / 'server.key'}",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--disable-admission-plugins=ServiceAccount",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",  # As on OpenShift.
            "--allow-privileged=true",
            f"--audit-policy-file={self.folder / 'audit-policy.json'}",
            f"--audit-log-path={self._audit_log}",
            "--audit-log-maxsize=100000",  # In megabytes. Marks are offsets, so the log must not rotate.
            *self._flags,
        ]


class ControlPlane:
    """One etcd and the clusters that share it. All of it goes on close(), or when this process dies."""

    def __init__(self, durable: bool = False) -> None:
        """Only a durable etcd, which is slower, keeps all its data when it is killed."""
        self.clusters: list[Cluster] = []
        self._durable = durable
        self.folder = Path(tempfile.mkdtemp(prefix="troupe-clusters-"))
        self._cleanup = contextlib.ExitStack()
        janitor = subprocess.Popen(
            [sys.executable, "-c", JANITOR, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._cleanup.enter_context(janitor)
        self._cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self.group = janitor.pid
        self.etcd_folder = self.folder / "etcd"
        self._etcd_ports = self.reserve_port(), self.reserve_port()
        self.etcd_url = self._start_etcd()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def add_clusters(self, names: Sequence[str], flags: Sequence[str] = ()) -> list[Cluster]:
        """Starts them side by side, and returns when all are ready."""
        added = [Cluster(self, name, flags) for name in names]
        self.clusters += added
        for cluster in added:
            self._cleanup.callback(cluster.remove)
            cluster.launch()
        for cluster in added:
            cluster.start()
        return added

    def reserve_port(self) -> int:
        """A bound socket that never listens keeps the port from others, but lets our server take it."""
        holder = self._cleanup.enter_context(socket.socket())
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return int(holder.getsockname()[1])

    @contextlib.contextmanager
    def etcd_killed(self) -> Iterator[None]:
        """It then starts again, on whatever is in `etcd_folder`."""
        self._etcd.kill()
        yield
        self._start_etcd()

    def compact_etcd(self) -> None:
        """Drops all history."""
        revision = self._ask_etcd("range", {"key": "AA=="})["header"]["revision"]
        self._ask_etcd("compaction", {"revision": revision, "physical": True})

    def _ask_etcd(self, method: str, request: dict[str, object]) -> dict[str, Any]:
        connection = http.client.HTTPConnection("127.0.0.1", self._etcd_ports[0], START_SECONDS)
        with contextlib.closing(connection):
            connection.request("POST", f"/v3/kv/{method}", json.dumps(request))
            reply: dict[str, Any] = json.load(connection.getresponse())
        if "error" in reply:
            raise ToolError(f"etcd refused a {method}: {reply['error']}")
        return reply

    def _start_etcd(self) -> str:
        port, peer_port = self._etcd_ports
        url, peer_url = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{peer_port}"
        flags = [f"--data-dir={self.etcd_folder}", "--log-level=warn"]
        flags += [] if self._durable else ["--unsafe-no-fsync"]
        flags += [f"--listen-client-urls={url}", f"--advertise-client-urls={url}"]
        flags += [f"--listen-peer-urls={peer_url}", f"--initial-advertise-peer-urls={peer_url}"]
        flags += [f"--initial-cluster=default={peer_url}"]
        etcd = self._etcd = Server("etcd", flags, self.folder, self.group)
        self._cleanup.callback(etcd.kill)
        etcd.wait_ready(lambda: http_get(http.client.HTTPConnection("127.0.0.1", port, 10), "/health", {}))
        return url


def execute(plane: ControlPlane, line: str) -> object:
    match shlex.split(line):
        case ["create", *flags]:
            number = len(plane.clusters) + 1
            return {"number": number} | plane.add_clusters([f"cluster-{number}"], flags)[0].describe()
        case [command, number_text, *arguments] if number_text.isdecimal():
            if not 1 <= int(number_text) <= len(plane.clusters):
                raise ToolError(f"there is no cluster {number_text}")
            cluster = plane.clusters[int(number_text) - 1]
            actions: dict[tuple[str, int], Callable[[], object]] = {
                ("freeze", 0): cluster.freeze,
                ("thaw", 0): cluster.thaw,
                ("stop", 0): cluster.stop,
                ("start", 0): cluster.start,
                ("remove", 0): cluster.remove,
                ("controllers", 0): cluster.start_controllers,
                ("install-crds", 1): lambda: cluster.install_crds(Path(arguments[0]).read_text("utf-8")),
                ("audit-mark", 0): cluster.audit_mark,
                ("audit", 0): cluster.audit,
                ("audit", 1): lambda: cluster.audit(int(arguments[0])),
            }
            if action := actions.get((command, len(arguments))):
                return action()
    raise ToolError(f"not a command: {line.strip()}; see --help")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clusters", type=int, default=1, metavar="N", help="how many to start (default 1)")
    parser.add_argument("--check", action="store_true", help="only check that the programs are installed")
    options = parser.parse_args()
    for program in CONTROL_PLANE_PROGRAMS:
        control_plane_program(program)
    if options.check:
        return
    with ControlPlane() as plane:
        names = [f"cluster-{index + 1}" for index in range(options.clusters)]
        for number, cluster in enumerate(plane.add_clusters(names), start=1):
            print(json.dumps({"number": number} | cluster.describe()), flush=True)
        for line in sys.stdin:
            try:
                reply = {"result": execute(plane, line)}
            except (ToolError, OSError, ValueError) as error:
                reply = {"error": str(error)}
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    script_main(main)
