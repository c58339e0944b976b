"""The rules for the replicas' deletes: a user asked for each, and each is in the log."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ledger import Removal


@dataclass(frozen=True)
class Delete:
    """One that a server carried out."""

    replica: str
    cluster: str
    resource: str
    namespace: str
    name: str
    at: float
    answered: Callable[[], bool] = lambda: True
    """Whether the replica is known to have got the reply."""

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}".removeprefix("/")

    def __str__(self) -> str:
        return f"{self.replica} deleted {self.resource} {self.key} on the {self.cluster}"


def explains(removal: Removal, delete: Delete) -> bool:
    """A copy has its original's name. A child has its parent's between dashes, as no name is used twice."""
    if not removal.since <= delete.at <= removal.until:
        return False
    *_, resource, name = removal.path.split("/")
    if delete.cluster != "hub":
        return removal.meant and (resource, name) == (delete.resource, delete.name)
    return f"-{name}-" in f"-{delete.name}-"


def unasked(
    deletes: Iterable[Delete], removals: Sequence[Removal], spent: Collection[tuple[str, str]]
) -> Iterator[str]:
    """For `spent`, see Workload."""
    for delete in deletes:
        routine = delete.cluster == "hub" and (delete.namespace, delete.resource) in spent
        if not routine and not any(explains(removal, delete) for removal in removals):
            yield f"{delete}, though no user had deleted it or what it was made for"


def unlogged(deletes: Iterable[Delete], logs: Mapping[str, Sequence[str]]) -> Iterator[str]:
    lines: Counter[tuple[str, str, str, str]] = Counter()
    for replica, log in logs.items():
        for line in log:
            if found := re.search(
                r"INFO\s+deleted .*\bkind=(\S+) object=(\S+) cluster=(\S+) reason=\S", line
            ):
                lines[replica, found[1].lower() + "s", found[2], found[3]] += 1
    for delete in (delete for delete in deletes if delete.answered()):
        what = (delete.replica, delete.resource, delete.key, delete.cluster)
        lines[what] -= 1
        if lines[what] < 0:
            yield f"{delete}, and its log does not say so"
