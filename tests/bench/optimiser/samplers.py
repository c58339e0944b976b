"""The optimisers under comparison, behind one interface."""

import importlib
import json
import random
import subprocess
import time
from pathlib import Path
from typing import Any, Protocol

from problems import Point, Problem, Vector


class Sampler(Protocol):
    def ask(self) -> tuple[Point, float]:
        """The next point, and the CPU seconds that choosing it took."""

    def tell(self, point: Point, values: Vector) -> None: ...


class RandomSearch:
    """Uniform over the points that satisfy the known constraints."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.random = problem, random.Random(seed)

    def ask(self) -> tuple[Point, float]:
        start = time.process_time()
        while True:
            point = {
                name: axis[self.random.randrange(len(axis))] for name, axis in self.problem.parameters.items()
            }
            if all(constraint.excess(point) <= 0 for constraint in self.problem.sums):
                return point, time.process_time() - start

    def tell(self, point: Point, values: Vector) -> None:
        pass


class Optuna:
    """A sampler with its default settings. It can only learn the known constraints, like the measured ones.

    Integers are asked for as floats and rounded, since the GP sampler is many times slower on wide integers.
    """

    def __init__(self, problem: Problem, seed: int, sampler: str) -> None:
        optuna = importlib.import_module("optuna")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        if sampler == "GPSampler":
            importlib.import_module("torch").set_num_threads(1)
        self.problem = problem
        self.study = optuna.create_study(
            directions=["minimize"] * problem.objectives, sampler=getattr(optuna.samplers, sampler)(seed=seed)
        )

    def ask(self) -> tuple[Point, float]:
        start = time.process_time()
        self.trial = self.study.ask()
        point = {
            name: round(self.trial.suggest_float(name, axis[0], axis[-1]))
            if isinstance(axis, range)
            else self.trial.suggest_categorical(name, axis)
            for name, axis in self.problem.parameters.items()
        }
        return point, time.process_time() - start

    def tell(self, point: Point, values: Vector) -> None:
        count = self.problem.objectives
        for i, excess in enumerate([*values[count:], *(known.excess(point) for known in self.problem.sums)]):
            self.trial.set_constraint(f"c{i}", float(excess))
        self.study.tell(self.trial, list(values[:count]))


class Troupe:
    """Runs the program of tests/bench/suggest/, which is given the whole history each time."""

    def __init__(self, problem: Problem, seed: int, program: Path) -> None:
        self.problem = problem
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.request: dict[str, Any] = {
            "seed": seed,
            "parameters": [
                {"name": name, "min": axis[0], "max": axis[-1]}
                if isinstance(axis, range)
                else {"name": name, "values": axis}
                for name, axis in problem.parameters.items()
            ],
            "sums": [{"weights": known.weights, "bound": known.bound} for known in problem.sums],
            "objectives": problem.objectives,
            "measuredConstraints": problem.measured_constraints,
            "history": [],
        }

    def __del__(self) -> None:
        self.process.communicate()

    def ask(self) -> tuple[Point, float]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(self.request), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        return reply["point"], reply["cpuSeconds"]

    def tell(self, point: Point, values: Vector) -> None:
        self.request["history"].append({"point": point, "values": values})
