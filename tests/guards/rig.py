"""The built program as a process, on simulated clusters, for the tests in this folder."""

import base64
import contextlib
import functools
import http.client
import json
import os
import re
import resource
import ssl
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

PROGRAM = Path(os.environ.get("TROUPE") or Path(__file__).parents[2] / "build/release/troupe").resolve()
MIB = 1 << 20
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
PATIENCE = 180
# Far above what anything here needs, and far below what a quadratic step would.
CPU_SECONDS = 60
LISTENERS = [f"--{name}-bind-address=127.0.0.1:0" for name in ("metrics", "health-probe", "admin", "webhook")]

Json = dict[str, Any]


def wait_until(condition: Callable[[], object], describe: Callable[[], str]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(describe())
        time.sleep(0.2)


def encoded(text: str | bytes) -> str:
    return base64.b64encode(text.encode() if isinstance(text, str) else text).decode()


def manifest(api_version: str, kind: str, name: str, metadata: Json | None = None, **fields: object) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name} | (metadata or {})} | fields


def secret(name: str, data: dict[str, str | bytes], **metadata: object) -> Json:
    return manifest("v1", "Secret", name, metadata, data={key: encoded(text) for key, text in data.items()})


def shard_secret(name: str, text: str | bytes) -> Json:
    return secret(name, {"kubeconfig": text}, labels={"sigs.k8s.io/multicluster-runtime-kubeconfig": "true"})


def algorithm(name: str, **spec: object) -> Json:
    needed = {"command": "run", "container": {"image": "i", "registry": "r", "versionTag": "v"}}
    return manifest("science.sneaksanddata.com/v1", "NexusAlgorithmTemplate", name, spec=needed | spec)


def kubeconfig(server: str, user: Json | None = None, cluster: Json | None = None) -> str:
    return json.dumps(
        {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": server} | (cluster or {})}],
            "users": [{"name": "u", "user": user or {}}],
        }
    )


@functools.cache
def is_sanitized() -> bool:
    """A sanitizer reserves terabytes and is many times slower, so no cap fits it."""
    return re.search(rb"__[at]san_init", PROGRAM.read_bytes()) is not None


class Troupe:
    """One run of the program, which the kernel ends if it passes its cap on memory or CPU time."""

    def __init__(self, folder: Path, arguments: Sequence[object], mib: int, variables: Json) -> None:
        caps = [] if is_sanitized() else [f"--data={mib * MIB}", f"--cpu={CPU_SECONDS}", "--core=0"]
        # Nothing is inherited that could name a cluster, a proxy or a service.
        kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        handle, self._log = tempfile.mkstemp(dir=folder)
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", "prlimit", *caps, "--", PROGRAM, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=handle,
            stderr=handle,
            cwd=folder,
            env=kept | {"PATH": os.defpath} | variables,
        )
        os.close(handle)
        self.usage: resource.struct_rusage | None = None

    def output(self) -> str:
        return Path(self._log).read_text(errors="replace")

    def has_ended(self) -> bool:
        if self.usage is None:
            pid, status, usage = os.wait4(self.process.pid, os.WNOHANG)
            if pid:
                self.process.returncode, self.usage = os.waitstatus_to_exitcode(status), usage
        return self.usage is not None

    def wait(self) -> int:
        wait_until(self.has_ended, self.output)
        return self.process.returncode

    def stop(self) -> None:
        if not self.has_ended():
            os.kill(self.process.pid, 9)
        self.wait()

    def cost(self) -> str:
        assert self.usage is not None
        return f"{self.usage.ru_utime + self.usage.ru_stime:.2f} CPU-s, {self.usage.ru_maxrss >> 10} MiB"

    def wait_for(self, text: str) -> None:
        wait_until(lambda: text in self.output() or self.has_ended(), self.output)
        assert text in self.output(), f"it ended without saying {text!r}:\n{self.output()[-4000:]}"

    def port(self, listener: str) -> int:
        self.wait_for(said := f"listening for={listener} port=")
        return int(self.output().partition(said)[2].split()[0])

    def get(self, listener: str, path: str) -> str:
        connection = http.client.HTTPConnection("127.0.0.1", self.port(listener), timeout=PATIENCE)
        return exchange(connection, "GET", path)[1]


def exchange(
    connection: http.client.HTTPConnection, method: str, path: str, body: str | None = None
) -> tuple[int, str]:
    try:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    finally:
        connection.close()


class Cluster:
    """One cluster of `troupe sandbox`."""

    def __init__(self, file: Path) -> None:
        self.kubeconfig = file
        fields = dict(re.findall(r'(\S+): "?([^"\s]+)', file.read_text()))
        self.server, self.token = fields["server"], fields["token"]
        self.ca = base64.b64decode(fields["certificate-authority-data"]).decode()
        self._tls = ssl.create_default_context(cadata=self.ca)
        self._kept = self.connect()

    def close(self) -> None:
        self._kept.close()

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self.server.removeprefix("https://"), context=self._tls)

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        return self._send(method, path, "json", json.dumps(body).encode() if body else None)

    def _send(self, method: str, path: str, form: str, body: bytes | None) -> Json:
        headers = {"Content-Type": f"application/{form}", "Authorization": f"Bearer {self.token}"}
        self._kept.request(method, path, body, headers)
        reply = self._kept.getresponse()
        content: Json = json.load(reply)
        assert reply.status < 300, f"{method} {path}: {content}"
        return content

    def create(self, namespace: str, *objects: Json) -> None:
        for item in objects:
            root = "/api/v1" if item["apiVersion"] == "v1" else "/apis/" + item["apiVersion"]
            scope = namespace and f"/namespaces/{namespace}"
            self.call("POST", f"{root}{scope}/{item['kind'].lower()}s", item)

    def add_namespaces(self, *names: str) -> None:
        self.create("", *(manifest("v1", "Namespace", name) for name in names))

    def install_crds(self, families: str) -> None:
        text = subprocess.run([PROGRAM, "crds", families], capture_output=True, check=True).stdout
        for crd in filter(bytes.strip, re.split(rb"(?m)^---$", text)):
            self._send("POST", CRDS, "yaml", crd)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="troupe é 数 ")))

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *arguments: object, mib: int = 512, variables: Json | None = None) -> Troupe:
        troupe = Troupe(self.folder, arguments, mib, variables or {})
        self.addCleanup(troupe.stop)
        return troupe

    def clusters(self, count: int) -> list[Cluster]:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        sandbox = self.start("sandbox", "--clusters", count, "--dir", folder)
        files = [folder / f"cluster-{number + 1}.kubeconfig" for number in range(count)]
        wait_until(lambda: files[-1].exists() or sandbox.has_ended(), sandbox.output)
        return [self.enterContext(contextlib.closing(Cluster(file))) for file in files]

    def certificate(self) -> tuple[Path, Path]:
        """For 127.0.0.1, in the folder `certs`, under the names that webhooks expect."""
        certificate, key = self.folder / "certs/tls.crt", self.folder / "certs/tls.key"
        if not certificate.exists():
            certificate.parent.mkdir()
            command = "openssl req -x509 -config /dev/null -nodes -subj /CN=guards -newkey ec"
            command += " -pkeyopt ec_paramgen_curve:P-256 -addext subjectAltName=IP:127.0.0.1"
            subprocess.run(
                [*command.split(), "-out", certificate, "-keyout", key], capture_output=True, check=True
            )
        return certificate, key
