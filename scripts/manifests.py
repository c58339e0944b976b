#!/usr/bin/env python3
"""Writes the CRDs and roles in deploy/chart/generated/, for the chart and the kustomize components."""

import argparse
from pathlib import Path

from toolbox import ROOT, ToolError, run, script_main

GENERATED = ROOT / "deploy/chart/generated"
# The chart puts the release's namespace, each watched one, and ModelMesh's own in place of these.
OWN, WATCHED, MESH_HOME = "troupe-system", "watched", "mesh-home"
FLAGS = {
    "nexus": [f"--shard-secrets={OWN}", "--controller-namespace="],
    "efa": [f"--operator-namespace={OWN}"],
    "modelmesh": [],
    "optimize": [],
    "kuscia": [],
}
HEADER = "# Written by ./dev manifests.\n"


def files_of(program: Path, family: str) -> dict[str, str]:
    def roles(*flags: str, namespace_scope: bool = False) -> str:
        variables = [f"NAMESPACE={MESH_HOME}", f"NAMESPACE_SCOPE={str(namespace_scope).lower()}"]
        flags = (*FLAGS[family], f"--leader-election-namespace={OWN}", *flags)
        return run(["env", "-i", *variables, program, "rbac", family, *flags])

    files = {
        "kustomization.yaml": "resources: [roles.yaml]\n",
        # Apart, so that applying or deleting the manager touches no CRD.
        "crds/kustomization.yaml": "resources: [crds.yaml]\n",
        "crds/crds.yaml": run([program, "crds", family]),
        "roles.yaml": roles(),
    }
    if family != "kuscia":
        files["roles-watched.yaml"] = roles(f"--watch-namespaces={WATCHED}")
    if family == "modelmesh":
        files["roles-namespace-scope.yaml"] = roles(namespace_scope=True)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev manifests", description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/troupe")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if one is out of date")
    options = parser.parse_args()
    for family in FLAGS:
        for name, text in files_of(options.program, family).items():
            path = GENERATED / family / name
            if not options.check:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(HEADER + text)
            elif not path.exists() or path.read_text() != HEADER + text:
                raise ToolError(f"{path.relative_to(ROOT)} is out of date; run ./dev manifests")


if __name__ == "__main__":
    script_main(main)
