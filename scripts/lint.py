#!/usr/bin/env python3
"""Checks format, clang-tidy, layering, shell and Python."""

import argparse
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from includes import layering_problems
from tidy import tidy_problems
from toolbox import CACHE, ROOT, ToolError, script_main

RUFF = CACHE / "linters/bin/ruff"
MYPY = CACHE / "linters/bin/mypy"
TYPED_TESTS = ("tests/bench/", "tests/chaos/")


def files_under(path: Path) -> list[str]:
    if not path.exists():
        raise ToolError(f"{path} does not exist")
    if not path.is_relative_to(ROOT):
        raise ToolError(f"{path} is outside the checkout")
    if path.is_file():
        return [str(path.relative_to(ROOT))]
    files: list[str] = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [n for n in subfolders if n == ".ci" or not (n == "build" or n.startswith("."))]
        files += (str(Path(folder, name).relative_to(ROOT)) for name in names)
    return sorted(files)


def complaints(command: Sequence[str | Path], files: Sequence[str]) -> list[str]:
    if not files:
        return []
    try:
        done = subprocess.run([*command, *files], cwd=ROOT, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise ToolError(f"{command[0]} is not installed; ./dev setup installs it") from None
    return [(done.stdout + done.stderr).rstrip()] if done.returncode != 0 else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE", help="files or folders (default: all)")
    parser.add_argument("--format", action="store_true", help="only format C++ and Python, in place")
    options = parser.parse_args()
    files = [file for path in options.paths or [ROOT] for file in files_under(path.resolve())]
    cpp = [file for file in files if file.endswith((".cpp", ".hpp"))]
    python = [file for file in files if file.endswith(".py")]
    shell = [file for file in files if file.endswith(".sh") or file in ("dev", ".ci/run")]

    if options.format:
        problems = complaints(["clang-format-19", "-i"], cpp)
        problems += complaints([RUFF, "check", "--no-cache", "--select=I", "--fix"], python)
        problems += complaints([RUFF, "format", "--no-cache"], python)
    else:
        problems = complaints(["clang-format-19", "--dry-run", "--Werror"], cpp)
        problems += [problem for file in cpp for problem in layering_problems(file)]
        problems += complaints(["shellcheck", "--external-sources"], shell)
        for script in (file for file in files if file.endswith(".js")):
            problems += complaints(["node", "--check"], [script])
        problems += complaints([RUFF, "format", "--no-cache", "--check"], python)
        problems += complaints([RUFF, "check", "--no-cache"], python)
        typed = [file for file in python if file.startswith(TYPED_TESTS) or not file.startswith("tests/")]
        problems += complaints([MYPY], typed)
        problems += tidy_problems(cpp)
    for problem in problems:
        print(problem)
    if not options.format:
        print("Lint failed" if problems else f"Lint found nothing in {len(cpp + python + shell)} files")
    return 1 if problems else 0


if __name__ == "__main__":
    script_main(main)
