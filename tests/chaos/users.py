"""The families' users, who edit without pause, and the nodes that the clusters lack."""

import contextlib
import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from toolbox import ToolError
from workloads import Workload

REPLACED_SHARE = 0.25
NODES_SECONDS = 0.5


class Users:
    def __init__(self, workloads: Sequence[Workload], seed: int) -> None:
        self.per_second = 0.0
        self.replaced_share = REPLACED_SHARE
        self.edits = 0
        self.replacements = 0
        self._workloads = workloads
        self._random = random.Random(seed)
        self._serials = itertools.count(1)
        self._turn = threading.RLock()
        self._stopped = threading.Event()
        self._failure: Exception | None = None
        for workload in workloads:
            for _ in range(workload.population):
                self._add(workload)
        for step in (self._edit, self._play_nodes):
            threading.Thread(target=self._repeat, args=(step,), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Meanwhile the ledgers say exactly what has been stored."""
        with self._turn:
            if self._failure:
                raise ToolError(f"a user's request failed: {self._failure!r}")
            yield

    def replace_one(self, workload: Workload) -> None:
        with self._turn:
            workload.remove(next(iter(workload.wanted())))
            self._add(workload)
            self.replacements += 1

    def _repeat(self, step: Callable[[], float]) -> None:
        try:
            while not self._stopped.wait(step()):
                pass
        except Exception as error:
            self._failure = error

    def _add(self, workload: Workload) -> None:
        # Names are never used again, so that what is kept for each name adds up.
        workload.add(f"{workload.family[0]}{next(self._serials)}")

    def _edit(self) -> float:
        if not (rate := self.per_second):
            return 0.05
        with self._turn:
            started = time.monotonic()
            workload = self._random.choice(self._workloads)
            names = list(workload.wanted())
            if self._random.random() < self.replaced_share:
                self.replace_one(workload)
            else:
                workload.edit(self._random.choice(names), next(self._serials))
                self.edits += 1
        return max(0.001, started + 1 / rate - time.monotonic())

    def _play_nodes(self) -> float:
        for workload in self._workloads:
            with contextlib.suppress(ToolError):
                workload.play_nodes()
        return NODES_SECONDS
