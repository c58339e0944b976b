#!/usr/bin/env python3
"""Each check is given the fault that it is for, since on a sound program the chaos run never shows one."""

import dataclasses
import socket
import sys
import time
import unittest
from collections.abc import Iterator
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[2] / folder) for folder in ("scripts", "tests/bench")]

from api import Api, Object
from audit import Claim, Write, seized, unfenced
from deletes import Delete, unasked, unlogged
from fault_proxy import FaultProxy
from flood import queueing
from gateway import plural_read_by
from ledger import Ledger, Removal
from soak import ALLOWED_RISE, growth
from toolbox import ToolError
from workloads import differences


class StoredObjects(Api):
    def __init__(self) -> None:
        self.objects: dict[str, Object] = {}

    def create(self, path: str, body: Object) -> Object:
        stored = body | {"metadata": body["metadata"] | {"uid": "first"}}
        self.objects[f"{path}/{body['metadata']['name']}"] = stored
        return stored

    def get(self, path: str) -> Object:
        if path not in self.objects:
            raise ToolError(f"GET {path}: 404 not found")
        return self.objects[path]

    def items(self, path: str) -> Iterator[Object]:
        return iter(self.objects.values())


class Checks(unittest.TestCase):
    def test_a_write_needs_its_own_replicas_unexpired_claim_on_its_own_lease(self) -> None:
        claims = [Claim("a", "x", 0, 0), Claim("a", "x", 20, 20), Claim("a", "x", 25, 25, releases=True)]
        for write, found in (
            (Write("a", "x", 9, "in time"), 0),
            (Write("a", "x", 21, "after a renewal"), 0),
            (Write("a", "x", 11, "late"), 1),
            (Write("a", "x", 26, "after the release"), 1),
            (Write("b", "x", 1, "by another replica"), 1),
            (Write("a", "y", 1, "for another family"), 1),
        ):
            self.assertEqual(len(list(unfenced([write], claims, deadline=10))), found, write.request)

    def test_a_lease_changes_hands_only_when_released_or_run_out(self) -> None:
        for at, released, found in ((5, False, 1), (5, True, 0), (15, False, 0)):
            claims = [Claim("a", "x", 0, 0, released), Claim("b", "x", at, at)]
            self.assertEqual(len(list(seized(claims, duration=15))), found)

    def test_a_delete_needs_a_users_earlier_delete_and_a_mistake_excuses_none_on_a_shard(self) -> None:
        removals = [Removal("/things/n1", since=10), Removal("/things/n2", since=10, until=30, meant=False)]
        for cluster, resource, name, at, found in (
            ("shard", "things", "n1", 11, 0),
            ("shard", "things", "n1", 9, 1),
            ("shard", "secrets", "n1", 11, 1),
            ("shard", "things", "n2", 11, 1),
            ("shard", "pods", "any", 11, 1),
            ("hub", "pods", "any", 11, 0),
            ("hub", "secrets", "n2-child", 11, 0),
            ("hub", "secrets", "n2-child", 31, 1),
            ("hub", "secrets", "n12-child", 11, 1),
        ):
            delete = Delete("a", cluster, resource, "ns", name, at)
            self.assertEqual(
                len(list(unasked([delete], removals, {("ns", "pods")}))), found, f"{delete} at {at}"
            )

    def test_each_answered_delete_needs_a_line_of_its_own_in_its_replicas_log(self) -> None:
        line = '2030-01-01T00:00:00Z INFO deleted kind=Secret object=ns/s cluster=shard reason="it went"'
        delete = Delete("a", "shard", "secrets", "ns", "s", 0)
        for deletes, logs, found in (
            ([delete], {"a": [line]}, 0),
            ([delete, delete], {"a": [line]}, 1),
            ([delete], {"b": [line]}, 1),
            ([delete], {"a": [line.replace("=shard", "=hub")]}, 1),
            ([delete], {"a": [line.partition(" reason")[0]]}, 1),
            ([dataclasses.replace(delete, answered=lambda: False)], {}, 0),
        ):
            self.assertEqual(len(list(unlogged(deletes, logs))), found, logs)

    def test_a_gateway_knows_reads_of_a_kind_from_discovery_and_writes(self) -> None:
        for request, plural in (
            ("GET /api/v1/secrets?watch=true", "secrets"),
            ("GET /apis/batch/v1/namespaces/ns/jobs/j", "jobs"),
            ("GET /api/v1/namespaces/ns", "namespaces"),
            ("GET /apis/batch/v1", ""),
            ("PUT /api/v1/namespaces/ns/secrets/s", ""),
        ):
            self.assertEqual(plural_read_by(f"{request} HTTP/1.1".encode()), plural)

    def test_a_request_that_the_proxy_held_counts_from_when_it_was_sent(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as server:
            proxy = FaultProxy(server.getsockname()[1])
            proxy.delay = 0.2
            with socket.create_connection(("127.0.0.1", proxy.port)) as client:
                sent = time.time()
                client.sendall(b"request")
                connection, (source, _) = server.accept()
                with connection:
                    self.assertEqual(connection.recv(16), b"request")
                received = time.time()
        self.assertTrue(sent <= proxy.sent_at(source, received) <= received - proxy.delay)

    def test_an_object_that_is_changed_replaced_or_deleted_is_lost(self) -> None:
        api = StoredObjects()
        ledger = Ledger(api)
        for name in ("extended", "changed", "replaced", "going", "deleted"):
            ledger.create("/things", {"metadata": {"name": name}, "data": {"key": "value"}})
        api.objects["/things/extended"]["data"]["more"] = "value"
        api.objects["/things/changed"]["data"]["key"] = "other"
        api.objects["/things/replaced"]["metadata"]["uid"] = "second"
        api.objects["/things/going"]["metadata"]["deletionTimestamp"] = "now"
        del api.objects["/things/deleted"]
        lost = [loss.split()[0].removeprefix("/things/") for loss in ledger.losses()]
        self.assertEqual(lost, ["changed", "replaced", "going", "deleted"])

    def test_a_copy_that_is_missing_stale_or_left_over_has_not_converged(self) -> None:
        api = StoredObjects()
        for name in ("current", "stale", "surplus"):
            api.create("/things", {"metadata": {"name": name}, "spec": name})
        wanted = {name: {"spec": "current"} for name in ("current", "stale", "missing")}
        found = [line.split()[1] for line in differences("thing", api, "/things", wanted)]
        self.assertEqual(found, ["stale", "missing", "surplus"])

    def test_steady_growth_of_any_measure_is_found_but_not_a_warm_up(self) -> None:
        flat = dict.fromkeys(ALLOWED_RISE, 30.0)
        for measure in ALLOWED_RISE:
            self.assertEqual(len(list(growth([flat | {measure: at} for at in range(90)]))), 1)
            self.assertEqual(list(growth([flat | {measure: min(at, 30)} for at in range(90)])), [])

    def test_a_long_queue_a_backlog_of_writes_and_growing_memory_each_fail_a_flood(self) -> None:
        self.assertEqual(list(queueing(objects=10, deepest=10, last_writes=20, megabytes=0)), [])
        for deepest, last_writes, megabytes in ((500, 20, 0), (10, 500, 0), (10, 20, 5)):
            self.assertEqual(len(list(queueing(10, deepest, last_writes, megabytes))), 1)


if __name__ == "__main__":
    unittest.main()
