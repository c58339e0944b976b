"""clang-tidy, with its passes remembered by content, so that they count in any checkout."""

import hashlib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from includes import closure, source_text
from toolbox import CACHE, ROOT, ToolError, run

TIDY = "clang-tidy-19"
FLAGS = ["-xc++", "-std=c++23", "-w"]
BATCH = 12
PASSES = CACHE / "tidy"


def project_flags() -> list[str]:
    """The include paths and macros of all targets together, which also fit headers and files just added."""
    for preset in ("release", "quick", "debug"):
        database = ROOT / "build" / preset / "compile_commands.json"
        if database.is_file():
            break
    else:
        raise ToolError("clang-tidy needs a configured build; run ./dev lint")
    flags = [f"-I{ROOT}", *(f"-I{layer}" for layer in sorted(database.parent.glob("include/*")))]
    for entry in json.loads(database.read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags += [word for word in words if word.startswith(("-D", "-I", "-isystem"))]
    return [flag for flag in dict.fromkeys(flags) if flag not in ("-DNDEBUG", "-D_GLIBCXX_ASSERTIONS")]


def translation_units(files: Sequence[str]) -> list[str]:
    """Sources, and the headers that none of them reaches."""
    sources = [file for file in files if file.endswith(".cpp")]
    reached = {header for source in sources for header in closure(source)}
    return sources + [file for file in files if file not in reached]


def batches(files: Sequence[str]) -> list[list[str]]:
    """Neighbours are read as one unit, since nearly all the time goes to the libraries' headers."""
    folders: dict[str, list[str]] = {}
    for file in files:
        folders.setdefault(file.rpartition("/")[0], []).append(file)
    return [group[at : at + BATCH] for group in folders.values() for at in range(0, len(group), BATCH)]


def findings(output: str) -> list[str]:
    """One text for each, with paths as they are in the checkout and not through the build's links."""
    output = re.sub(r"build/\w+/include/\w+/troupe/", "", output.replace(f"{ROOT}/", ""))
    return [text.rstrip() for text in re.split(r"^(?=\S+: error: )", output, flags=re.MULTILINE) if text]


def tidy_problems(files: Sequence[str]) -> list[str]:
    version = re.findall(r"version \S+", run([TIDY, "--version"]))
    configuration = [version, FLAGS, source_text(".clang-tidy")]

    def fingerprint(file: str) -> str:
        contents = [(path, source_text(path)) for path in sorted(closure(file))]
        return hashlib.sha256(json.dumps([configuration, file, contents]).encode()).hexdigest()

    def check(batch: Sequence[str]) -> list[str]:
        others = [word for file in batch[1:] for word in ("-include", str(ROOT / file))]
        command = [TIDY, "--quiet", batch[0], "--", *FLAGS, *flags, *others]
        done = subprocess.run(
            command, cwd=ROOT, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode == 0:
            for file in batch:
                (PASSES / fingerprint(file)).touch()
            return []
        found = findings(done.stdout)
        if len(batch) == 1:
            return found or [f"{batch[0]}: {TIDY} failed: {done.stderr}"]
        # Files may clash only when read together, so a finding counts once its file has shown it alone.
        named = [file for file in batch if any(text.startswith(f"{file}:") for text in found)]
        rest = [file for file in batch if file not in named]
        parts = [*([file] for file in named), rest] if named else [batch[::2], batch[1::2]]
        return [finding for part in parts if part for finding in check(part)]

    pending = [file for file in translation_units(files) if not (PASSES / fingerprint(file)).exists()]
    if not pending:
        return []
    print(f"Running clang-tidy on {len(pending)} of {len(files)} files", flush=True)
    flags = project_flags()
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(
            dict.fromkeys(finding for found in pool.map(check, batches(pending)) for finding in found)
        )
