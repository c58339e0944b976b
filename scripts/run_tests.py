#!/usr/bin/env python3
"""Runs the test programs, and ends with one line of totals."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import sanitize
from toolbox import ROOT, ToolError, script_main

# One more than the cores, since tests on real servers mostly wait.
PROGRAMS_AT_ONCE = 3


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped)

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"


def skip_lines(output: str) -> list[str]:
    """Catch2 v2 cannot skip, so a test that ends early prints such a line and counts there as passed."""
    return sorted(set(re.findall(r"^SKIPPED: .*", output, re.MULTILINE)))


def count(output: str, succeeded: bool) -> Tally:
    """Reads Catch2's summary. A program that ends badly, or without one, fails at least one test."""
    pattern = r"^(?:All tests passed \(.* in (\d+) test cases?\)|test cases: (.*)|No tests ran)$"
    summaries = re.findall(pattern, output, re.MULTILINE)
    if not summaries:
        return Tally(failed=1)
    all_passed, columns = summaries[-1]
    numbers = {word: int(number) for number, word in re.findall(r"(\d+) ([a-z][a-z ]*[a-z])", columns)}
    skipped = len(skip_lines(output))
    passed = int(all_passed or numbers.get("passed", 0)) - skipped
    return Tally(max(passed, 0), max(numbers.get("failed", 0), int(not succeeded)), skipped)


def execute(
    command: list[str | Path], seconds: float, environment: dict[str, str] | None = None
) -> tuple[int | None, str]:
    """The status, None after the time limit, and the output."""
    # A file, since a pipe stays open while any stray child of the program lives.
    with tempfile.TemporaryFile() as log:
        try:
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=seconds, env=environment
            )
        except subprocess.TimeoutExpired:
            status = None
        log.seek(0)
        return status, log.read().decode(errors="replace")


def run_program(program: Path, slow: bool, seconds: float) -> tuple[Tally, str]:
    started = time.monotonic()
    sanitizer = sanitize.preset_of(program)
    left_out = ([] if slow else ["[slow]"]) + ([sanitize.EXCLUDED_TAG] if sanitizer else [])
    selection = "".join(f"~{tag}" for tag in [*left_out, "[.]"])
    with tempfile.TemporaryDirectory() as folder:
        environment = sanitize.environment(Path(folder), program.name) if sanitizer else None
        status, output = execute(
            [program, "--use-colour=no", "--durations=yes", selection], seconds, environment
        )
        reports = sanitize.reports_in(Path(folder))
    tally = count(output, succeeded=status == 0 and not reports)
    if left_out:
        listing = execute([program, "--list-test-names-only", ",".join(left_out)], seconds)[1]
        tally.skipped += len(listing.splitlines())
    name = f"{sanitizer} {program.name}".lstrip()
    lines = [output.rstrip(), *reports] if tally.failed else skip_lines(output)
    if status is None:
        lines.append(f"{name} was killed after {seconds:g} s")
    elif status < 0:
        lines.append(f"{name} died of signal {-status}")
    lines.append(f"{name} ({time.monotonic() - started:.0f} s): {str(tally).replace(', ', ' / ')}")
    return tally, "\n".join(lines)


def built_programs(named: list[Path]) -> list[Path]:
    programs = [path.resolve() for path in named] or sorted(ROOT.glob("build/release/tests/*_test"))
    if not programs:
        raise ToolError("there is no test program in build/release/tests; ./dev test builds them")
    for program in programs:
        if not program.is_file() or not os.access(program, os.X_OK):
            raise ToolError(f"{program} is not a program")
    return programs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, help="default: build/release/tests/*_test")
    parser.add_argument("--slow", action="store_true", help="also run the tests tagged [slow]")
    parser.add_argument("--lint", action="store_true", help="lint first; a finding counts as a failed test")
    parser.add_argument("--limit", type=float, metavar="SECONDS", help="per program (900; 2700 with --slow)")
    parser.add_argument(
        "--sanitize",
        choices=sanitize.SUITES,
        help="build and run sanitized programs: `some` beside the plain ones, the others in their place",
    )
    options = parser.parse_args()
    only_sanitized = options.sanitize not in (None, "some") and not options.programs
    programs = [] if only_sanitized else built_programs(options.programs)
    for suite in sanitize.SUITES.get(options.sanitize, []):
        programs += sanitize.prepare(suite)

    total = Tally()
    if options.lint and subprocess.call([sys.executable, ROOT / "scripts/lint.py"]) != 0:
        total.failed += 1
    seconds = options.limit or (2700 if options.slow else 900)
    with ThreadPoolExecutor(PROGRAMS_AT_ONCE) as pool:
        for done in as_completed(pool.submit(run_program, path, options.slow, seconds) for path in programs):
            tally, report = done.result()
            print(report, flush=True)
            total += tally
    print(total)
    return 1 if total.failed else 0


if __name__ == "__main__":
    script_main(main)
