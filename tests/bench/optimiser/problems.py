"""Standard test problems. Every objective is minimised, and a real variable is an integer from 0 to STEPS."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

STEPS = 1000

Point = Mapping[str, int | str]
Vector = Sequence[float]


@dataclass(frozen=True)
class Sum:
    """A constraint known in advance: the weighted sum of the parameters is at most the bound."""

    weights: Mapping[str, int]
    bound: int

    def excess(self, point: Point) -> int:
        return sum(weight * int(point[name]) for name, weight in self.weights.items()) - self.bound


@dataclass(frozen=True)
class Problem:
    name: str
    parameters: Mapping[str, range | Sequence[str]]
    evaluate: Callable[[Point], Vector]  # The objectives, then the measured constraints, which hold at <= 0.
    optimum: float = 0  # With one objective, for regret.
    reference: Vector = ()  # With two, for hypervolume.
    measured_constraints: int = 0
    sums: Sequence[Sum] = field(default_factory=tuple)
    noise: float = 0  # The standard deviation of what is added to each objective.
    held_out: bool = False  # Not run while the optimiser was being tuned.

    @property
    def objectives(self) -> int:
        return max(1, len(self.reference))


def reals(count: int) -> dict[str, range | Sequence[str]]:
    return {f"x{i}": range(STEPS + 1) for i in range(count)}


def scaled(point: Point, *bounds: tuple[float, float]) -> list[float]:
    return [low + (high - low) * int(point[f"x{i}"]) / STEPS for i, (low, high) in enumerate(bounds)]


def branin(point: Point) -> Vector:
    x, y = scaled(point, (-5, 10), (0, 15))
    valley = y - 5.1 / (4 * math.pi**2) * x**2 + 5 / math.pi * x - 6
    return [valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10]


HARTMANN_WELLS = (
    (1.0, (10, 3, 17, 3.5, 1.7, 8), (0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886)),
    (1.2, (0.05, 10, 17, 0.1, 8, 14), (0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991)),
    (3.0, (3, 3.5, 1.7, 10, 17, 8), (0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650)),
    (3.2, (17, 8, 0.05, 10, 0.1, 14), (0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381)),
)


def hartmann(point: Point) -> Vector:
    x = scaled(point, *[(0, 1)] * 6)
    return [
        -sum(
            depth * math.exp(-sum(a * (v - p) ** 2 for a, v, p in zip(widths, x, centre, strict=True)))
            for depth, widths, centre in HARTMANN_WELLS
        )
    ]


def func2c(point: Point) -> Vector:
    x, y = scaled(point, (-2, 2), (-2, 2))
    rosenbrock = (100 * (y - x**2) ** 2 + (x - 1) ** 2) / 300
    camel = ((4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2) / 10
    beale = ((1.5 - x + x * y) ** 2 + (2.25 - x + x * y**2) ** 2 + (2.625 - x + x * y**3) ** 2) / 50
    return [sum({"a": rosenbrock, "b": camel}.get(str(point[name]), beale) for name in ("h0", "h1"))]


def gramacy(point: Point) -> Vector:
    x, y = scaled(point, (0, 1), (0, 1))
    return [x + y, 1.5 - x - 2 * y - 0.5 * math.sin(2 * math.pi * (x**2 - 2 * y)), x**2 + y**2 - 1.5]


def branin_currin(point: Point) -> Vector:
    x, y = scaled(point, (0, 1), (0, 1))
    decay = 1 - math.exp(-1 / (2 * y)) if y > 0 else 1
    ratio = (2300 * x**3 + 1900 * x**2 + 2092 * x + 60) / (100 * x**3 + 500 * x**2 + 4 * x + 20)
    return [*branin(point), decay * ratio]


def osy(point: Point) -> Vector:
    a, b, c, d, e, f = x = scaled(point, (0, 10), (0, 10), (1, 5), (0, 6), (1, 5), (0, 10))
    spread = 25 * (a - 2) ** 2 + (b - 2) ** 2 + (c - 1) ** 2 + (d - 4) ** 2 + (e - 1) ** 2
    return [-spread, sum(v**2 for v in x), (c - 3) ** 2 + d - 4, 4 - (e - 3) ** 2 - f]


OSY_SUMS = (
    Sum({"x0": -1, "x1": -1}, -200),
    Sum({"x0": 1, "x1": 1}, 600),
    Sum({"x0": -1, "x1": 1}, 200),
    Sum({"x0": 1, "x1": -3}, 200),
)


def pressure_vessel(point: Point) -> Vector:
    shell, head = int(point["shell"]) / 16, int(point["head"]) / 16
    radius, length = scaled(point, (10, 200), (10, 200))
    cost = (
        0.6224 * shell * radius * length
        + 1.7781 * head * radius**2
        + 3.1661 * shell**2 * length
        + 19.84 * shell**2 * radius
    )
    volume = math.pi * radius**2 * length + 4 / 3 * math.pi * radius**3
    return [cost, 0.0193 * radius - shell, 0.00954 * radius - head, 1 - volume / 1_296_000]


def dtlz2(point: Point) -> Vector:
    angle, *rest = scaled(point, (0, math.pi / 2), *[(0, 1)] * 5)
    radius = 1 + sum((v - 0.5) ** 2 for v in rest)
    return [radius * math.cos(angle), radius * math.sin(angle)]


PROBLEMS = (
    Problem("hartmann6", reals(6), hartmann, optimum=-3.32237),
    Problem("noisy-branin", reals(2), branin, optimum=0.397887, noise=2),
    Problem("func2c", {**reals(2), "h0": list("abc"), "h1": list("abcde")}, func2c, optimum=-0.206326),
    Problem("gramacy", reals(2), gramacy, optimum=0.599788, measured_constraints=2),
    Problem("branin-currin", reals(2), branin_currin, reference=(18, 6)),
    Problem("osy", reals(6), osy, reference=(-75, 75), measured_constraints=2, sums=OSY_SUMS),
    Problem(
        "pressure-vessel",
        {**reals(2), "shell": range(1, 100), "head": range(1, 100)},
        pressure_vessel,
        optimum=6059.714,
        measured_constraints=3,
        held_out=True,
    ),
    Problem("dtlz2", reals(6), dtlz2, reference=(1.1, 1.1), held_out=True),
)
