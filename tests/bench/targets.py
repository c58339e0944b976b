"""What Troupe aims for, and whether results meet it."""

from collections.abc import Iterator
from dataclasses import dataclass

from results import Case, Results

PEERS = ("controller-runtime", "kube-rs")
# The least that each peer's median, divided by Troupe's, may be.
RATIOS = {
    "restart_rss": (4, 2),
    "restart_cpu": (4, 1.5),
    "converge_cpu": (3, 1.5),
    "restart_wall": (1, 1),
    "converge_wall": (1, 1),
    "edit_p50": (1, 1),
    "edit_p99": (1, 1),
}
IDLE_PERCENT = 0.05
SHARD_MB = 0.75
FLEET_RATIOS = (
    ("fleet_threads", "fleet_threads_small", 1),
    ("hung_p99", "healthy_p99", 1.2),
    ("hung_rss_after", "hung_rss_before", 1.05),
    ("after_joins_rss", "before_joins_rss", 1.05),
    ("after_joins_files", "before_joins_files", 1),
    ("after_joins_actors", "before_joins_actors", 1),
)
# Ten times the Widgets may cost eleven times as much.
GROWTH_ALLOWANCE = 1.1


@dataclass(frozen=True)
class Verdict:
    case: str
    measure: str
    target: str
    value: float
    met: bool


def against_peers(results: Results, case: Case) -> Iterator[Verdict]:
    for measure, ratios in RATIOS.items():
        for peer, least in zip(PEERS, ratios, strict=True):
            ours, theirs = results.median(case, measure, "troupe"), results.median(case, measure, peer)
            if ours and theirs:
                target = f"{peer} / troupe at least {least}"
                yield Verdict(case.name, measure, target, theirs / ours, theirs / ours >= least)


def absolute(results: Results, case: Case) -> Iterator[Verdict]:
    for measure, wanted in (("writes", 2 * case.widgets), ("rejected", 0)):
        if values := results.of(case, measure, "troupe"):
            worst = max(values, key=lambda value: abs(value - wanted))
            yield Verdict(case.name, measure, f"exactly {wanted:,} in every run", worst, worst == wanted)
    for measure, limit in (("idle_cpu", IDLE_PERCENT), ("backlog_after", case.widgets)):
        if (value := results.median(case, measure, "troupe")) is not None:
            yield Verdict(case.name, measure, f"under {limit:,}", value, value < limit)


def of_fleet(results: Results, case: Case) -> Iterator[Verdict]:
    if (value := results.median(case, "shard_rss", "troupe")) is not None:
        yield Verdict(case.name, "shard_rss", f"under {SHARD_MB}", value, value < SHARD_MB)
    for measure, baseline, most in FLEET_RATIOS:
        after, before = results.median(case, measure, "troupe"), results.median(case, baseline, "troupe")
        if before and after:
            yield Verdict(
                case.name, measure, f"at most {most} times {baseline}", after / before, after / before <= most
            )


def growth(results: Results) -> Iterator[Verdict]:
    sizes = sorted(case for case in results.cases() if case.name == "sandbox")
    if len(sizes) < 2:
        return
    small, large = sizes[0], sizes[-1]
    limit = GROWTH_ALLOWANCE * large.widgets / small.widgets
    for case, measure, program in results.values:
        if case == large and not measure.endswith("_wall"):
            before, after = results.median(small, measure, program), results.median(large, measure, program)
            if before and after:
                target = f"{program}, {large.widgets:,} / {small.widgets:,} at most {limit:.3g}"
                yield Verdict(case.name, measure, target, after / before, after / before <= limit)


def verdicts(results: Results) -> list[Verdict]:
    found: list[Verdict] = []
    for case in results.cases():
        found += [*against_peers(results, case), *absolute(results, case), *of_fleet(results, case)]
    return [*found, *growth(results)]
