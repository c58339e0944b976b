"""A small Kubernetes client that keeps one connection alive for each thread."""

import base64
import contextlib
import http.client
import json
import ssl
import threading
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from toolbox import ToolError, control_plane_program, run

Object = dict[str, Any]


class Api:
    def __init__(self, kubeconfig: Path) -> None:
        view = ["config", "view", "--raw", "--minify", "--flatten", "-ojson", f"--kubeconfig={kubeconfig}"]
        config = json.loads(run([control_plane_program("kubectl"), *view]))
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self._host = urllib.parse.urlsplit(cluster["server"]).netloc
        authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        self._tls = ssl.create_default_context(cadata=authority)
        self._headers = {"Authorization": f"Bearer {user['token']}"}
        self._local = threading.local()

    def get(self, path: str) -> Object:
        return self._request("GET", path)

    def create(self, path: str, body: Object) -> Object:
        return self._request("POST", path, body)

    def patch(self, path: str, changes: Object) -> Object:
        return self._request("PATCH", path, changes)

    def delete(self, path: str) -> Object:
        return self._request("DELETE", path)

    def serves(self, path: str) -> bool:
        try:
            self.version(path)
        except ToolError:
            return False
        return True

    def version(self, path: str) -> str:
        """The present resourceVersion of a collection."""
        return str(self.get(f"{path}?limit=1")["metadata"]["resourceVersion"])

    def items(self, path: str) -> Iterator[Object]:
        token = ""
        while True:
            page = self.get(f"{path}?{urllib.parse.urlencode({'limit': 5000, 'continue': token})}")
            yield from page["items"]
            if not (token := page["metadata"].get("continue")):
                return

    @contextlib.contextmanager
    def watch(self, path: str) -> Iterator[Iterator[Object]]:
        """Each object that changes from now on."""
        query = f"?watch=true&resourceVersion={self.version(path)}"
        with contextlib.closing(self._connect()) as connection:
            connection.request("GET", path + query, headers=self._headers)
            reply = connection.getresponse()
            if reply.status != http.HTTPStatus.OK:
                raise ToolError(f"watching {path}: {reply.status} {reply.read().decode()}")
            yield (json.loads(line)["object"] for line in reply)

    def _connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self._host, timeout=120, context=self._tls)

    def _request(self, method: str, path: str, body: Object | None = None) -> Object:
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect()
        connection: http.client.HTTPSConnection = self._local.connection
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        content = None if body is None else json.dumps(body).encode()
        for last_try in (False, True):
            try:
                connection.request(method, path, content, self._headers | {"Content-Type": content_type})
                reply = connection.getresponse()
                text = reply.read()
                break
            except (OSError, http.client.HTTPException) as error:
                connection.close()  # Servers close connections that have been idle.
                if last_try:
                    raise ToolError(f"{method} {path}: {error}") from None
        if reply.status >= http.HTTPStatus.MULTIPLE_CHOICES:
            raise ToolError(f"{method} {path}: {reply.status} {text.decode()}")
        result: Object = json.loads(text)
        return result
