"""Plays the kubelet for a real API server. A manager's pod becomes a process; others only get a status."""

import base64
import http.client
import json
import re
import ssl
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Self

from tools import PROGRAM, Cluster, Json, command_of, http_get

LISTENERS = [f"--{name}-bind-address=127.0.0.1:0" for name in ("metrics", "health-probe", "admin", "webhook")]


def call(cluster: Cluster, method: str, path: str, body: Json | None = None) -> Json:
    """Empty if there is no such object."""
    tls = ssl.create_default_context(cafile=cluster.ca_file)
    connection = http.client.HTTPSConnection("127.0.0.1", cluster.port, timeout=60, context=tls)
    form = "merge-patch+json" if method == "PATCH" else "json"
    headers = {"Authorization": f"Bearer {cluster.token}", "Content-Type": f"application/{form}"}
    try:
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        reply = connection.getresponse()
        content = json.load(reply)
    finally:
        connection.close()
    assert reply.status < 300 or reply.status == 404, f"{method} {path}: {content}"
    return content if reply.status < 300 else {}


def token_of(cluster: Cluster, namespace: str, account: str) -> str:
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
    return call(cluster, "POST", path, {"spec": {}}).get("status", {}).get("token", "")


def kubeconfig(users: dict[str, tuple[Cluster, str]], namespace: str = "default") -> str:
    """With a context for each cluster and token. The first is the current one."""
    config: Json = {"current-context": next(iter(users)), "contexts": [], "clusters": [], "users": []}
    for name, (cluster, token) in users.items():
        ca = base64.b64encode(cluster.ca_file.read_bytes()).decode()
        server = {"server": cluster.server, "certificate-authority-data": ca}
        context = {"cluster": name, "user": name, "namespace": namespace}
        config["contexts"].append({"name": name, "context": context})
        config["clusters"].append({"name": name, "cluster": server})
        config["users"].append({"name": name, "user": {"token": token}})
    return json.dumps(config)


class MissingError(Exception):
    """A pod's account or one of its volumes is not there, so it stays pending."""


class Manager:
    """The program with a pod's arguments, variables, files and account, and its listeners on loopback."""

    def __init__(self, cluster: Cluster, group: int, namespace: str, pod: Json, *flags: str) -> None:
        self.namespace, self.account = namespace, pod["serviceAccountName"]
        self._cluster = cluster
        self._root = Path(tempfile.mkdtemp(dir=cluster.folder))
        (self.container,) = pod["containers"]
        for mount in self.container["volumeMounts"]:
            (volume,) = (item for item in pod["volumes"] if item["name"] == mount["name"])
            folder = self._root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in self._files_of(volume).items():
                (folder / name).write_text(self._relocated(text))
        token = token_of(cluster, namespace, self.account)
        if not token:
            raise MissingError
        credentials = self._root / "kubeconfig"
        credentials.write_text(kubeconfig({"pod": (cluster, token)}, namespace))
        arguments, variables = command_of(self.container, namespace)
        command = [
            PROGRAM,
            *map(self._relocated, arguments),
            f"--kubeconfig={credentials}",
            *LISTENERS,
            *flags,
        ]
        variables = {name: self._relocated(value) for name, value in (variables | {"TMPDIR": "/tmp"}).items()}
        with (self._root / "log").open("wb") as log:
            self.process = subprocess.Popen(
                command,
                env=variables,
                cwd=self._root,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # So that it ends with the control plane, however the test ends.
                process_group=group,
            )

    def output(self) -> str:
        return (self._root / "log").read_text(errors="replace")

    def port(self, listener: str) -> int:
        """0 until it listens."""
        found = re.search(rf"listening for={listener} port=(\d+)", self.output())
        return int(found[1]) if found else 0

    def passes(self, probe: str) -> bool:
        path, port = self.container[probe]["httpGet"]["path"], self.port("health-probe")
        return (
            bool(port) and http_get(http.client.HTTPConnection("127.0.0.1", port, 10), path, {}) is not None
        )

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def _relocated(self, text: str) -> str:
        mounts = "|".join(re.escape(mount["mountPath"]) for mount in self.container["volumeMounts"])
        return re.sub(rf"(?<![^ =])({mounts})(?![\w-])", lambda match: f"{self._root}{match[0]}", text)

    def _files_of(self, volume: Json) -> dict[str, str]:
        if "emptyDir" in volume:
            return {}
        is_secret = "secret" in volume
        path = (
            f"secrets/{volume['secret']['secretName']}"
            if is_secret
            else f"configmaps/{volume['configMap']['name']}"
        )
        source = call(self._cluster, "GET", f"/api/v1/namespaces/{self.namespace}/{path}")
        if not source:
            raise MissingError
        return {
            key: base64.b64decode(text).decode() if is_secret else text
            for key, text in source["data"].items()
        }


class Kubelet:
    """Serves every pod of a cluster while it is entered. No pod gets an address, so none is called."""

    def __init__(self, cluster: Cluster, group: int) -> None:
        self._group = group
        self._cluster = cluster
        self._running: dict[str, Manager] = {}
        self._started: list[Manager] = []
        self._stopping = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for manager in self._running.values():
            manager.stop()
        if failed:
            for manager in self._started:
                print(f"--- {manager.namespace}/{manager.account}\n{manager.output()[-4000:]}")
        if self._failure:
            raise self._failure

    def managers(self, account: str) -> list[Manager]:
        return [manager for manager in list(self._running.values()) if manager.account == account]

    def logs(self) -> str:
        return "".join(manager.output() for manager in self._started)

    def _serve(self) -> None:
        try:
            while not self._stopping.wait(0.3):
                pods = {
                    pod["metadata"]["uid"]: pod for pod in call(self._cluster, "GET", "/api/v1/pods")["items"]
                }
                for uid in self._running.keys() - pods.keys():
                    self._running.pop(uid).stop()
                for pod in pods.values():
                    self._report(pod)
        except Exception as error:
            self._failure = error

    def _is_ready(self, pod: Json) -> bool:
        metadata = pod["metadata"]
        if pod["spec"]["containers"][0]["name"] != "manager":
            return True
        if metadata["uid"] not in self._running:
            try:
                self._started.append(Manager(self._cluster, self._group, metadata["namespace"], pod["spec"]))
            except MissingError:
                return False
            self._running[metadata["uid"]] = self._started[-1]
        manager = self._running[metadata["uid"]]
        assert manager.process.poll() is None, f"a manager ended:\n{manager.output()}"
        return manager.passes("startupProbe") and manager.passes("readinessProbe")

    def _report(self, pod: Json) -> None:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        if pod["spec"]["restartPolicy"] == "Always":
            phase, ready, state = "Running", self._is_ready(pod), {"running": {"startedAt": now}}
        else:
            ended = {"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}
            phase, ready, state = "Succeeded", False, {"terminated": ended}
        before = [condition["status"] for condition in pod["status"].get("conditions", [])]
        if (pod["status"]["phase"], before) == (phase, [str(ready)]):
            return
        containers = [
            {"name": item["name"], "image": item["image"], "imageID": "", "ready": ready, "state": state}
            for item in pod["spec"]["containers"]
        ]
        conditions = [{"type": "Ready", "status": str(ready), "lastTransitionTime": now}]
        status = {"phase": phase, "startTime": now, "conditions": conditions, "containerStatuses": containers}
        path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format_map(pod["metadata"])
        call(self._cluster, "PATCH", path, {"status": status})
