"""Results as Markdown tables, or as JSON."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict

from results import Case, Results
from targets import verdicts

MEASURES = {
    "restart_rss": "Restart: peak RSS, MB",
    "restart_cpu": "Restart: CPU, s",
    "restart_wall": "Restart: wall time, s",
    "converge_rss": "Converge: peak RSS, MB",
    "converge_cpu": "Converge: CPU, s",
    "converge_wall": "Converge: wall time, s",
    "writes": "Converge: writes",
    "rejected": "Converge: writes rejected",
    "edit_p50": "Edit to status: p50, ms",
    "edit_p99": "Edit to status: p99, ms",
    "idle_cpu": "Idle: CPU, % of a core",
    "backlog_edit": "Edit during a restart: to status, ms",
    "backlog_before": "Edit during a restart: passes before it",
    "backlog_after": "Edit during a restart: passes by its status",
    "shared_rss": "Edit of the shared ConfigMap: peak RSS, MB",
    "shared_cpu": "Edit of the shared ConfigMap: CPU, s",
    "fleet_rss": "Peak RSS, MB",
    "shard_rss": "Peak RSS for each shard, MB",
    "fleet_threads_small": "Threads with 2 shards",
    "fleet_threads": "Threads with all",
    "healthy_p50": "Hub edit to a shard: p50, ms",
    "healthy_p99": "Hub edit to a shard: p99, ms",
    "hung_p50": "The same with a tenth hung: p50, ms",
    "hung_p99": "The same with a tenth hung: p99, ms",
    "hung_rss_before": "RSS with a tenth hung, MB",
    "hung_rss_after": "The same after twice as many edits again, MB",
    "before_joins_rss": "Before the joins and leaves: RSS, MB",
    "after_joins_rss": "After them: RSS, MB",
    "before_joins_files": "Before: open files",
    "after_joins_files": "After: open files",
    "before_joins_actors": "Before: actors",
    "after_joins_actors": "After: actors",
    "widget_p50": "Widget scenario: median, ms",
    "widget_p99": "Widget scenario: p99, ms",
    "nexus_p50": "Nexus scenario: median, ms",
    "nexus_p99": "Nexus scenario: p99, ms",
}
PROGRAMS = ("troupe", "troupe-shared", "controller-runtime", "kube-rs")


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def title(case: Case) -> str:
    if case.name == "simulation":
        return "Simulated tests"
    if case.name == "fleet":
        return f"Nexus on {case.widgets} sandbox clusters"
    where = "troupe sandbox" if case.name == "sandbox" else f"{case.name} data, kube-apiserver"
    return f"{case.widgets:,} Widgets, {where}"


def cell(values: Sequence[float]) -> str:
    if len(values) < 2:
        return number(values[0]) if values else ""
    return (
        f"{number(statistics.median(values))} ({number(min(values))}-{number(max(values))}, n={len(values)})"
    )


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)


def as_text(results: Results) -> str:
    parts = ["\n".join(f"- {name}: {value}" for name, value in results.environment.items())]
    for case in results.cases():
        programs = [name for name in PROGRAMS if any(results.of(case, m, name) for m in MEASURES)]
        rows = [[title(case), *programs]]
        for measure, label in MEASURES.items():
            cells = [cell(results.of(case, measure, program)) for program in programs]
            if any(cells):
                rows.append([label, *cells])
        parts.append(table(rows))
    if judged := verdicts(results):
        rows = [["Case", "Measure", "Target", "Measured", "Verdict"]]
        for v in judged:
            rows.append(
                [v.case, MEASURES[v.measure], v.target, number(v.value), "met" if v.met else "MISSED"]
            )
        parts.append(table(rows))
    return "\n\n".join(parts)


def as_json(results: Results) -> str:
    return json.dumps(results.to_json() | {"targets": list(map(asdict, verdicts(results)))}, indent=1)
