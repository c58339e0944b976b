"""The sanitized builds: which tests run in each, and how a report is caught."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from toolbox import ROOT, ToolError, run

# Tests that cannot work under a sanitizer carry this tag, and a comment that says why.
EXCLUDED_TAG = "[unsanitized]"
# For each exploration of faults, unless TROUPE_SEEDS is set. A seed takes some twenty times as long here.
SEEDS = 3
# Their tests are about what an exploration finds, which takes all its seeds.
FULLY_EXPLORED = ("testing_test", "widget_test")


@dataclass(frozen=True)
class Suite:
    preset: str
    faults: tuple[str, ...]  # Those of tests/sanitize/canary.cpp that it must report.
    programs: tuple[str, ...] = ()  # None stands for all.

    @property
    def folder(self) -> Path:
        return ROOT / "build" / self.preset


ASAN_FAULTS = ("use-after-free", "leak", "overflow")
SUITES = {
    "some": [Suite("asan", ASAN_FAULTS, ("base", "objects", "http", "auth"))],
    "asan": [Suite("asan", ASAN_FAULTS)],
    "tsan": [Suite("tsan", ("race",), ("base", "objects", "http", "auth", "client", "core", "runtime"))],
}
SUITES["all"] = SUITES["asan"] + SUITES["tsan"]


def preset_of(program: Path) -> str:
    """Of a test program in a sanitized build, or else empty."""
    folder = program.parent.parent.name
    return folder if folder in ("asan", "tsan") else ""


def build(preset: str, targets: Sequence[str]) -> None:
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    run(["cmake", "-S", ROOT, "--preset", preset])
    if subprocess.call(["cmake", "--build", ROOT / "build" / preset, "-j", jobs, "--target", *targets]) != 0:
        raise ToolError(f"the {preset} build failed")


def sanitizer_options(reports: Path | None = None) -> dict[str, str]:
    """Reports go to files in that folder, if it is given, since no test reads all that its children print."""
    common = f"log_path='{reports}/report'" if reports else "log_path=stderr"
    return {
        "ASAN_OPTIONS": f"{common}:detect_leaks=1:check_initialization_order=1:strict_init_order=1",
        "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
        "TSAN_OPTIONS": f"{common}:suppressions='{ROOT}/tests/sanitize/tsan.supp':second_deadlock_stack=1",
    }


def environment(reports: Path, program: str = "") -> dict[str, str]:
    fewer_seeds = {} if program in FULLY_EXPLORED else {"TROUPE_SEEDS": str(SEEDS)}
    return fewer_seeds | os.environ | sanitizer_options(reports)


def reports_in(folder: Path) -> list[str]:
    return [path.read_text(errors="replace").rstrip() for path in sorted(folder.iterdir())]


def check_canary(suite: Suite) -> None:
    for fault in ("none", *suite.faults):
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(
                [suite.folder / "tests/canary", fault],
                env=environment(Path(folder)),
                capture_output=True,
                text=True,
                check=False,
            )
            reports = reports_in(Path(folder))
        if fault == "none" and (reports or done.returncode != 0):
            raise ToolError(f"{suite.preset} does not work on this machine: {done.stderr}{''.join(reports)}")
        if fault != "none" and not any(re.search(r"^SUMMARY: ", text, re.MULTILINE) for text in reports):
            raise ToolError(f"{suite.preset} did not report a deliberate {fault}")


def prepare(suite: Suite) -> list[Path]:
    """Builds the suite's programs, and shows that their sanitizers work."""
    names = [f"{name}_test" for name in suite.programs]
    build(suite.preset, ["canary", *(names or ["all"])])
    check_canary(suite)
    return [suite.folder / "tests" / name for name in names] or sorted(suite.folder.glob("tests/*_test"))
