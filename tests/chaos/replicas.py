"""A process that runs all five families."""

import contextlib
import http.client
import os
import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from control_plane import http_get
from running import Running


@dataclass(frozen=True)
class LeaseTimes:
    """In seconds."""

    duration: int
    deadline: float
    retry: float

    def flags(self) -> list[str]:
        times = {"lease-duration": self.duration, "renew-deadline": self.deadline, "retry-period": self.retry}
        return ["--leader-elect", *(f"--leader-elect-{name}={value}s" for name, value in times.items())]


class Replica(Running):
    def send(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def exit_status(self) -> int:
        return self._process.wait()

    def series(self, name: str) -> dict[str, float]:
        """By their labels."""
        found = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.metrics().decode(), re.MULTILINE)
        return {labels: float(value) for labels, value in found}

    def leases(self) -> set[str]:
        """Those that it takes itself to hold."""
        return {
            labels.split('"')[1] for labels, on in self.series("leader_election_master_status").items() if on
        }

    def passes_probe(self, path: str) -> bool:
        self._check_alive()
        port = re.search(r"for=health-probe port=(\d+)", self._log.read_text(errors="replace"))
        return bool(port and http_get(http.client.HTTPConnection("127.0.0.1", int(port[1]), 30), path, {}))

    def sockets(self) -> int:
        return sum(target.startswith("socket:") for target in self._open_files())

    def _open_files(self) -> Iterator[str]:
        for descriptor in Path(f"/proc/{self._pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                yield os.fspath(descriptor.readlink())
