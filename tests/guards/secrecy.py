"""Plants a marker in each sort of credential, runs all five families, and searches all that they say."""

import base64
import json
import re
import unittest
from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

from rig import (
    CRDS,
    LISTENERS,
    Case,
    Json,
    Troupe,
    algorithm,
    encoded,
    kubeconfig,
    manifest,
    secret,
    shard_secret,
    wait_until,
)
from stand_ins import HttpStandIn, Reply, Request, forward, grpc_server, protobuf

FAMILIES = "nexus,efa,modelmesh,optimize,kuscia"
MARKER = "hushQx7Zk2Lw"
KSERVE = "serving.kserve.io/v1alpha1"
OPTIMIZE, KUSCIA = "optimize.stormforge.io/v1beta2", "kuscia.secretflow/v1alpha1"


def planted(place: str) -> str:
    return f"{MARKER}-{place}"


def lines_with(text: str, secrets: list[str]) -> list[str]:
    """Also finds a secret inside base64, wherever it falls in a group of three bytes."""
    spellings = secrets + [encoded("." * shift + word)[4:-4] for word in secrets for shift in range(3)]
    hits = [line for line in text.splitlines() if any(word in line for word in spellings)]
    return sorted(set(re.findall(f".{{0,200}}(?:{'|'.join(map(re.escape, spellings))})", "\n".join(hits))))


def status_reply(code: int, message: str) -> Reply:
    return Reply(code, json.dumps({"kind": "Status", "message": message}).encode())


class Secrecy(Case):
    def setUp(self) -> None:
        super().setUp()
        self.hub, self.shard, self.strict_shard = self.clusters(3)
        self.hub.install_crds(FAMILIES)
        specs = [crd["spec"] for crd in self.hub.call("GET", CRDS)["items"]]
        self.collections = ["{group}/{versions[0][name]}/{names[plural]}".format(**spec) for spec in specs]
        for shard in (self.shard, self.strict_shard):
            shard.install_crds("nexus")
            shard.add_namespaces("nexus")
        self.hub.add_namespaces(
            "nexus", "shards", "model-serving", "cross-domain", "ocp-efa", "openshift-kmm"
        )
        self.elsewhere = HttpStandIn(self, lambda _: Reply(), self.certificate())
        self.plainly_elsewhere = HttpStandIn(self, lambda _: Reply())
        self.service = HttpStandIn(self, self.answer_as_service)
        self.variables: Json = {}
        self.expected: list[str] = []
        """What shows that each plant was reached."""
        self.plant_for_nexus()
        self.plant_for_efa()
        self.plant_for_modelmesh()
        self.plant_for_optimize()
        self.plant_for_kuscia()

    def config_of(self, answer: Callable[[Request], Reply], user: Json) -> str:
        server = HttpStandIn(self, answer, self.certificate())
        ca = encoded(self.certificate()[0].read_text())
        return kubeconfig(server.url, user, {"certificate-authority-data": ca})

    def answer_as_strict_shard(self, request: Request) -> Reply:
        if request.method == "GET" or "/secrets" not in request.target:
            reply = forward(request, self.strict_shard)
            reply.headers["Warning"] = (
                f'299 - "soon to expire: {request.headers["Authorization"].split()[1]}"'
            )
            return reply
        reply = status_reply(403, f"a webhook denied the request: {request.body.decode()}")
        reply.headers["Warning"] = f'299 - "weak: {json.loads(request.body)["data"]["key"]}"'
        return reply

    def plant_for_nexus(self) -> None:
        def echo(request: Request) -> Reply:
            basic = request.headers.get("Proxy-Authorization") or request.headers["Authorization"]
            scheme, credential = basic.split()
            plain = base64.b64decode(credential).decode() if scheme == "Basic" else ""
            return Reply(403, f"who is {credential} {plain}".encode())

        def plugin(name: str, script: str) -> Json:
            path = self.write(name, f"#!/bin/sh\n{script}\n")
            path.chmod(0o700)
            how = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": str(path)}
            return {"exec": how | {"args": [planted("arg")], "env": [{"name": "K", "value": planted("env")}]}}

        issued = {"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential"}
        printed = json.dumps(issued | {"status": {"token": planted("plugin")}})
        proxy = {"proxy-url": f"http://u:{planted('proxy')}@{HttpStandIn(self, echo).address}"}
        token, here = {"token": planted("token")}, self.service.address
        shards = {
            "good": self.shard.kubeconfig.read_text(),
            "strict": self.config_of(self.answer_as_strict_shard, token),
            "echo": self.config_of(echo, token),
            "echo-status": self.config_of(lambda request: status_reply(401, f"bad {request}"), token),
            "file": self.config_of(echo, {"tokenFile": str(self.write("token", planted("file")))}),
            "basic": self.config_of(echo, {"username": "u", "password": planted("basic")}),
            "plugin": self.config_of(echo, plugin("plugin", f"echo '{printed}'")),
            "garbled": self.config_of(echo, plugin("garbled", f"echo '{printed[:-1]}'")),
            "failing": self.config_of(echo, plugin("failing", f"echo '{printed}'; exit 3")),
            "moved": self.config_of(lambda _: Reply(307, headers={"Location": self.elsewhere.url}), token),
            "tunnel": kubeconfig(f"https://{here}", token, proxy),
            "forwarded": kubeconfig(f"http://{here}", None, proxy),
            "userinfo": kubeconfig(f"https://u:{planted('server')}@{here}"),
            "query": kubeconfig(f"https://{here}/?key={planted('server')}"),
            "key": kubeconfig(
                f"https://{here}", {"client-certificate-data": "YQ==", "client-key-data": MARKER}
            ),
            "malformed": f'users:\n- user: {{token: "{planted("yaml")}\n',
        }
        for name, text in shards.items():
            self.write(f"shards/{name}.kubeconfig", text)
        self.hub.create("shards", shard_secret("stored", f"token: {MARKER}: x"))
        mapped = {"mappedEnvironmentVariables": [{"secretRef": {"name": "source"}}]}
        self.hub.create(
            "nexus",
            secret("source", {"key": planted("source")}),
            algorithm("a", runtimeEnvironment=mapped),
        )
        self.expected += [f'shard.science.sneaksanddata.com/{name}"' for name in [*shards, "stored"][1:]]
        self.expected += [
            "who is",
            "soon to expire",
            "rejected the Secret",
            "HTTP 307",
            "exited with status 3",
        ]

    def plant_for_efa(self) -> None:
        self.hub.create("ocp-efa", secret("pull", {"key": planted("pull")}))
        driver = manifest("efa.fms.io/v1alpha1", "EfaDriver", "ocp", spec={"imagePullSecrets": ["pull"]})
        self.hub.create("", driver)
        self.expected += ['EfaDriver {"condition": "Error"']

    def plant_for_modelmesh(self) -> None:
        url = f"https://u:{planted('model')}@{self.service.address}/m?sig={planted('model')}"
        etcd = grpc_server(self, error=f"wrong password {planted('etcd')} for {url} at {planted('root')}")
        failed_load = protobuf(1, 4) + protobuf(2, f"cannot fetch {url}".encode())
        mesh = grpc_server(self, protobuf(1, 1) + protobuf(4, failed_load))
        connection = {"endpoints": f"http://u:{planted('endpoint')}@{etcd}?key={planted('endpoint')}"}
        connection |= {"userid": "u", "password": planted("etcd"), "root_prefix": planted("root")}
        container = {"name": "server", "image": "server", "env": [{"name": "MODELS", "value": url}]}
        runtime = {"multiModel": True, "grpcEndpoint": "port:8085", "containers": [container]}
        runtime["supportedModelFormats"] = [{"name": "onnx", "autoSelect": True}]

        def model(name: str, uri: str) -> Json:
            mode = {"annotations": {"serving.kserve.io/deploymentMode": "ModelMesh"}}
            spec = {"predictor": {"model": {"modelFormat": {"name": "onnx"}, "storageUri": uri}}}
            return manifest("serving.kserve.io/v1beta1", "InferenceService", name, mode, spec=spec)

        self.hub.create("", manifest("v1", "Namespace", "team", {"labels": {"modelmesh-enabled": "true"}}))
        self.hub.create(
            "model-serving",
            manifest(
                "v1", "ConfigMap", "model-serving-config", data={"config.yaml": f"modelMeshEndpoint: {mesh}"}
            ),
            secret("model-serving-etcd", {"etcd_connection": json.dumps(connection)}),
        )
        self.hub.create(
            "team",
            secret("storage-config", {"broken": f'{{"secret_access_key": "{planted("storage")}'}),
            manifest(KSERVE, "ServingRuntime", "r", spec=runtime),
            model("signed", url),
            model("malformed", url.replace("/m?", "/%zz?")),
        )
        self.expected += [
            "wrong password",
            "cannot fetch",
            "skipped a storage entry",
            "storageUri cannot be used",
        ]

    def answer_as_service(self, request: Request) -> Reply:
        """The Experiments API, its token endpoint, Datadog, New Relic, and whatever a metric's URL names."""
        path, elsewhere = urlsplit(request.target).path, self.plainly_elsewhere.url
        asked = sum(earlier.target == request.target for earlier in self.service.requests)
        if "moved" in str(request) or (path == "/oauth/token" and asked == 2):
            return Reply(307, headers={"Location": elsewhere})
        if request.method == "HEAD":
            return Reply()
        if path == "/oauth/token" and asked > 2:
            return Reply(200, json.dumps({"access_token": planted("access")}).encode())
        if path.endswith(("/linked", "/located")) and request.method == "GET":
            return Reply(404)
        if path.endswith(("/linked", "/located")):
            trials = elsewhere if path.endswith("/linked") else self.service.url
            links = f'<{elsewhere}/e>; rel=self, <{trials}/next>; rel="https://stormforge.io/rel/next-trial"'
            return Reply(201, request.body, {"Link": links})
        if path == "/next":
            assignments = {"assignments": [{"parameterName": "x", "value": 99}]}
            return Reply(200, json.dumps(assignments).encode(), {"Location": f"{elsewhere}/trials/1"})
        said = f"no {parse_qs(urlsplit(request.target).query).get('key', '')} in {request}"
        return Reply(400, json.dumps({"error": said, "errors": [{"message": said}]}).encode())

    def plant_for_optimize(self) -> None:
        url, here = self.service.url, self.service.address
        self.variables |= {
            "STORMFORGE_SERVER_IDENTIFIER": url,
            "STORMFORGE_SERVER_ISSUER": url,
            "STORMFORGE_AUTHORIZATION_CLIENT_ID": "id",
            "STORMFORGE_AUTHORIZATION_CLIENT_SECRET": planted("client"),
            "DATADOG_HOST": url,
            "DATADOG_API_KEY": planted("datadog"),
            "DATADOG_APP_KEY": planted("application"),
            "NEW_RELIC_NERDGRAPH_URL": url,
            "NEW_RELIC_API_KEY": planted("relic"),
            "NEW_RELIC_ACCOUNT_ID": "1",
        }
        target = {"apiVersion": "v1", "kind": "Secret", "name": "measured"}
        self.hub.create("default", secret("measured", {"key": planted("measured")}))
        metrics: dict[str, Json] = {
            "secret": {"target": target, "query": "{{ .Target.data.key }}"},
            "userinfo": {"type": "jsonpath", "url": f"http://u:{planted('url')}@{here}/"},
            "slash": {"type": "jsonpath", "url": f"http://{here}{planted('url')}/x@{here}/"},
            "query": {"type": "jsonpath", "url": f"{url}/?key={planted('url')}"},
            "prometheus": {"type": "prometheus", "url": f"{url}/?key={planted('url')}"},
            "datadog": {"type": "datadog"},
            "datadog-moved": {"type": "datadog", "query": "moved"},
            "newrelic": {"type": "newrelic"},
            "newrelic-moved": {"type": "newrelic", "query": "moved"},
        }

        def experiment(name: str, metric: Json, sync: str) -> Json:
            spec = {
                "parameters": [{"name": "x", "max": 9}],
                "metrics": [{"name": name, "query": "1"} | metric],
            }
            annotations = {"stormforge.io/server-sync": sync}
            return manifest(OPTIMIZE, "Experiment", name, {"annotations": annotations}, spec=spec)

        ended = {"startTime": "2026-01-01T00:00:00Z", "completionTime": "2026-01-01T00:01:00Z"}
        ended |= {"phase": "", "assignments": "", "values": ""}
        for name, metric in metrics.items():
            labels = {"labels": {"stormforge.io/experiment": name}}
            spec = {"assignments": [{"name": "x", "value": 1}]}
            trial = manifest(OPTIMIZE, "Trial", name, labels, spec=spec, status=ended)
            self.hub.create("default", experiment(name, metric, "disabled"), trial)
            self.expected.append(f"metric {name}: ")
        self.hub.create(
            "default", *(experiment(name, {}, "") for name in ("echo", "moved", "linked", "located"))
        )
        self.expected += ["token endpoint answered 400", "token endpoint answered 307", "API answered 400"]
        self.expected += ["API answered 307", "is not called", "NotReported", "GET /api/v1/targets?(masked)"]

    def plant_for_kuscia(self) -> None:
        self.write("etc/conf/kuscia.yaml", f"domainID: own\ndomainKeyData: {planted('node')}\n")
        joins = {"authCenter": {"authenticationType": "Token", "tokenGenMethod": "RSA-GEN"}}
        headers = {"Authorization": planted("header"), "X-Key": planted("header")}
        route = {"source": "alice", "destination": "own", "authenticationType": "MTLS"}
        keys = {"sourceClientCert": "YQ==", "sourceClientPrivateKey": encoded(planted("private"))}
        self.hub.create(
            "",
            manifest(KUSCIA, "Domain", "own", spec={}),
            manifest(KUSCIA, "Domain", "alice", spec={}),
            manifest(KUSCIA, "Domain", "joining", spec=joins),
            manifest(
                KUSCIA,
                "ClusterDomainRoute",
                "alice-own",
                spec=route | {"mTLSConfig": keys, "requestHeadersToAdd": headers},
            ),
        )
        # Under a CRD that checks nothing, an object can be stored that cannot be decoded.
        path = CRDS + "/clusterdomainroutes.kuscia.secretflow"
        crd = self.hub.call("GET", path)
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = anything
        self.hub.call("PUT", path, crd)
        mistyped = route | {"requestHeadersToAdd": {"Authorization": [planted("mistyped")]}}
        self.hub.create("", manifest(KUSCIA, "ClusterDomainRoute", "undecodable", spec=mistyped))
        self.expected += ["name=joining-own", "expected a string"]

    def run_all(self, *flags: str) -> Troupe:
        own = ["--shard-config-path=shards", "--shard-secrets=shards", "--root-dir", self.folder]
        shared = [
            "--kubeconfig",
            self.hub.kubeconfig,
            "--log-level=debug",
            "--webhook-cert-dir=certs",
            *LISTENERS,
        ]
        return self.start("run", FAMILIES, *own, *shared, *flags, mib=1024, variables=self.variables)

    def stored(self) -> list[Json]:
        """Every custom object."""
        return [item for path in self.collections for item in self.hub.call("GET", "/apis/" + path)["items"]]

    def statuses(self) -> str:
        return "\n".join(f"{item['kind']} {json.dumps(item.get('status'))}" for item in self.stored())

    def events(self) -> str:
        paths = ("/api/v1/events", "/apis/events.k8s.io/v1/events")
        return "\n".join(json.dumps(item) for path in paths for item in self.hub.call("GET", path)["items"])

    def said_by(self, manager: Troupe) -> str:
        """Its log, probes, metrics, admin replies, and the Events."""
        paths = ["/api/status", "/api/objects", "/api/objects?failing=true"]
        paths += {f"/api/why?name={item['metadata']['name']}" for item in self.stored()}
        replies = [manager.get("admin", path).replace("},", "},\n") for path in paths]
        replies += [manager.get("metrics", "/metrics"), manager.get("health-probe", "/readyz?verbose")]
        return "\n".join([*replies, self.events(), manager.output()])

    def wait_for_all(self, manager: Troupe, phrases: list[str]) -> None:
        def missing() -> list[str]:
            assert not manager.has_ended(), manager.output()[-4000:]
            text = manager.output() + self.statuses() + self.events()
            return [phrase for phrase in phrases if phrase not in text]

        wait_until(lambda: not missing(), lambda: f"{manager.output()[-20000:]}\nnever seen: {missing()}")

    def test_no_credential_is_told_or_sent_elsewhere(self) -> None:
        manager = self.run_all()
        self.wait_for_all(manager, self.expected)
        said, statuses = self.said_by(manager), self.statuses()
        manager.stop()
        copy = json.dumps(self.shard.call("GET", "/api/v1/namespaces/nexus/secrets/source"))
        self.assertTrue(lines_with(copy, [MARKER]), "the search finds the marker where it belongs")

        # A dry run then has each credential to write anew.
        changed = secret("source", {"key": planted("changed")})
        self.hub.call("PUT", "/api/v1/namespaces/nexus/secrets/source", changed)
        self.hub.call("DELETE", "/api/v1/namespaces/team/secrets/model-serving-etcd")
        self.hub.call("DELETE", "/apis/apps/v1/namespaces/team/deployments/modelmesh-serving-r")
        self.hub.call("DELETE", f"/apis/{KUSCIA}/namespaces/alice/domainroutes/alice-own")
        rehearsal = self.run_all("--dry-run")
        self.wait_for_all(
            rehearsal, ["- data.key", "+ data.etcd_connection", '"MODELS"', "requestHeadersToAdd"]
        )
        said += self.said_by(rehearsal)

        route = self.hub.call("GET", f"/apis/{KUSCIA}/clusterdomainroutes/joining-own")
        # Kuscia's own tokens belong in a status, and nowhere else.
        made = [route["spec"]["requestHeadersToAdd"]["Authorization"].split()[1]]
        made += re.findall(r'"token": "(\w+)"', statuses)
        self.assertGreater(len(made), 1)
        leaks = lines_with(said, made) + lines_with(
            said + statuses, [MARKER, self.hub.token, self.shard.token]
        )
        self.assertEqual(len(leaks), 0, "\n".join(leaks))
        self.assertEqual(self.elsewhere.requests + self.plainly_elsewhere.requests, [])


class Start(Case):
    def test_a_start_that_fails_quotes_no_credential(self) -> None:
        url = f"https://u:{MARKER}@127.0.0.1:1"
        broken = self.write("broken", f"token: {MARKER}: x")
        mistyped = self.write("mistyped", f"domainID: [{MARKER}]")
        bare = self.write("bare", MARKER)
        starts = {
            "unknown flag": ["efa", f"--token={MARKER}"],
            "must not hold a user name": ["efa", "--server", url],
            "invalid YAML": ["efa", "--kubeconfig", broken],
            "must be a map": ["efa", "--config", bare],
            "domainID": ["kuscia", "--kuscia-config", mistyped],
        }
        for cause, arguments in starts.items():
            with self.subTest(cause):
                troupe = self.start("run", *arguments, *LISTENERS, "--log-level=debug")
                self.assertIn(troupe.wait(), (1, 2))
                self.assertIn(cause, troupe.output())
                self.assertNotIn(MARKER, troupe.output())


if __name__ == "__main__":
    unittest.main()
