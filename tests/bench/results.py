"""What was measured, and its form in a file."""

import json
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from toolbox import ToolError


class Case(NamedTuple):
    """A data set on a real API server, "sandbox", "fleet" or "simulation"; and how many Widgets or shards."""

    name: str
    widgets: int


class Series(NamedTuple):
    case: Case
    measure: str
    program: str


@dataclass
class Results:
    environment: dict[str, str] = field(default_factory=dict)
    values: dict[Series, list[float]] = field(default_factory=dict)

    def add(self, case: Case, program: str, figures: Mapping[str, float]) -> None:
        for measure, value in figures.items():
            self.values.setdefault(Series(case, measure, program), []).append(value)

    def cases(self) -> list[Case]:
        return list(dict.fromkeys(series.case for series in self.values))

    def of(self, case: Case, measure: str, program: str) -> list[float]:
        return self.values.get(Series(case, measure, program), [])

    def median(self, case: Case, measure: str, program: str) -> float | None:
        values = self.of(case, measure, program)
        return statistics.median(values) if values else None

    def to_json(self) -> dict[str, object]:
        series = [
            {"case": case.name, "widgets": case.widgets, "measure": measure, "program": program}
            | {"median": statistics.median(values), "min": min(values), "max": max(values), "values": values}
            for (case, measure, program), values in self.values.items()
        ]
        return {"environment": self.environment, "series": series}

    @classmethod
    def load(cls, files: Sequence[Path]) -> Self:
        """A later file replaces the series that it repeats, so runs of different builds are never pooled."""
        results = cls()
        for file in files:
            try:
                saved = json.loads(file.read_bytes())
                results.environment |= saved["environment"]
                for row in saved["series"]:
                    series = Series(Case(row["case"], int(row["widgets"])), row["measure"], row["program"])
                    results.values[series] = [float(value) for value in row["values"]]
            except OSError as error:
                raise ToolError(f"cannot read {file}: {error.strerror}") from None
            except (ValueError, KeyError, TypeError) as error:
                raise ToolError(f"{file} is not a result of the benchmark: {error!r}") from None
        return results
