"""How the replicas prove who they are: tokens on the hub, certificates on the shard. All can be rotated."""

import itertools
import json
import ssl
from pathlib import Path

from api import Api, Object
from control_plane import Cluster, make_certificate

SERVER_NAME = "shard.test"
AUTHORITY = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"]
NAMESPACE = "/api/v1/namespaces/default"


def replace_file(path: Path, text: str) -> None:
    """At one stroke, as the kubelet does."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.rename(path)


def write_kubeconfig(path: Path, port: int, cluster: Object, user: Object) -> None:
    config = {
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {"server": f"https://127.0.0.1:{port}"} | cluster}],
        "users": [{"name": "only", "user": user}],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config))


def grant(cluster: Cluster, roles: str, subjects: list[Object]) -> None:
    """Applies the YAML that `troupe rbac` printed, bound to these subjects."""
    documents = cluster.kubectl(
        "create", "--dry-run=client", "--output=jsonpath={@}{'\\n'}", "-f-", stdin=roles
    )
    items = [json.loads(line) for line in documents.splitlines()]
    items = [item | {"subjects": subjects} if "subjects" in item else item for item in items]
    cluster.kubectl("apply", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))


def account_of(replica: str) -> str:
    return f"system:serviceaccount:default:{replica}"


class Tokens:
    """Each replica has a ServiceAccount. Its token is bound to a Secret, whose deletion revokes it."""

    def __init__(self, api: Api, folder: Path, replicas: list[str]) -> None:
        self._api = api
        self.files = {replica: folder / f"{replica}.token" for replica in replicas}
        self._anchors = (f"tokens-{number}" for number in itertools.count())
        for replica in replicas:
            api.create(f"{NAMESPACE}/serviceaccounts", {"metadata": {"name": replica}})
        self._anchor = self._issue()

    def rotate(self) -> None:
        old, self._anchor = self._anchor, self._issue()
        self._api.delete(f"{NAMESPACE}/secrets/{old}")

    def _issue(self) -> str:
        anchor = next(self._anchors)
        self._api.create(f"{NAMESPACE}/secrets", {"metadata": {"name": anchor}})
        bound = {"apiVersion": "v1", "kind": "Secret", "name": anchor}
        for replica, file in self.files.items():
            request = {"spec": {"expirationSeconds": 7 * 24 * 3600, "boundObjectRef": bound}}
            reply = self._api.create(f"{NAMESPACE}/serviceaccounts/{replica}/token", request)
            replace_file(file, reply["status"]["token"])
        return anchor


class Certificates:
    """Each rotation makes a new authority, so that the old certificates stop working."""

    def __init__(self, folder: Path, replicas: list[str]) -> None:
        self._folder, self._replicas = folder, replicas
        self.rotate_clients()
        self.rotate_server()

    def server_flags(self) -> list[str]:
        """The server reads these files again when they change. Only the replicas ask for that name."""
        stem = self._folder / "server"
        return [
            f"--client-ca-file={self._folder / 'clients-ca.crt'}",
            f"--tls-sni-cert-key={stem}.crt,{stem}.key:{SERVER_NAME}",
        ]

    def server_identity(self) -> ssl.SSLContext:
        identity = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        identity.load_cert_chain(self._folder / "server.crt", self._folder / "server.key")
        return identity

    def write_kubeconfig(self, path: Path, port: int, replica: str) -> None:
        stem = self._folder / replica
        cluster = {"certificate-authority": f"{self._folder}/server-ca.crt", "tls-server-name": SERVER_NAME}
        write_kubeconfig(
            path, port, cluster, {"client-certificate": f"{stem}.crt", "client-key": f"{stem}.key"}
        )

    def rotate_clients(self) -> None:
        self._issue("clients-ca", self._replicas, ["extendedKeyUsage=clientAuth"])

    def rotate_server(self) -> None:
        self._issue(
            "server-ca", ["server"], [f"subjectAltName=DNS:{SERVER_NAME}", "extendedKeyUsage=serverAuth"]
        )

    def _issue(self, authority: str, holders: list[str], extensions: list[str]) -> None:
        drafts = self._folder / "drafts"
        drafts.mkdir(parents=True, exist_ok=True)
        make_certificate(drafts / authority, f"/CN={authority}", AUTHORITY)
        for holder in holders:
            make_certificate(drafts / holder, f"/CN={holder}", extensions, drafts / authority)
        for draft in list(drafts.iterdir()):
            draft.rename(self._folder / draft.name)
