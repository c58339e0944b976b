"""A TCP proxy on loopback, between the replicas and one API server, that can misbehave."""

import bisect
import contextlib
import http.client
import ipaddress
import json
import random
import select
import socket
import ssl
import struct
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from gateway import Gateway

FIRST_SOURCE = ipaddress.ip_address("127.1.0.1")
THROTTLED_SHARE = 0.8
REFUSAL = json.dumps(
    {"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "TooManyRequests", "code": 429}
).encode()


@dataclass
class Link:
    """One client's connection. Its own source address names it in the server's audit log."""

    client: socket.socket
    source: str
    half_open: bool = False
    reset: bool = False
    arrived: list[float] = field(default_factory=list)
    forwarded: list[float] = field(default_factory=list)


class FaultProxy:
    def __init__(self, server_port: int) -> None:
        self.delay = 0.0
        """Seconds for which each request is held, as by a slow server."""
        self.refusals = 0
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.port: int = self._listener.getsockname()[1]
        self._links: dict[str, Link] = {}
        self._flowing = threading.Event()
        self._flowing.set()
        self._cut = False
        self._throttling: ssl.SSLContext | None = None
        self._gateway: Gateway | None = None
        threading.Thread(target=self._accept, daemon=True).start()

    def reset_all(self) -> None:
        for link in list(self._links.values()):
            link.reset = True
            with contextlib.suppress(OSError):
                link.client.shutdown(socket.SHUT_RD)  # Wakes its thread, and sends nothing.

    def leave_half_open(self) -> None:
        """Present connections swallow all for good, as after a load balancer's change. New ones work."""
        for link in list(self._links.values()):
            link.half_open = True

    @contextlib.contextmanager
    def stalled(self) -> Iterator[None]:
        """Nothing moves, and then all that was held arrives late."""
        self._flowing.clear()
        yield
        self._flowing.set()

    @contextlib.contextmanager
    def cut(self) -> Iterator[None]:
        self._cut = True
        self.reset_all()
        yield
        self._cut = False

    @contextlib.contextmanager
    def throttled(self, server_identity: ssl.SSLContext) -> Iterator[None]:
        """Most connections get 429 for every request."""
        self._throttling = server_identity
        self.reset_all()
        yield
        self._throttling = None

    @contextlib.contextmanager
    def as_gateway(self, gateway: Gateway) -> Iterator[Gateway]:
        """It ends TLS itself, so it is only for clients with tokens."""
        self._gateway = gateway
        self.reset_all()
        yield gateway
        self._gateway = None
        self.reset_all()

    def used_after(self, source: str, moment: float) -> bool:
        """The client went on with that connection, so it had the answers given until then."""
        return self._links[source].arrived[-1] > moment

    def sent_at(self, source: str, received_at: float) -> float:
        """When the client sent what the server received then, however long it was held."""
        link = self._links[source]
        return link.arrived[bisect.bisect(link.forwarded, received_at) - 1]

    def _accept(self) -> None:
        while True:
            link = Link(self._listener.accept()[0], str(FIRST_SOURCE + len(self._links)))
            self._links[link.source] = link
            threading.Thread(target=self._serve, args=(link,), daemon=True).start()

    def _serve(self, link: Link) -> None:
        with link.client, contextlib.suppress(OSError, http.client.HTTPException):
            link.client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link.reset = link.reset or self._cut
            if (identity := self._throttling) and random.random() < THROTTLED_SHARE:
                self._refuse(identity.wrap_socket(link.client, server_side=True))
                return
            with socket.create_connection(("127.0.0.1", self._server_port), None, (link.source, 0)) as server:
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if gateway := self._gateway:
                    self._relay_in_the_clear(link, server, gateway)
                    return
                self._relay(link, link.client, server)
            if link.reset:
                link.client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            while link.half_open and not link.reset and link.client.recv(1 << 16):
                pass

    def _relay_in_the_clear(self, link: Link, server: socket.socket, gateway: Gateway) -> None:
        # Of a duplicate, since wrapping takes the socket away from reset_all.
        with (
            gateway.identity.wrap_socket(link.client.dup(), server_side=True) as client,
            gateway.towards_server().wrap_socket(server, server_hostname="127.0.0.1") as secured,
        ):
            self._relay(link, client, secured, gateway)

    def _relay(
        self, link: Link, client: socket.socket, server: socket.socket, gateway: Gateway | None = None
    ) -> None:
        sockets = select.poll()
        sockets.register(client, select.POLLIN)
        sockets.register(server, select.POLLIN)
        while not link.reset:
            sockets.poll()
            # Bytes are read only after they have been held, so that a request is not dated by its last part.
            arrived = time.time()
            self._flowing.wait()
            for descriptor, _ in sockets.poll(0):
                if from_client := descriptor == client.fileno():
                    time.sleep(self.delay)
                data = (client if from_client else server).recv(1 << 18)
                if not data or link.half_open or link.reset:
                    return
                if from_client and gateway and (refusal := gateway.refusal(data)):
                    client.sendall(refusal)
                    continue
                if from_client:
                    link.arrived.append(arrived)
                    link.forwarded.append(time.time())
                (server if from_client else client).sendall(data)

    def _refuse(self, client: ssl.SSLSocket) -> None:
        with client, client.makefile("rb") as requests:
            while requests.readline():
                requests.read(int(http.client.parse_headers(requests).get("Content-Length", 0)))
                last = self._throttling is None
                head = (
                    "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 1\r\nContent-Type: application/json\r\n"
                )
                head += (
                    f"Content-Length: {len(REFUSAL)}\r\nConnection: {'close' if last else 'keep-alive'}\r\n"
                )
                client.sendall(f"{head}\r\n".encode() + REFUSAL)
                self.refusals += 1
                if last:
                    return
