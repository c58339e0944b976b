#!/usr/bin/env python3
"""Runs all five families in two replicas, on real clusters under continuous edits, and injects faults.

After each fault all must converge with nothing of a user's lost. At the end writes must cease, and the audit
logs must show no write without the Lease, and no delete that no user asked for or that was not logged."""

import argparse
import contextlib
import random
import sys
import time
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[2] / folder) for folder in ("scripts", "tests/bench")]

import audit
import progress
from control_plane import wait_until
from deletes import unasked, unlogged
from faults import Faults
from flood import flood
from mistakes import Mistakes
from replicas import LeaseTimes
from soak import soak
from toolbox import ROOT, ToolError, script_main
from world import REPLICAS, World

BUILD = ROOT / "build/release"
DEFAULT_LEASE = LeaseTimes(duration=15, deadline=10, retry=2)
SHORT_LEASE = LeaseTimes(duration=4, deadline=3, retry=0.4)
SHORT_FAULTS = ["kill", "clean-stop", "freeze", "resets", "stall", "throttle", "compaction"]
FAULTS_IN_A_ROW = 3
FAULTS = [name.replace("_", "-") for name in (*vars(Faults), *vars(Mistakes)) if not name.startswith("_")]


def fault_names(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(FAULTS):
        raise argparse.ArgumentTypeError(
            f"there is no fault {min(unknown)!r}; the faults are {', '.join(FAULTS)}"
        )
    return text.split(",")


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError("must be above zero")
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev chaos", description=__doc__)
    add, add_mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add_mode("--short", action="store_true", help="the quick faults and a short Lease; no time is judged")
    add_mode("--soak", action="store_true", help="no faults: create and delete, and check that nothing grows")
    add_mode("--flood", action="store_true", help="no faults: a flood of edits against slow servers")
    add("--faults", type=fault_names, metavar="A,B", help=f"of {', '.join(FAULTS)} (default: all)")
    add(
        "--minutes",
        type=positive,
        metavar="N",
        help="of the soak (30), the flood (1), or random faults in threes once each has run alone (none)",
    )
    add("--rate", type=positive, default=3, metavar="N", help="edits a second, but in a flood (default 3)")
    add("--seed", type=int, default=random.randrange(10_000), help="for the edits and the random faults")
    add("--logs", type=Path, metavar="DIR", help="keep the replicas' logs and the audit logs there")
    add("--troupe", type=Path, default=BUILD / "troupe", metavar="PROGRAM")
    add("--mesh", type=Path, default=BUILD / "bench/stand_in_mesh", metavar="PROGRAM")
    return parser.parse_args()


def inject(faults: Faults, names: list[str]) -> None:
    for name in names:
        progress.step(name)
        method = name.replace("-", "_")
        getattr(faults if hasattr(faults, method) else Mistakes(faults.world), method)()
    print(f"{' + '.join(names)}: converged {faults.world.converge():.1f} s after it ended", flush=True)
    time.sleep(faults.world.times.retry)  # So that the next fault finds work in progress.


def chaos(world: World, options: argparse.Namespace) -> None:
    faults, times = Faults(world), world.times
    names = options.faults or (SHORT_FAULTS if options.short else FAULTS)
    world.users.per_second = options.rate
    for name in names:
        inject(faults, [name])
    # A fail-over that another fault gets in the way of has no bound.
    fail_overs = {name: list(seconds) for name, seconds in faults.fail_overs.items()}
    chooser, end = random.Random(options.seed), time.monotonic() + (options.minutes or 0) * 60
    while time.monotonic() < end:
        inject(faults, chooser.choices(names, k=FAULTS_IN_A_ROW))
    for name, seconds in fail_overs.items():
        bound = times.retry + 1 if name == "clean-stop" else times.duration + 2 * times.retry
        took = f"{min(seconds):.1f} to {max(seconds):.1f} s"
        print(f"{name}: {len(seconds)} fail-overs took {took}; the bound is {bound:.1f} s")
        if max(seconds) >= bound and not options.short:
            world.problems.append(f"a fail-over after {name} took {max(seconds):.1f} s")


def await_silence(world: World, seconds: float) -> None:
    """Clean-up may follow convergence, but then only Leases are written."""
    converged = time.time()

    def last_write() -> audit.Write:
        return max(world.audit().writes, key=lambda write: write.sent_at)

    try:
        wait_until(
            lambda: time.time() - max(converged, last_write().sent_at) > seconds, "silence", seconds + 60
        )
    except ToolError:
        world.problems.append(f"writes do not cease: {last_write().request}")
        return
    print(
        f"Writes ceased {max(0, last_write().sent_at - converged):.1f} s after convergence, for {seconds:g} s"
    )


def judge(world: World, silent_seconds: float) -> None:
    world.users.per_second = 0
    world.converge()
    await_silence(world, silent_seconds)
    world.converge()
    log = world.audit()
    world.problems += audit.unfenced(log.writes, log.claims, world.times.deadline)
    world.problems += audit.seized(log.claims, world.times.duration)
    spent = {place for workload in world.workloads for place in workload.spent}
    world.problems += unasked(log.deletes, world.ledgers[0].removals, spent)
    world.problems += unlogged(log.deletes, {name: world.log_of(name) for name in REPLICAS})
    world.problems += world.crashes()
    users = world.users
    print(f"{users.edits} edits and {users.replacements} replaced objects led to {len(log.writes)} writes")
    answered = sum(delete.answered() for delete in log.deletes)
    print(f"{len(log.deletes)} deletes were traced, and the {answered} that were answered sought in the logs")


def main() -> int:
    options = parse_options()
    for program in (options.troupe, options.mesh):
        if not program.is_file():
            raise ToolError(f"{program} does not exist; ./dev chaos builds it")
    progress.step(f"starting the clusters; the seed is {options.seed}")
    with contextlib.ExitStack() as cleanup:
        times = SHORT_LEASE if options.short else DEFAULT_LEASE
        world = World(cleanup, options.troupe.resolve(), options.mesh.resolve(), times, options.seed)
        if options.logs:
            cleanup.callback(world.save_logs, options.logs)
        world.converge()
        if options.soak:
            soak(world, options.minutes or 30, options.rate)
        elif options.flood:
            flood(world, options.minutes or 1)
        else:
            chaos(world, options)
        # Longer than any family's periodic work, unless time is short.
        judge(world, 4 if options.short else 35)
    for problem in world.problems:
        print(f"PROBLEM: {problem}")
    print(f"{len(world.problems)} problems" if world.problems else "All checks passed")
    return 1 if world.problems else 0


if __name__ == "__main__":
    script_main(main)
