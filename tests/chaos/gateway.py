"""What an ingress in front of an API server does when one of its routes is wrong."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path

TEXTS = {403: "Forbidden", 404: "page not found"}


def plural_read_by(request: bytes) -> str:
    """Empty for discovery, for a write, and for bytes that do not begin a request."""
    if not request.startswith(b"GET "):
        return ""
    _, root, *rest = request.split(b" ", 2)[1].decode().partition("?")[0].split("/")
    rest = rest[1:] if root == "api" else rest[2:] if root == "apis" else []
    return "" if not rest else rest[2] if rest[0] == "namespaces" and rest[2:] else rest[0]


@dataclass
class Gateway:
    identity: ssl.SSLContext
    server_authority: Path
    plurals: set[str]
    status: int
    refused: set[str] = field(default_factory=set)

    def towards_server(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.server_authority)
        # The session tickets of 1.3 would make a socket look readable when it has no data.
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        return context

    def refusal(self, request: bytes) -> bytes | None:
        if (plural := plural_read_by(request)) not in self.plurals:
            return None
        self.refused.add(plural)
        body = f"{self.status} {TEXTS[self.status]}\n"
        head = (
            f"HTTP/1.1 {self.status} Refused\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\n"
        )
        return f"{head}\r\n{body}".encode()
