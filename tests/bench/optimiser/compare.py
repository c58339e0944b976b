#!/usr/bin/env python3
"""Compares the embedded optimiser with Optuna's samplers and random search, and prints Markdown tables."""

import argparse
import json
import math
import os
import random
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from problems import PROBLEMS, Point, Problem
from samplers import Optuna, RandomSearch, Sampler, Troupe

ROOT = Path(__file__).resolve().parents[3]
SAMPLERS = ("troupe", "gp", "tpe", "random")
# Optuna's first ten points are random, and cost nothing.
FIRST_TIMED, LAST_TIMED = 10, 40


class Trial(TypedDict):
    point: Point
    values: list[float]  # As the sampler saw them, with noise.
    cpu_seconds: float


def make_sampler(name: str, problem: Problem, seed: int, program: Path) -> Sampler:
    if name == "troupe":
        return Troupe(problem, seed, program)
    if name == "random":
        return RandomSearch(problem, seed)
    return Optuna(problem, seed, {"gp": "GPSampler", "tpe": "TPESampler"}[name])


def run(sampler: Sampler, problem: Problem, seed: int, count: int) -> list[Trial]:
    noise = random.Random(f"noise {seed}")
    trials: list[Trial] = []
    for _ in range(count):
        point, cpu_seconds = sampler.ask()
        values = list(problem.evaluate(point))
        for i in range(problem.objectives):
            values[i] += noise.gauss(0, problem.noise)
        sampler.tell(point, values)
        trials.append({"point": point, "values": values, "cpu_seconds": cpu_seconds})
    return trials


def score(problem: Problem, trials: Sequence[Trial]) -> float:
    """The true regret of the feasible trial that looked best, or the hypervolume of the feasible ones."""
    feasible = [
        trial
        for trial in trials
        if all(excess <= 0 for excess in trial["values"][problem.objectives :])
        and all(known.excess(trial["point"]) <= 0 for known in problem.sums)
    ]
    if problem.objectives == 1:
        if not feasible:
            return math.inf
        best = min(feasible, key=lambda trial: trial["values"][0])
        return problem.evaluate(best["point"])[0] - problem.optimum
    right, top = problem.reference
    volume = 0.0
    for x, y, *_ in sorted(tuple(problem.evaluate(trial["point"])) for trial in feasible):
        if x < right and y < top:
            volume += (right - x) * (top - y)
            top = y
    return volume


def saved_run(folder: Path, sampler: str, problem: Problem, seed: int) -> tuple[Path, list[Trial]]:
    file = folder / sampler / f"{problem.name}-{seed}.json"
    return file, json.loads(file.read_text()) if file.exists() else []


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def quality_cell(problem: Problem, runs: Sequence[Sequence[Trial]], count: int, seeds: int) -> str:
    scores = sorted(score(problem, trials[:count]) for trials in runs if len(trials) >= count)
    if not scores:
        return "not run"
    quarter = len(scores) // 4
    cell = f"{statistics.median(scores):.4g} ({scores[quarter]:.3g} to {scores[-1 - quarter]:.3g})"
    return cell if len(scores) == seeds else f"{cell}, {len(scores)} seeds"


def time_cell(runs: Sequence[Sequence[Trial]]) -> str:
    times = [trial["cpu_seconds"] for trials in runs for trial in trials[FIRST_TIMED:LAST_TIMED]]
    return f"{statistics.mean(times) * 1000:.3g}" if times else "not run"


def print_tables(folder: Path, problems: Sequence[Problem], seeds: int, counts: Sequence[int]) -> None:
    runs = {
        (problem.name, sampler): [saved_run(folder, sampler, problem, seed)[1] for seed in range(seeds)]
        for problem in problems
        for sampler in SAMPLERS
    }
    for count in counts:
        print(f"\nAfter {count} trials: median (quartiles) of {seeds} seeds\n")
        print_row("Problem", "Measure", *SAMPLERS)
        print_row(*["---"] * (len(SAMPLERS) + 2))
        for problem in problems:
            cells = (quality_cell(problem, runs[problem.name, name], count, seeds) for name in SAMPLERS)
            print_row(problem.name, "regret" if problem.objectives == 1 else "hypervolume", *cells)
    print(f"\nMean CPU milliseconds a suggestion, trials {FIRST_TIMED + 1} to {LAST_TIMED}\n")
    print_row("Problem", *SAMPLERS)
    print_row(*["---"] * (len(SAMPLERS) + 1))
    for problem in problems:
        print_row(problem.name, *(time_cell(runs[problem.name, name]) for name in SAMPLERS))


def main() -> None:
    names = [problem.name for problem in PROBLEMS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samplers", nargs="*", choices=SAMPLERS, default=SAMPLERS, help="which to run")
    parser.add_argument("--problems", nargs="+", choices=names, help="default: all but the held-out ones")
    parser.add_argument(
        "--held-out", action="store_true", help="add the held-out problems; never tune on them"
    )
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/bench/suggest")
    parser.add_argument(
        "--results",
        type=Path,
        default=ROOT / "build/optimiser-results",
        help="a folder for each sampler and a file for each run, which is not repeated while that exists",
    )
    options = parser.parse_args()
    if "troupe" in options.samplers and not options.program.exists():
        parser.error(f"{options.program} does not exist; build the target 'suggest'")
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"

    chosen = options.problems or [p.name for p in PROBLEMS if not p.held_out]
    problems = [p for p in PROBLEMS if p.name in chosen or (p.held_out and options.held_out)]
    for name in options.samplers:
        for seed in range(options.seeds):
            for problem in problems:
                file, trials = saved_run(options.results, name, problem, seed)
                if len(trials) >= options.trials:
                    continue
                trials = run(
                    make_sampler(name, problem, seed, options.program), problem, seed, options.trials
                )
                file.parent.mkdir(parents=True, exist_ok=True)
                file.with_suffix(".part").write_text(json.dumps(trials))
                file.with_suffix(".part").replace(file)
    counts = sorted({options.trials, *(count for count in (20, 40) if count < options.trials)})
    print_tables(options.results, problems, options.seeds, counts)


if __name__ == "__main__":
    main()
