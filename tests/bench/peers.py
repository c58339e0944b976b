"""Lints and builds the two peers, once for each state of their sources."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import progress
from toolbox import CACHE, ToolError, run

SOURCES = Path(__file__).resolve().parent
PRODUCTS = CACHE / "bench"
TOOLCHAINS = {"controller-runtime": "go", "kube-rs": "cargo"}


def run_in(folder: Path, *command: str) -> None:
    environment = os.environ | {"CARGO_TARGET_DIR": str(PRODUCTS / "cargo")}
    if subprocess.run(command, cwd=folder, env=environment, stdout=sys.stderr, check=False).returncode != 0:
        raise ToolError(f"`{' '.join(command)}` failed in {folder}")


def build_go(folder: Path, product: Path) -> None:
    if unformatted := run([Path(run(["go", "env", "GOROOT"]).strip(), "bin/gofmt"), "-l", folder]):
        raise ToolError(f"gofmt would change {unformatted.strip()}")
    run_in(folder, "go", "build", "-buildvcs=false", "-o", str(product), ".")
    run_in(folder, "go", "vet", ".")


def build_rust(folder: Path, product: Path) -> None:
    run_in(folder, "cargo", "fmt", "--check")
    run_in(folder, "cargo", "build", "--release", "--locked")
    run_in(folder, "cargo", "clippy", "--release", "--locked", "--", "--deny=warnings")
    shutil.copy(PRODUCTS / "cargo/release/widget-kube-rs", product)


def toolchain_version(name: str) -> str:
    tool = TOOLCHAINS[name]
    if not shutil.which(tool):
        raise ToolError(
            f"the {name} peer needs `{tool}` on PATH; install it, or leave {name} out of --programs"
        )
    return run([tool, "version"]).strip()


def library_version(name: str) -> str:
    file, marker = {
        "controller-runtime": ("go.mod", "sigs.k8s.io/controller-runtime "),
        "kube-rs": ("Cargo.lock", 'name = "kube"\nversion = '),
    }[name]
    return (SOURCES / name / file).read_text().partition(marker)[2].split()[0].strip('"')


def built(name: str) -> Path:
    folder = SOURCES / name
    digest = hashlib.sha256(toolchain_version(name).encode())
    for source in sorted([*folder.glob("*.*"), *folder.glob("src/*")]):
        digest.update(source.read_bytes())
    # The program's file name becomes its field manager, which every object then carries.
    product = PRODUCTS / f"{name}-{digest.hexdigest()[:12]}" / "widget"
    if not product.exists():
        progress.step(f"building and linting the {name} peer, which takes minutes the first time")
        product.parent.mkdir(parents=True, exist_ok=True)
        draft = product.with_suffix(".draft")
        (build_go if TOOLCHAINS[name] == "go" else build_rust)(folder, draft)
        draft.rename(product)
    return product
