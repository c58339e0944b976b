"""What the user has stored, so that whatever goes missing is noticed."""

import contextlib
import copy
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from api import Api, Object
from control_plane import START_SECONDS
from toolbox import ToolError

# Our own requests are valid, so any other refusal is a server that is down, starting, or lacks a CRD for now.
MISTAKES = (400, 415, 422)
# So that a refill outlasts the grace period.
REFILL_PAUSE_SECONDS = 1
# For which a controller may still be clearing away what a lost object's successor has no use for.
CLEAN_UP_SECONDS = 60


def status_of(error: ToolError) -> int:
    """Zero if there was no reply."""
    found = re.match(r"\S+ \S+: (\d{3}) ", str(error))
    return int(found[1]) if found else 0


def insist(request: Callable[[], Object], harmless: int | None = None) -> Object | None:
    """Repeats it through an outage. None if the reply has the harmless status."""
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            return request()
        except ToolError as error:
            if status_of(error) == harmless:
                return None
            if status_of(error) in MISTAKES or time.monotonic() > deadline:
                raise
        time.sleep(0.25)


def merged(stored: Object, changes: Object) -> Object:
    """As by a merge patch."""
    result = dict(stored)
    for key, value in changes.items():
        result[key] = merged(stored.get(key, {}), value) if isinstance(value, dict) else value
    return result


def holds(stored: object, wanted: object) -> bool:
    """Servers and controllers may add fields, and leave out empty ones."""
    if isinstance(wanted, dict) and isinstance(stored, dict):
        return all(holds(stored.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(stored, list):
        return len(stored) == len(wanted) and all(map(holds, stored, wanted))
    return stored == wanted or (stored is None and not wanted)


@dataclass
class Entry:
    uid: str
    body: Object


@dataclass
class Removal:
    """While a user's object was gone."""

    path: str
    since: float
    until: float = math.inf
    meant: bool = True
    """False if it went by a mistake, which excuses a clean-up on the hub and nothing on a shard."""


class Ledger:
    """The user's writes to one cluster. Each is repeated until it is known to be stored."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.entries: dict[str, Entry] = {}
        self.removals: list[Removal] = []

    def create(self, collection: str, body: Object) -> None:
        path = f"{collection}/{body['metadata']['name']}"
        stored = insist(lambda: self.api.create(collection, body), 409) or insist(lambda: self.api.get(path))
        assert stored
        self.entries[path] = Entry(stored["metadata"]["uid"], copy.deepcopy(body))

    def patch(self, path: str, changes: Object) -> None:
        # If it has gone, the entry stays for `losses` to report.
        insist(lambda: self.api.patch(path, changes), 404)
        self.entries[path].body = merged(self.entries[path].body, changes)

    def delete(self, path: str) -> None:
        self.give_up([path])
        insist(lambda: self.api.delete(path), 404)
        del self.entries[path]

    def give_up(self, paths: Iterable[str]) -> None:
        self.removals += (Removal(path, time.time()) for path in paths)

    @contextlib.contextmanager
    def losing(self, is_lost: Callable[[str], bool]) -> Iterator[None]:
        """Around a mistake that deletes the objects at those paths. They are then stored again, slowly."""
        lost = [Removal(path, time.time(), meant=False) for path in self.entries if is_lost(path)]
        self.removals += lost
        yield
        for removal in lost:
            self.create(removal.path.rpartition("/")[0], self.entries[removal.path].body)
            time.sleep(REFILL_PAUSE_SECONDS)
            removal.until = time.time() + CLEAN_UP_SECONDS

    def go_back_to(self, entries: dict[str, Entry]) -> set[str]:
        """After a restore. Gives the paths of what was lost."""
        lost, self.entries = self.entries.keys() - entries.keys(), entries
        return lost

    def bodies(self, collection: str) -> dict[str, Object]:
        """By name, oldest first."""
        parts = ((path.rpartition("/"), entry.body) for path, entry in self.entries.items())
        return {name: body for (parent, _, name), body in parts if parent == collection}

    def losses(self) -> Iterator[str]:
        for path, entry in self.entries.items():
            stored = insist(lambda: self.api.get(path), 404)  # noqa: B023
            if (
                not stored
                or stored["metadata"]["uid"] != entry.uid
                or "deletionTimestamp" in stored["metadata"]
            ):
                yield f"{path} was deleted"
            elif not holds(stored, entry.body):
                yield f"{path} no longer has what the user wrote: {entry.body}"
