"""Servers on loopback that answer as a test tells them to."""

import contextlib
import http.client
import http.server
import socketserver
import ssl
import struct
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rig import Case, Cluster


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    def __str__(self) -> str:
        return f"{self.headers} {self.method} {self.target} {self.body.decode(errors='replace')}"


@dataclass
class Reply:
    status: int = 200
    body: bytes | Iterable[bytes] = b""
    """Pieces are sent as they come, and the connection's end is the body's."""
    headers: dict[str, str] = field(default_factory=dict)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, case: Case, handler: type[socketserver.BaseRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        case.addCleanup(self.server_close)
        case.addCleanup(self.shutdown)


class HttpStandIn:
    def __init__(
        self, case: Case, answer: Callable[[Request], Reply], certificate: tuple[Path, Path] | None = None
    ) -> None:
        self.requests: list[Request] = []
        requests = self.requests
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            tls.load_cert_chain(*certificate)

        class Handler(http.server.BaseHTTPRequestHandler):
            def setup(self) -> None:
                if certificate:
                    self.request = tls.wrap_socket(self.request, True, do_handshake_on_connect=False)
                super().setup()

            def handle(self) -> None:
                # The program hangs up on whatever it refuses.
                with contextlib.suppress(OSError), self.request:
                    self.raw_requestline = self.rfile.readline()
                    if self.raw_requestline and self.parse_request():
                        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                        requests.append(request := Request(self.command, self.path, dict(self.headers), body))
                        self.send(answer(request))

            def send(self, reply: Reply) -> None:
                lines = [f"HTTP/1.1 {reply.status} X", "Connection: close"]
                lines += (f"{name}: {value}" for name, value in reply.headers.items())
                self.wfile.write("\r\n".join([*lines, "", ""]).encode())
                for piece in [reply.body] if isinstance(reply.body, bytes) else reply.body:
                    self.wfile.write(piece)

        self.address = Server(case, Handler).address
        self.url = f"{'https' if certificate else 'http'}://{self.address}"


def forward(request: Request, cluster: Cluster) -> Reply:
    """What the cluster answers, with its own token in place of the request's."""
    connection = cluster.connect()
    headers = request.headers | {"Authorization": f"Bearer {cluster.token}"}
    connection.request(request.method, request.target, request.body, headers)
    reply = connection.getresponse()

    def pieces() -> Iterator[bytes]:
        with contextlib.closing(connection), contextlib.suppress(http.client.HTTPException):
            yield from iter(reply.read1, b"")

    return Reply(reply.status, pieces())


def hpack(fields: dict[str, str]) -> bytes:
    def string(text: str) -> bytes:
        """Of up to 254 bytes."""
        assert len(text) < 255, "a longer one needs a third byte of length"
        return bytes([len(text)] if len(text) < 127 else [127, len(text) - 127]) + text.encode()

    return b"".join(b"\0" + string(name) + string(value) for name, value in fields.items())


def protobuf(number: int, value: int | bytes) -> bytes:
    """One field, of a number or a length under 128."""
    return (
        bytes([number << 3, value])
        if isinstance(value, int)
        else bytes([number << 3 | 2, len(value)]) + value
    )


def grpc_server(case: Case, answer: bytes = b"", error: str = "") -> str:
    """Gives every call that answer, or that error. Returns its address."""
    data_frame, headers_frame, settings_frame = 0, 1, 4
    acknowledged, ends_stream, ends_headers = 1, 1, 4
    opening = hpack({":status": "200", "content-type": "application/grpc"})
    closing = hpack({"grpc-status": "3" if error else "0", "grpc-message": error})

    class Handler(socketserver.StreamRequestHandler):
        def send(self, kind: int, flags: int, stream: int, payload: bytes = b"") -> None:
            self.wfile.write(struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload)

        def handle(self) -> None:
            with contextlib.suppress(OSError):
                self.rfile.read(len("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))
                self.send(settings_frame, 0, 0)
                while len(head := self.rfile.read(9)) == 9:
                    size_and_kind, flags, stream = struct.unpack(">IBI", head)
                    self.rfile.read(size_and_kind >> 8)
                    if size_and_kind & 0xFF == settings_frame and not flags:
                        self.send(settings_frame, acknowledged, 0)
                    elif size_and_kind & 0xFF == headers_frame:
                        self.send(headers_frame, ends_headers, stream, opening)
                        self.send(data_frame, 0, stream, struct.pack(">xI", len(answer)) + answer)
                        self.send(headers_frame, ends_headers | ends_stream, stream, closing)

    return Server(case, Handler).address
