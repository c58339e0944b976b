"""The clusters of the demo: real ones driven by kubectl, or sandboxes that need no other program."""

import base64
import contextlib
import ctypes
import http.client
import json
import os
import re
import shlex
import signal
import ssl
import subprocess
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from control_plane import Cluster, ControlPlane, wait_until
from toolbox import ToolError

NAMESPACE = "default"
NEXUS_API = "science.sneaksanddata.com/v1"
ALGORITHMS = "nexusalgorithmtemplates"
PR_SET_PDEATHSIG = 1

Object = dict[str, Any]


def path_of(plural: str, name: str = "") -> str:
    api = f"apis/{NEXUS_API}" if plural == ALGORITHMS else "api/v1"
    return f"/{api}/namespaces/{NAMESPACE}/{plural}/{name}".rstrip("/")


def show(prompt: str, output: str) -> None:
    print(textwrap.indent(f"{prompt}\n{output}".rstrip(), "   "), flush=True)


class Child:
    """A troupe process with its output in a file. It never outlives this one."""

    def __init__(self, command: Sequence[str | Path], log: Path, cleanup: contextlib.ExitStack) -> None:
        self.log = log
        # The user's own settings for a manager must not steer this one.
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("TROUPE_", "NEXUS__", "DD_"))}
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=log.parent,
                env=environment,
                start_new_session=True,
                preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL),  # noqa: PLW1509
            )
        cleanup.callback(self.process.wait)
        cleanup.callback(self.process.kill)

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise ToolError(f"troupe exited with status {self.process.returncode}")

    def last_lines(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-30:])


class DemoCluster(ABC):
    """All methods but `get` print what they did and the cluster's answer."""

    name: str
    kubeconfig: Path

    @abstractmethod
    def get(self, plural: str, name: str) -> Object:
        """Empty if it is absent."""

    @abstractmethod
    def install_crds(self, manifests: str) -> None: ...
    @abstractmethod
    def apply(self, *objects: Object) -> None: ...
    @abstractmethod
    def show_table(self, *plurals: str) -> None: ...
    @abstractmethod
    def show_field(self, plural: str, name: str, field: str) -> None: ...
    @abstractmethod
    def freeze(self) -> None: ...
    @abstractmethod
    def thaw(self) -> None: ...


class RealCluster(DemoCluster):
    def __init__(self, cluster: Cluster) -> None:
        self.name = cluster.name
        self.kubeconfig = cluster.kubeconfig
        self._cluster = cluster

    def get(self, plural: str, name: str) -> Object:
        return dict(json.loads(self._cluster.get(path_of(plural, name)) or "{}"))

    def install_crds(self, manifests: str) -> None:
        self._cluster.install_crds(manifests)
        show(f"{self.name}$ troupe crds nexus | kubectl apply --server-side -f -", "")

    def apply(self, *objects: Object) -> None:
        self._kubectl("apply", "-f", "-", stdin="\n".join(map(json.dumps, objects)))

    def show_table(self, *plurals: str) -> None:
        self._kubectl("get", ",".join(plurals))

    def show_field(self, plural: str, name: str, field: str) -> None:
        self._kubectl("get", plural, name, "-o", f"jsonpath={{.{field}}}")

    def freeze(self) -> None:
        self._cluster.freeze()

    def thaw(self) -> None:
        self._cluster.thaw()

    def _kubectl(self, *arguments: str, stdin: str = "") -> None:
        output = self._cluster.kubectl(*arguments, stdin=stdin)
        show(f"{self.name}$ kubectl {shlex.join(arguments)}", output.replace("\n\n", "\n"))


class SandboxCluster(DemoCluster):
    """A process of its own, so that it can be frozen alone."""

    def __init__(self, name: str, troupe: Path, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self.name = name
        self.kubeconfig = folder / name / "cluster-1.kubeconfig"
        child = Child([troupe, "sandbox", "--dir", folder / name], folder / f"{name}.log", cleanup)
        self._process = child.process
        wait_until(lambda: self.kubeconfig.exists() or child.process.poll() is not None, "the sandbox")
        if not self.kubeconfig.exists():
            raise ToolError(f"the sandbox did not start:\n{child.last_lines()}")
        fields = dict(re.findall(r'([\w-]+): "?([^"\s]+)', self.kubeconfig.read_text()))
        self._host = fields["server"].removeprefix("https://")
        self._token = fields["token"]
        authority = base64.b64decode(fields["certificate-authority-data"]).decode()
        self._tls = ssl.create_default_context(cadata=authority)

    def get(self, plural: str, name: str) -> Object:
        return self._request("GET", path_of(plural, name), {})

    def install_crds(self, manifests: str) -> None:
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        documents = re.split(r"^---\n", manifests, flags=re.MULTILINE)[1:]
        for document in documents:
            self._request("POST", path, {"Content-Type": "application/yaml"}, document)
        show(f"{self.name}: created {len(documents)} CRDs from `troupe crds nexus`", "")

    def apply(self, *objects: Object) -> None:
        for item in objects:
            kind, name = item["kind"].lower(), item["metadata"]["name"]
            path = path_of(kind + "s", name) + "?fieldManager=demo"
            self._request("PATCH", path, {"Content-Type": "application/apply-patch+yaml"}, json.dumps(item))
            show(f"{self.name}: applied {kind}/{name}", "")

    def show_table(self, *plurals: str) -> None:
        for plural in plurals:
            accept = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
            table = self._request("GET", path_of(plural), accept)
            rows = [[column["name"].upper() for column in table["columnDefinitions"]]]
            rows += [[str(cell or "") for cell in row["cells"]] for row in table["rows"]]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
            show(f"{self.name}: {plural}", "\n".join(lines))

    def show_field(self, plural: str, name: str, field: str) -> None:
        value: Any = self.get(plural, name)
        for step in re.findall(r"\w+", field):
            value = value[int(step) if step.isdecimal() else step]
        show(f"{self.name}: {field} of {plural}/{name}", str(value))

    def freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def _request(self, method: str, path: str, headers: dict[str, str], body: str = "") -> Object:
        connection = http.client.HTTPSConnection(self._host, timeout=60, context=self._tls)
        try:
            with contextlib.closing(connection):
                headers = headers | {"Authorization": f"Bearer {self._token}"}
                connection.request(method, path, body.encode(), headers)
                reply = connection.getresponse()
                text = reply.read().decode()
        except (OSError, http.client.HTTPException) as error:
            raise ToolError(f"{self.name} does not answer: {error}") from None
        if method == "GET" and reply.status == http.HTTPStatus.NOT_FOUND:
            return {}
        if reply.status >= http.HTTPStatus.BAD_REQUEST:
            raise ToolError(f"{self.name} refused {method} {path}: {text}")
        return dict(json.loads(text))


def real_clusters(names: Sequence[str], cleanup: contextlib.ExitStack) -> list[DemoCluster]:
    plane = cleanup.enter_context(ControlPlane())
    return [RealCluster(cluster) for cluster in plane.add_clusters(names)]
