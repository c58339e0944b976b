#!/usr/bin/env python3
"""Builds the libFuzzer targets of tests/fuzz, and runs each for a time. Fails on any finding."""

import argparse
import json
import os
import re
import signal
import subprocess
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from sanitize import build, sanitizer_options
from toolbox import CACHE, ROOT, ToolError, script_main

BUILD = ROOT / "build/asan"
CORPORA = CACHE / "fuzz"
# A template may take two million steps, which is slow under the sanitizers.
SECONDS_PER_INPUT = 120


@dataclass
class Target:
    """One table of tests/fuzz/inputs.toml."""

    name: str
    seeds: list[str]
    words: list[str]
    recorded: str = ""
    max_bytes: int = 1024
    folder: Path = field(init=False)

    def __post_init__(self) -> None:
        self.folder = BUILD / "fuzz" / self.name

    @property
    def program(self) -> Path:
        return BUILD / "tests/fuzz" / f"{self.name}_fuzzer"

    def write_inputs(self) -> None:
        cases = json.loads((ROOT / self.recorded).read_text())["cases"] if self.recorded else []
        (self.folder / "seeds").mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate([*self.seeds, *(case[0] for case in cases)]):
            (self.folder / "seeds" / str(index)).write_bytes(seed.encode())
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in self.words)
        (self.folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(target: Target, seconds: float) -> bool:
    """Prints one line, after the report if there is a finding. True if there is none."""
    target.write_inputs()
    corpus = CORPORA / target.name
    corpus.mkdir(parents=True, exist_ok=True)
    command: list[str | Path] = [target.program, corpus, "seeds", "-dict=words", "-print_final_stats=1"]
    command += [f"-max_len={target.max_bytes}", f"-timeout={SECONDS_PER_INPUT}"]
    command += [f"-artifact_prefix={target.folder}/"]
    log = target.folder / "log"
    spent = 0.0
    with log.open("wb") as output:
        fuzzer = subprocess.Popen(
            command, cwd=target.folder, env=os.environ | sanitizer_options(), stdout=output, stderr=output
        )
    with fuzzer:
        # libFuzzer's own limit is on the clock, which on a busy machine buys less.
        while fuzzer.poll() is None and (spent := cpu_seconds(fuzzer.pid)) < seconds:
            time.sleep(0.2)
        fuzzer.send_signal(signal.SIGUSR1)  # It then ends after the current input, with status 0.
    text = log.read_text(errors="replace")
    progress = list(re.finditer(r"^#\d+\s.* cov: (\d+) .*\n", text, re.MULTILINE))
    runs = re.search(r"number_of_executed_units: (\d+)", text)
    if fuzzer.returncode != 0 or not progress or not runs:
        report = text[progress[-1].end() :] if progress else text
        print(f"{report}\n{target.name}: FAILED. To repeat it: {target.program} INPUT", flush=True)
        return False
    print(
        f"{target.name}: no finding in {spent:.0f} s, {runs[1]} inputs, {progress[-1][1]} edges", flush=True
    )
    return True


def main() -> int:
    tables = tomllib.loads((ROOT / "tests/fuzz/inputs.toml").read_text())
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"default: all of {', '.join(tables)}")
    parser.add_argument("--seconds", type=int, default=300, help="of CPU time for each target (300)")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="targets at once")
    options = parser.parse_args()
    if options.seconds < 1 or options.jobs < 1:
        raise ToolError("--seconds and --jobs must be at least 1")
    for name in options.targets:
        if name not in tables:
            raise ToolError(f"there is no fuzz target '{name}'; there are {', '.join(tables)}")
    targets = [Target(name, **tables[name]) for name in dict.fromkeys(options.targets or tables)]

    build("asan", [target.program.name for target in targets])
    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            clean = list(pool.map(lambda target: fuzz(target, options.seconds), targets))
        finally:
            pool.shutdown(cancel_futures=True)
    print(f"{clean.count(True)} passed, {clean.count(False)} failed")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    script_main(main)
