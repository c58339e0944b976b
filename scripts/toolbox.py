"""What the scripts share: where things are, and how programs are run."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "troupe"
CONTROL_PLANE_PREFIX = CACHE / "control-plane"
CONTROL_PLANE_PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")


class ToolError(Exception):
    """A failure whose text is all that the user needs."""


def control_plane_program(name: str) -> str:
    """The cached copy wins, since PATH often has a kubectl of some other version."""
    folder = CONTROL_PLANE_PREFIX / "bin"
    path = shutil.which(name, path=folder) or shutil.which(name)
    if path is None:
        raise ToolError(f"{name} is neither in {folder} nor on PATH; ./dev setup installs it")
    return path


def run(command: Sequence[str | Path], stdin: str = "") -> str:
    """The output of a program that must succeed."""
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise ToolError(f"{command[0]} is not installed; ./dev setup installs it") from None
    if done.returncode != 0:
        raise ToolError(f"{Path(command[0]).name} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def script_main(main: Callable[[], int | None]) -> None:
    """Runs a script's main function, without tracebacks for expected failures."""
    try:
        sys.exit(main())
    except ToolError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
