"""Passes each stated limit on a real process, under a cap on memory and CPU time, and prints the cost."""

import contextlib
import gzip
import http.client
import itertools
import json
import resource
import socket
import ssl
import unittest
from collections.abc import Callable

from rig import LISTENERS, MIB, PATIENCE, Case, Troupe, exchange, kubeconfig, shard_secret, wait_until
from stand_ins import HttpStandIn, Reply, Request, forward

WEBHOOK = "/validate-serving-modelmesh-io-v1alpha1-servingruntime"


class Limits(Case):
    def ends_saying(self, what: str, cause: str, *arguments: object, mib: int) -> None:
        with self.subTest(what):
            troupe = self.start(*arguments, mib=mib)
            self.assertIn(troupe.wait(), (1, 2), troupe.output())
            self.assertIn(cause, troupe.output())
            print(f"{what}: {troupe.cost()}")


class Files(Limits):
    def reading(self, what: str, text: str, cause: str, mib: int = 128) -> None:
        file = self.write("file", text)
        self.ends_saying(what, cause, "run", "efa", "--kubeconfig", file, *LISTENERS, mib=mib)

    def test_a_file_past_a_limit_is_refused(self) -> None:
        doubling = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
        self.reading("aliases", doubling, "aliases expand too far")
        self.reading("aliases after 3 MiB of comments", f"#{'.' * 99}\n" * 30000 + doubling, "aliases expand")
        self.reading("YAML a million deep", "- " * MIB, "deeper than 256")
        self.reading("JSON a million deep", "[" * MIB + "]" * MIB, "deeper than 256", mib=1024)
        self.reading("15 MiB of YAML", "[" * 15 * MIB, "over the limit of 4 MiB", mib=256)
        self.ends_saying("endless file", "larger than", "run", "efa", "--kubeconfig=/dev/zero", mib=128)
        self.ends_saying("endless --config", "larger than", "run", "efa", "--config=/dev/zero", mib=128)

    def test_a_file_within_the_limits_is_read(self) -> None:
        for count in (5_000, 50_000):
            clusters = "".join(f"- name: c{n}\n  cluster: &c{n} {{server: a}}\n" for n in range(count))
            self.reading(f"{count} clusters", "clusters:\n" + clusters, "current-context is not set", mib=256)


class Replies(Limits):
    def setUp(self) -> None:
        super().setUp()
        [self.hub] = self.clusters(1)
        self.hub.install_crds("optimize,nexus")

    def receiving(self, what: str, reply: Callable[[], Reply], cause: str, mib: int = 128) -> None:
        server = HttpStandIn(
            self, lambda asked: reply() if "/experiments" in asked.target else forward(asked, self.hub)
        )
        file = self.write("file", kubeconfig(server.url))
        self.ends_saying(what, cause, "optimize", "report", "e", "--kubeconfig", file, mib=mib)

    def test_a_reply_past_a_limit_is_refused(self) -> None:
        too_large = f"over the limit of {512 * MIB} bytes"
        bomb = gzip.compress(b" " * 16 * MIB) * 640
        self.receiving("1 GiB announced", lambda: Reply(headers={"Content-Length": str(1 << 30)}), too_large)
        self.receiving("endless body", lambda: Reply(body=itertools.repeat(b" " * MIB)), too_large, mib=2048)
        self.receiving(
            "10 GiB in gzip", lambda: Reply(200, bomb, {"Content-Encoding": "gzip"}), too_large, 2048
        )
        self.receiving(
            "1 MiB of headers", lambda: Reply(headers={"X": "x" * MIB}), "headers are over the limit"
        )
        self.receiving("deep reply", lambda: Reply(body=b"[" * MIB + b"]" * MIB), "deeper than 256")
        numbers = [b'{"a":[', *[b"0," * MIB] * 32, b"0]}"]
        self.receiving("object of 64 MiB", lambda: Reply(body=numbers), "over the limit of 32 MiB", mib=384)

    def test_a_reply_within_the_limits_is_read(self) -> None:
        for size in (3, 30):
            status = json.dumps({"kind": "Status", "padding": ["x" * 28] * (size << 15), "message": "read"})
            reply = Reply(403, gzip.compress(status.encode(), 1), {"Content-Encoding": "gzip"})
            self.receiving(f"{size} MiB in gzip", lambda reply=reply: reply, ": read", mib=1024)

    def test_a_manager_outlives_what_it_refuses(self) -> None:
        self.hub.create("default", shard_secret("large", "[" * 700_000))

        def answer(request: Request) -> Reply:
            if "/configmaps" in request.target and "watch=true" in request.target:
                return Reply(body=itertools.repeat(b"x" * MIB))
            if "/nexusalgorithmworkgroups" in request.target and "watch=true" not in request.target:
                metadata = '{"name":"deep","namespace":"nexus","uid":"u","resourceVersion":"1"}'
                item = f'{{"metadata":{metadata},"spec":{{"a":{"[" * MIB}{"]" * MIB}}}}}'
                return Reply(body=f'{{"metadata":{{"resourceVersion":"1"}},"items":[{item}]}}'.encode())
            return forward(request, self.hub)

        file = self.write("file", kubeconfig(HttpStandIn(self, answer).url))
        manager = self.start("run", "nexus", "--kubeconfig", file, "--shard-secrets=default", *LISTENERS)
        for cause in (
            "watch event is over the limit of 32 MiB",
            "over the limit of 256 KiB",
            "at most 256 levels",
        ):
            manager.wait_for(cause)
        self.assertEqual(manager.get("health-probe", "/healthz"), "ok")
        manager.stop()
        print(f"endless watch event, deep object, large kubeconfig: {manager.cost()}")

    def test_a_shard_that_answers_without_end_fails_alone(self) -> None:
        def answer(request: Request) -> Reply:
            endless = "/configmaps" in request.target
            return Reply(body=itertools.repeat(b" " * MIB)) if endless else forward(request, self.hub)

        self.hub.create("default", shard_secret("endless", kubeconfig(HttpStandIn(self, answer).url)))
        flags = ["--kubeconfig", self.hub.kubeconfig, "--shard-secrets=default", *LISTENERS]
        manager = self.start("run", "nexus", *flags, mib=384)
        cause = f"over the limit of {64 * MIB} bytes"
        wait_until(lambda: cause in manager.get("admin", "/api/status"), manager.output)
        manager.stop()
        print(f"a shard's endless body: {manager.cost()}")


class Listeners(Case):
    manager: Troupe

    def setUp(self) -> None:
        super().setUp()
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        [hub] = self.clusters(1)
        hub.install_crds("modelmesh")
        self.tls = ssl.create_default_context(cafile=self.certificate()[0])
        flags = ["--kubeconfig", hub.kubeconfig, "--webhook-cert-dir=certs", "--log-level=debug", *LISTENERS]
        self.manager = self.start("run", "modelmesh", *flags, mib=384)
        self.ports = {name: self.manager.port(name) for name in ("health-probe", "webhook")}

    def tearDown(self) -> None:
        self.assertFalse(self.manager.has_ended(), self.manager.output()[-2000:])
        self.manager.stop()
        print(f"{self.id().rpartition('.test_')[2]}: {self.manager.cost()}")

    def stall(self, listener: str, sent: bytes) -> socket.socket:
        """A client that sends this much, and then nothing."""
        client = socket.create_connection(("127.0.0.1", self.ports[listener]), PATIENCE)
        if sent and listener == "webhook":
            client = self.tls.wrap_socket(client, server_hostname="127.0.0.1")
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            client.sendall(sent)
        return self.enterContext(client)

    def review(self, runtime: str = "{}") -> tuple[int, str]:
        body = '{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":'
        body += f'{{"uid":"u","operation":"CREATE","object":{runtime}}}}}'
        port = self.ports["webhook"]
        return exchange(
            http.client.HTTPSConnection("127.0.0.1", port, context=self.tls), "POST", WEBHOOK, body
        )

    def closed_for_room(self) -> int:
        return self.manager.output().count("to make room")

    def test_slow_clients_past_the_limit_keep_out_no_probe(self) -> None:
        halves = [
            b"",
            b"GET /hea",
            b"GET /healthz HTTP/1.1\r\n\r\n",
            b"PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\n",
        ]
        for sent in halves * 250:
            self.stall("health-probe", sent)
        self.assertEqual(self.manager.get("health-probe", "/healthz"), "ok")
        self.assertGreater(self.closed_for_room(), 0, "the probe waited for the others to time out")

    def test_slow_clients_past_the_limit_keep_out_no_webhook(self) -> None:
        for sent in [b"POST /"] * 20 + [b""] * 2000:
            self.stall("webhook", sent)
        self.assertIn('"allowed":true', self.review()[1])
        self.assertGreater(self.closed_for_room(), 0, "the review waited for the others to time out")

    def test_unfinished_bodies_cannot_fill_memory(self) -> None:
        half = b"POST / HTTP/1.1\r\nContent-Length: 7000000\r\n\r\n" + b" " * 6 * MIB
        for _ in range(80):
            self.stall("webhook", half)
        self.assertIn('"allowed":true', self.review(json.dumps({"padding": "x" * 6 * MIB}))[1])

    def test_a_request_past_a_limit_is_refused(self) -> None:
        self.assertEqual(self.review("[" * MIB + "]" * MIB), (400, "JSON is nested deeper than 256 levels\n"))
        for listener, sent, status in [
            ("webhook", b"Content-Length: %d\r\n\r\n" % (7 * MIB + 1), b"413"),
            ("health-probe", b"Content-Length: 4097\r\n\r\n", b"413"),
            ("health-probe", b"X: " + b"x" * 17_000 + b"\r\n\r\n", b"431"),
            ("health-probe", b"X: x\r\n" * 101 + b"\r\n", b"431"),
        ]:
            with self.subTest(sent[:30]):
                self.assertIn(status, self.stall(listener, b"POST / HTTP/1.1\r\n" + sent).recv(12))


if __name__ == "__main__":
    unittest.main()
