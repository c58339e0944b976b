"""The replicas' writes, from the API servers' audit logs, and the rules that they must keep."""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from deletes import Delete
from fault_proxy import FaultProxy

# The proxy reads its clock a moment after the replica has sent.
CLOCK_SLACK_SECONDS = 0.5


def policy(users: Sequence[str]) -> str:
    """A Lease's write counts once it has succeeded; any other once it is received. A delete has both."""
    writes = {"users": users, "verbs": ["create", "update", "patch", "delete", "deletecollection"]}
    leases = [{"group": "coordination.k8s.io", "resources": ["leases"]}]
    rules = [
        {"level": "None", "resources": [{"group": "authorization.k8s.io"}]},  # A review stores nothing.
        writes | {"level": "Request", "resources": leases, "omitStages": ["RequestReceived"]},
        writes | {"level": "Metadata", "verbs": ["delete", "deletecollection"], "omitStages": ["Panic"]},
        writes | {"level": "Metadata", "omitStages": ["ResponseComplete", "Panic"]},
    ]
    return json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules})


@dataclass(frozen=True)
class Claim:
    """A write of a Lease that was stored."""

    replica: str
    lease: str
    sent_at: float
    stored_at: float
    releases: bool = False


@dataclass(frozen=True)
class Write:
    replica: str
    lease: str
    """That of the family whose object it is; empty if it is no family's."""
    sent_at: float
    request: str


class Audit:
    def __init__(self, lease_by_place: Mapping[str, str]) -> None:
        """A place is a namespace, or outside namespaces an API group, a resource or a field manager."""
        self.claims: list[Claim] = []
        self.writes: list[Write] = []
        self.deletes: list[Delete] = []
        self._lease_by_place = lease_by_place
        self._offsets: dict[Path, int] = {}

    def read(self, cluster: str, log: Path, proxy: FaultProxy) -> None:
        """Takes in what is new there."""
        with log.open("rb") as lines:
            lines.seek(self._offsets.setdefault(log, 0))
            for line in (line for line in lines if line.endswith(b"\n")):
                self._offsets[log] += len(line)
                event = json.loads(line)
                replica, target = event["user"]["username"].rpartition(":")[2], event["objectRef"]
                received = datetime.fromisoformat(event["requestReceivedTimestamp"]).timestamp()
                source, staged = (
                    event["sourceIPs"][0],
                    datetime.fromisoformat(event["stageTimestamp"]).timestamp(),
                )
                sent = proxy.sent_at(source, received)
                if event["verb"].startswith("delete") and event["stage"] == "ResponseComplete":
                    if event["responseStatus"]["code"] < 300:
                        place = (target["resource"], target.get("namespace", ""), target.get("name", ""))
                        answered = functools.partial(proxy.used_after, source, staged)
                        self.deletes.append(Delete(replica, cluster, *place, received, answered))
                elif target["resource"] != "leases":
                    places = [target.get(key) for key in ("namespace", "apiGroup", "resource")]
                    places += re.findall(r"fieldManager=([\w-]+)", event["requestURI"])
                    lease = next(filter(None, (self._lease_by_place.get(place) for place in places)), "")
                    self.writes.append(Write(replica, lease, sent, f"{event['verb']} {event['requestURI']}"))
                elif event["responseStatus"]["code"] < 300:
                    releases = not event["requestObject"]["spec"].get("holderIdentity")
                    self.claims.append(Claim(replica, target["name"], sent, staged, releases))


def unfenced(writes: Iterable[Write], claims: Sequence[Claim], deadline: float) -> Iterator[str]:
    """Each write that a replica sent without the Lease, after releasing it, or past its deadline."""
    events: list[Claim | Write] = [*claims, *writes]
    latest: dict[tuple[str, str], Claim] = {}
    for event in sorted(events, key=lambda event: event.sent_at):
        if isinstance(event, Claim):
            latest[event.replica, event.lease] = event
            continue
        claim = latest.get((event.replica, event.lease))
        if claim is None or claim.releases:
            yield f"{event.replica} sent {event.request} without the Lease {event.lease!r}"
        elif (late := event.sent_at - claim.sent_at - deadline) > CLOCK_SLACK_SECONDS:
            yield f"{event.replica} sent {event.request} {late:.1f} s after its deadline"


def seized(claims: Sequence[Claim], duration: float) -> Iterator[str]:
    """Each time that a Lease changed hands although it was neither released nor had run out."""
    latest: dict[str, Claim] = {}
    for claim in sorted(claims, key=lambda claim: claim.stored_at):
        before, latest[claim.lease] = latest.get(claim.lease), claim
        if before is None or before.releases or before.replica == claim.replica:
            continue
        if (age := claim.sent_at - before.sent_at) < duration - CLOCK_SLACK_SECONDS:
            yield f"{claim.replica} took {claim.lease} {age:.1f} s after {before.replica} had renewed it"
