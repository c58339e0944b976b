"""The command line."""

import argparse
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from targets import PEERS
from toolbox import ROOT
from workload import DATA_SETS

DESCRIPTION = """\
Measures examples/widget beside the same controller on controller-runtime and on kube-rs.

measures:
  converge   CPU, peak RSS, wall time and writes, from Widgets that have no ConfigMap or status
  restart    CPU, peak RSS and wall time of a start with all settled
  latency    from an edit to its status, at 20 edits a second
  backlog    the same for one edit made during a restart's initial pass
  idle       CPU with nothing to do
  scale      Troupe alone on `troupe sandbox`, with and without a ConfigMap that every pass reads
  fleet      Nexus on sandbox clusters: memory, threads, latency with some hung, joins and leaves
  scenarios  how long a simulated test takes

to profile a change:
  ./dev bench --keep /tmp/bench --programs troupe --data random --measures restart --restart-runs 1 \\
      --wrapper 'perf record -g -o /tmp/perf.data --'
"""
MEASURES = ("converge", "restart", "latency", "backlog", "idle", "scale", "fleet", "scenarios")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(part) for part in text.split(",")]


def some_of(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in (names := text.split(",")):
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return list(dict.fromkeys(names))

    return parse


def command(text: str) -> list[str]:
    words = shlex.split(text)
    if words and not shutil.which(words[0]):
        raise argparse.ArgumentTypeError(f"{words[0]} is not installed")
    return words


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=DESCRIPTION, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    for flag, known in (("--measures", MEASURES), ("--programs", ("troupe", *PEERS)), ("--data", DATA_SETS)):
        add(flag, type=some_of(known), default=",".join(known), metavar="A,B", help="default: %(default)s")
    for flag, default, meaning in (
        ("--widgets", 10_000, "on the real API server"),
        ("--converge-runs", 3, "for each program and data set"),
        ("--restart-runs", 5, "the same, for restart, backlog and the restarts of scale"),
        ("--latency-runs", 1, "the same, for latency"),
        ("--edits", 400, "in a run of latency, at most one for each Widget"),
        ("--idle-seconds", 60, "how long the programs idle"),
        ("--shards", 200, "in the fleet"),
        ("--fleet-edits", 60, "in each of its runs of latency"),
        ("--seeds", 200, "for each simulated scenario"),
    ):
        add(flag, type=count, default=default, metavar="N", help=f"{meaning} (default {default})")
    add("--scale-widgets", type=counts, default="10000,100000", metavar="N,N", help="default: %(default)s")
    add("--keep", type=Path, metavar="DIR", help="keep seeded and converged etcd data here, and reuse it")
    add("--build-dir", type=Path, default=ROOT / "build/release", metavar="DIR", help="a CMake build to use")
    add("--no-build", action="store_true", help="run the programs of that build as they are")
    add("--wrapper", type=command, default=[], metavar="COMMAND", help="run Troupe under this command")
    add("--troupe-flags", type=shlex.split, default=[], metavar="FLAGS", help="further flags for Troupe")
    add("--json", action="store_true", help="print JSON, not tables")
    add("--save", type=Path, metavar="FILE.json", help="also write the JSON here, after every run")
    add("--chart", type=Path, metavar="FILE.svg", help="also draw a bar chart")
    from_help = "measure nothing, but read saved results; a later file replaces the series that it repeats"
    add("--from", dest="saved", type=Path, nargs="+", action="extend", metavar="FILE.json", help=from_help)
    options = parser.parse_args()
    if options.shards < 4:
        parser.error("--shards must be at least 4")
    for output in (options.save, options.chart):
        if output and not output.parent.is_dir():
            parser.error(f"cannot write {output}: there is no folder {output.parent}")
    return options
