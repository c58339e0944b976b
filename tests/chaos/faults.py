"""The faults. Each public method is one. It returns once it is over; the replicas may still be recovering."""

import signal
import time
from collections import defaultdict

from control_plane import wait_until
from ledger import insist
from world import REPLICAS, World

# An API server believes in a token for this long after it has checked.
AUTHENTICATION_CACHE_SECONDS = 11


class Faults:
    def __init__(self, world: World) -> None:
        self.world = world
        self.fail_overs: dict[str, list[float]] = defaultdict(list)
        """Seconds from a signal until another replica had stored its claim, for each Lease."""

    def kill(self) -> None:
        self.world.start_replica(self._depose("kill", signal.SIGKILL))

    def clean_stop(self) -> None:
        name = self._depose("clean-stop", signal.SIGTERM)
        if status := self.world.replicas[name].exit_status():
            raise self.world.replicas[name].failure(f"exited with status {status} after SIGTERM")
        self.world.start_replica(name)

    def freeze(self) -> None:
        """It wakes believing that it leads, with edits waiting in its sockets."""
        self.world.replicas[self._depose("freeze", signal.SIGSTOP)].send(signal.SIGCONT)
        time.sleep(self.world.times.retry)

    def resets(self) -> None:
        for _ in range(10):
            self._reset_connections()
            time.sleep(self.world.times.retry / 2)

    def stall(self) -> None:
        with self.world.hub_proxy.stalled(), self.world.shard_proxy.stalled():
            self._outlast_the_lease()

    def half_open(self) -> None:
        for proxy in self.world.proxies:
            proxy.leave_half_open()
        time.sleep(self.world.times.deadline)

    def throttle(self) -> None:
        hub, shard = self.world.proxies
        before = hub.refusals
        with (
            hub.throttled(self.world.hub_identity()),
            shard.throttled(self.world.certificates.server_identity()),
        ):
            self._outlast_the_lease()
            wait_until(lambda: hub.refusals > before, "a request to be refused with 429")

    def compaction(self) -> None:
        """The shard's watches are cut off meanwhile, so the versions that they resume from are gone."""
        with self.world.shard_proxy.cut():
            time.sleep(self.world.times.retry)
            # Drift that only a new list can reveal.
            with self.world.users.paused():
                nexus, api = self.world.workloads[0], self.world.ledgers[1].api
                for stored in list(api.items(nexus.collection)):
                    path = f"{nexus.collection}/{stored['metadata']['name']}"
                    insist(lambda: api.patch(path, {"spec": {"command": "drift"}}), 404)  # noqa: B023
            self.world.shard_plane.compact_etcd()

    def token(self) -> None:
        self.world.tokens.rotate()
        time.sleep(AUTHENTICATION_CACHE_SECONDS)
        self._reset_connections()

    def client_certificate(self) -> None:
        self.world.certificates.rotate_clients()
        time.sleep(self.world.times.retry)
        self._reset_connections()

    def server_certificate(self) -> None:
        self.world.certificates.rotate_server()
        time.sleep(self.world.times.retry)
        self._reset_connections()

    def api_restart(self) -> None:
        with self.world.servers_killed(self.world.clusters):
            time.sleep(self.world.times.retry)

    def etcd_restart(self) -> None:
        with self.world.plane.etcd_killed(), self.world.shard_plane.etcd_killed():
            self._outlast_the_lease()
        for cluster in self.world.clusters:
            cluster.start()

    def _depose(self, fault: str, number: signal.Signals) -> str:
        """Signals the leader, and waits until the other replica has its Leases."""
        world = self.world
        wait_until(lambda: all(each.passes_probe("/readyz") for each in world.replicas.values()), "readiness")
        name, leases = world.leader()
        (other,) = set(REPLICAS) - {name}
        signalled = time.time()
        world.replicas[name].send(number)
        taken: dict[str, float] = {}

        def all_taken() -> bool:
            for claim in world.audit().claims:
                if claim.replica == other and claim.stored_at > signalled and claim.lease in leases:
                    taken.setdefault(claim.lease, claim.stored_at - signalled)
            return taken.keys() == leases

        wait_until(all_taken, f"{other} to take over")
        self.fail_overs[fault] += taken.values()
        return name

    def _reset_connections(self) -> None:
        for proxy in self.world.proxies:
            proxy.reset_all()

    def _outlast_the_lease(self) -> None:
        time.sleep(self.world.times.duration + self.world.times.retry)
