"""Runs one controller, and reads what it costs from the operating system."""

import http.client
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import progress
from clusters import Cluster
from control_plane import http_get, wait_until
from toolbox import ToolError

SAMPLE_SECONDS = 0.01
# A program is at work while it uses more CPU than this over ten samples. Go's scavenger stays below it.
BUSY_CPU_SECONDS = 0.003
QUIET_SECONDS = 1
STALL_SECONDS = 120
PASSES = re.compile(rb'^controller_runtime_reconcile_total\{[^}]*result="success"[^}]*\} (\S+)', re.MULTILINE)


@dataclass(frozen=True)
class Program:
    name: str
    path: Path
    flags: Sequence[str] = ()
    wrapper: Sequence[str] = ()
    subcommand: Sequence[str] = ()


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_rss_mb: float
    wall_seconds: float


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Running:
    def __init__(self, program: Program, cluster: Cluster) -> None:
        self.name = program.name
        self._port = free_port()
        self._log = cluster.folder / f"{program.name}.log"
        command = [str(program.path), *program.subcommand, *program.flags]
        command += ["--metrics-bind-address", f"127.0.0.1:{self._port}"]
        pid_file = cluster.folder / f"{program.name}-{self._port}.pid"
        if program.wrapper:
            # The wrapper may fork, and it is the program that is measured.
            command = [*program.wrapper, "sh", "-c", 'echo $$ >"$0"; exec "$@"', str(pid_file), *command]
        self.started_at = time.time()
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                env=os.environ | {"KUBECONFIG": str(cluster.kubeconfig)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=cluster.process_group,
            )
        self._pid = self._process.pid
        if program.wrapper:
            wait_until(lambda: self._check_alive() and pid_file.exists() and pid_file.read_text(), self.name)
            self._pid = int(pid_file.read_text())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.poll() is None:
            os.kill(self._pid, signal.SIGTERM)
        try:
            self._process.wait(60)
        except subprocess.TimeoutExpired:
            os.kill(self._pid, signal.SIGKILL)
            self._process.wait()

    def cpu_seconds(self) -> float:
        """From the clock that clock_getcpuclockid(3) names: nanoseconds, with threads that have ended."""
        self._check_alive()
        return time.clock_gettime((~self._pid << 3) | 2)

    def peak_rss_mb(self) -> float:
        """Unlike ru_maxrss, VmHWM starts anew at exec, so it leaves out the Python that forked."""
        return self.status("VmHWM") * 1024 / 1e6

    def rss_mb(self) -> float:
        return self.status("VmRSS") * 1024 / 1e6

    def status(self, field: str) -> int:
        return int(Path(f"/proc/{self._pid}/status").read_text().partition(f"{field}:")[2].split()[0])

    def metrics(self) -> bytes:
        """Asking costs the program CPU."""
        self._check_alive()
        return (
            http_get(http.client.HTTPConnection("127.0.0.1", self._port, timeout=30), "/metrics", {}) or b""
        )

    def passes(self) -> int:
        """How many have succeeded."""
        return sum(int(float(count)) for count in PASSES.findall(self.metrics()))

    def settle(self, passes: int, finished: Callable[[], bool] = lambda: True) -> Cost:
        """The cost from its start until it stops using CPU.

        The program is asked nothing until its cost has been read. Only then does its counter confirm that it
        has made that many passes; if not, it was waiting for the server, and this goes on.
        """
        times, used = [time.time()], [self.cpu_seconds()]
        busy_at = asked_at = times[0]
        while True:
            time.sleep(SAMPLE_SECONDS)
            times.append(now := time.time())
            used.append(self.cpu_seconds())
            window = max(0, len(used) - 11)
            if used[-1] - used[window] > BUSY_CPU_SECONDS:
                busy_at = times[window + 1]
            progress.detail(f"{self.name} has used {used[-1]:.1f} s of CPU")
            if now - max(busy_at, asked_at) > QUIET_SECONDS:
                cost = Cost(used[-1], self.peak_rss_mb(), busy_at - self.started_at)
                if finished() and self.passes() >= passes:
                    return cost
                # The answer's own cost is not the program going back to work.
                asked_at = time.time()
                times, used = [asked_at], [self.cpu_seconds()]
                if now - busy_at > STALL_SECONDS:
                    raise self.failure(f"stalled after {self.passes()} of {passes} passes")

    def failure(self, what: str) -> ToolError:
        last_lines = self._log.read_text(errors="replace").splitlines()[-10:]
        return ToolError("\n".join([f"{self.name} {what}", *last_lines]))

    def _check_alive(self) -> bool:
        if self._process.poll() is not None:
            raise self.failure(f"exited with status {self._process.returncode}")
        return True
