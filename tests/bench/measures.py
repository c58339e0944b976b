"""Each function takes one measurement, and returns figures named as in report.MEASURES."""

import contextlib
import math
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import workload
from clusters import Cluster, WriteCounter
from running import STALL_SECONDS, Cost, Program, Running
from toolbox import ToolError, run

Figures = dict[str, float]
EDITS_PER_SECOND = 20


def cost_figures(phase: str, cost: Cost) -> Figures:
    return {
        f"{phase}_cpu": cost.cpu_seconds,
        f"{phase}_rss": cost.peak_rss_mb,
        f"{phase}_wall": cost.wall_seconds,
    }


def percentiles(name: str, values: Sequence[float]) -> Figures:
    p99 = sorted(values)[math.ceil(len(values) * 0.99) - 1]
    return {f"{name}_p50": statistics.median(values), f"{name}_p99": p99}


def expect_no_writes(counter: WriteCounter, who: str) -> None:
    """With no write, the end state is the one that was checked before."""
    writes = counter.read()
    if total := writes.accepted + writes.rejected:
        raise ToolError(f"{who} sent {total} writes although all was settled")


def converge(program: Program, cluster: Cluster, widgets: int) -> Figures:
    counter = WriteCounter(cluster)
    with Running(program, cluster) as running:
        cost = running.settle(widgets, lambda: counter.read().accepted >= 2 * widgets)
    writes = counter.read()
    workload.check_end_state(cluster.api, widgets)
    return cost_figures("converge", cost) | {
        "converge_wall": writes.last_at - running.started_at,
        "writes": writes.accepted + writes.rejected,
        "rejected": writes.rejected,
    }


def restart(program: Program, cluster: Cluster, widgets: int) -> Figures:
    counter = WriteCounter(cluster)
    with Running(program, cluster) as running:
        cost = running.settle(widgets)
    expect_no_writes(counter, program.name)
    return cost_figures("restart", cost)


def edit_latencies(cluster: Cluster, indexes: Sequence[int]) -> list[float]:
    """Milliseconds from sending each edit to seeing its status. Slow answers delay no edit."""

    def send(turn: int) -> tuple[tuple[str, int], float]:
        time.sleep(max(0, start + turn / EDITS_PER_SECOND - time.monotonic()))
        sent_at = time.monotonic()
        return (f"w-{indexes[turn]}", workload.edit(cluster.api, indexes[turn])), sent_at

    ready_at: dict[tuple[str, int], float] = {}
    with cluster.api.watch(workload.WIDGETS) as changes, ThreadPoolExecutor(4) as pool:
        start = time.monotonic()
        sent = pool.map(send, range(len(indexes)))
        with contextlib.suppress(TimeoutError):
            for stored in changes:
                if "spec" in stored and workload.is_ready(stored):
                    metadata = stored["metadata"]
                    ready_at.setdefault((metadata["name"], metadata["generation"]), time.monotonic())
                if len(ready_at) == len(indexes):
                    break
        sent_at = dict(sent)
    if unanswered := sent_at.keys() - ready_at.keys():
        raise ToolError(f"{len(unanswered)} of {len(indexes)} edits got no status")
    return [(ready_at[edit] - at) * 1000 for edit, at in sent_at.items()]


def latency(program: Program, cluster: Cluster, widgets: int, edits: int) -> Figures:
    edits = min(edits, widgets)  # Two edits of one Widget could share a status.
    with Running(program, cluster) as running:
        running.settle(widgets)
        latencies = edit_latencies(cluster, [turn * widgets // edits for turn in range(edits)])
    workload.check_end_state(cluster.api, widgets)
    return percentiles("edit", latencies)


def backlog(program: Program, cluster: Cluster, widgets: int) -> Figures:
    """Edits the Widget that is listed last, as soon as a restart's first pass has ended."""
    index = max(range(widgets), key=str)
    name, api = f"w-{index}", cluster.api
    with api.watch(workload.WIDGETS) as changes, Running(program, cluster) as running:
        while not (before := running.passes()):
            if time.time() - running.started_at > STALL_SECONDS:
                raise running.failure("made no pass")
            time.sleep(0.005)
        sent_at = time.monotonic()
        workload.edit(api, index)
        with contextlib.suppress(TimeoutError):
            next((stored for stored in changes if "spec" in stored and workload.is_ready(stored)), None)
        taken, after = time.monotonic() - sent_at, running.passes()
    # Only this Widget has changed, so only it needs checking.
    stored = api.get(f"{workload.WIDGETS}/{name}")
    kept = api.get(f"{workload.CONFIG_MAPS}/{name}")
    if not workload.is_ready(stored) or kept["data"] != stored["spec"]["env"]:
        raise running.failure(f"did not serve the edit of {name}")
    return {"backlog_edit": taken * 1000, "backlog_before": before, "backlog_after": after}


def idle(programs: Sequence[Program], cluster: Cluster, widgets: int, seconds: int) -> list[Figures]:
    """The programs idle side by side."""
    counter = WriteCounter(cluster)
    with contextlib.ExitStack() as stack:
        idlers = []
        for program in programs:
            idlers.append(stack.enter_context(Running(program, cluster)))
            idlers[-1].settle(widgets)
        time.sleep(1)  # For the last one to finish answering.
        before = [running.cpu_seconds() for running in idlers]
        time.sleep(seconds)
        used = [running.cpu_seconds() - start for running, start in zip(idlers, before, strict=True)]
    expect_no_writes(counter, "an idle program")
    return [{"idle_cpu": cpu / seconds * 100} for cpu in used]


def scale(program: Program, cluster: Cluster, widgets: int, restarts: int, shared: bool) -> list[Figures]:
    """Converges and restarts on a seeded sandbox. With `shared`, also edits the ConfigMap that all read."""
    api = cluster.api
    if shared:
        api.create(workload.CONFIG_MAPS, {"metadata": {"name": "shared"}, "data": {"edit": "none"}})
    with Running(program, cluster) as running:
        figures = [cost_figures("converge", running.settle(widgets))]
    workload.check_end_state(api, widgets)

    def versions() -> list[str]:
        return [api.version(path) for path in (workload.WIDGETS, workload.CONFIG_MAPS)]

    for turn in range(restarts):
        unchanged = versions()
        with Running(program, cluster) as running:
            figures.append(cost_figures("restart", running.settle(widgets)))
            if versions() != unchanged:
                raise running.failure("wrote although all was settled")
            if shared:
                passes, before = running.passes(), running.cpu_seconds()
                api.patch(f"{workload.CONFIG_MAPS}/shared", {"data": {"edit": str(turn)}})
                cost = running.settle(passes + widgets)
                figures.append({"shared_cpu": cost.cpu_seconds - before, "shared_rss": cost.peak_rss_mb})
    return figures


def scenarios(program: Path, seeds: int) -> Figures:
    times: dict[str, list[float]] = {}
    for line in run([program, str(seeds)]).splitlines():
        name, milliseconds = line.split()
        times.setdefault(name, []).append(float(milliseconds))
    return {key: value for name, taken in times.items() for key, value in percentiles(name, taken).items()}
