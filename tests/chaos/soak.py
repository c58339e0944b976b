"""Objects come and go for a long time, and the replicas must not grow."""

import statistics
import time
from collections.abc import Iterator, Sequence

import progress
from replicas import Replica
from workloads import ModelMesh
from world import World

SAMPLES = 90
Sample = dict[str, float]
# How far the median may rise. Work in progress moves the counts by a few.
ALLOWED_RISE = {"RSS in MB": 1, "anonymous MB": 0.5, "sockets": 4, "threads": 2, "timers": 8, "actors": 4}


def sample(replica: Replica) -> Sample:
    return {
        "RSS in MB": replica.rss_mb(),
        # A system that is short of memory drops the program's own pages from RSS, which would hide a leak.
        "anonymous MB": replica.status("RssAnon") * 1024 / 1e6,
        "sockets": replica.sockets(),
        "threads": replica.status("Threads"),
        "timers": replica.series("troupe_timers")[""],
        "actors": replica.series("troupe_actors")[""],
    }


def thirds(samples: Sequence[Sample], measure: str) -> list[float]:
    """The median of each."""
    size = len(samples) // 3
    return [statistics.median(each[measure] for each in samples[i * size : (i + 1) * size]) for i in range(3)]


def growth(samples: Sequence[Sample]) -> Iterator[str]:
    """The first third is left out: bounded records, such as that of recent passes, are still filling."""
    for measure, allowed in ALLOWED_RISE.items():
        _, middle, last = thirds(samples, measure)
        if last - middle > allowed:
            yield f"{measure} rose from {middle:.4g} to {last:.4g}"


def soak(world: World, minutes: float, per_second: float) -> None:
    world.users.replaced_share, world.users.per_second = 0.5, per_second
    samples: dict[str, list[Sample]] = {name: [] for name in world.replicas}
    started = time.monotonic()
    for number in range(1, SAMPLES + 1):
        time.sleep(max(0, started + minutes * 60 * number / SAMPLES - time.monotonic()))
        for name, replica in world.replicas.items():
            samples[name].append(sample(replica))
            if number % 6 == 0:
                figures = ", ".join(f"{measure} {value:.4g}" for measure, value in samples[name][-1].items())
                progress.step(f"{name}: {figures}")
    world.users.per_second = 0
    world.converge()
    for name, taken in samples.items():
        print(f"{name}, with {len(world.replicas[name].leases())} Leases: the median of each third")
        for measure in ALLOWED_RISE:
            print(f"  {measure:<14}" + "".join(f"{median:8.2f}" for median in thirds(taken, measure)))
        world.problems += (f"{name}: {problem}" for problem in growth(taken))
    if (models := world.models_in_mesh()) > ModelMesh.population:
        world.problems.append(f"the mesh has {models} models for {ModelMesh.population} Predictors")
