"""Edits come far faster than slow servers take writes. They must be coalesced, not queued."""

import time
from collections.abc import Iterator

from soak import ALLOWED_RISE
from world import World

DELAY_SECONDS = 0.5
EDITS_PER_SECOND = 100
# When the edits end, an object needs at most the pass that is running and one more, of a few writes each.
LAST_WRITES_PER_OBJECT = 4


def queueing(objects: int, deepest: float, last_writes: int, megabytes: float) -> Iterator[str]:
    if deepest > objects:
        yield f"a queue held {deepest:.0f} keys for {objects} objects"
    if last_writes > objects * LAST_WRITES_PER_OBJECT:
        yield f"{last_writes} writes followed the last edit"
    if megabytes > ALLOWED_RISE["RSS in MB"]:
        yield f"RSS rose by {megabytes:.1f} MB in the second half of the flood"


def flood(world: World, minutes: float) -> None:
    objects = sum(workload.population for workload in world.workloads)
    replicas = world.replicas.values()
    for proxy in world.proxies:
        proxy.delay = DELAY_SECONDS
    world.users.replaced_share, world.users.per_second = 0, EDITS_PER_SECOND
    started = time.time()
    deepest, memory = 0.0, []
    while time.time() - started < minutes * 60:
        time.sleep(0.5)
        deepest = max(deepest, *(max(replica.series("workqueue_depth").values()) for replica in replicas))
        memory.append(max(replica.rss_mb() for replica in replicas))
    with world.users.paused():
        world.users.per_second = 0
        ended = time.time()
    seconds = world.converge()

    during = sum(started <= write.sent_at < ended for write in world.audit().writes)
    after = sum(write.sent_at >= ended for write in world.audit().writes)
    midway = memory[len(memory) // 2]
    print(f"{world.users.edits} edits of {objects} objects, with each request held for {DELAY_SECONDS} s")
    print(f"  {during} writes meanwhile, and {after} in the {seconds:.1f} s that it then took to converge")
    print(f"  the longest queue had {deepest:.0f} keys")
    print(f"  RSS was {midway:.1f} MB midway, and {memory[-1]:.1f} MB at the end")
    world.problems += queueing(objects, deepest, after, memory[-1] - midway)
