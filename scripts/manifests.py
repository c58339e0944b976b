#!/usr/bin/env python3
"""Writes the files in deploy/ that come from the program, or from other files there."""

import argparse
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from toolbox import ROOT, ToolError, run, script_main

DEPLOY = ROOT / "deploy"
FAMILIES = ("nexus", "efa", "modelmesh", "optimize", "kuscia")
HEADER = "# Written by ./dev manifests.\n"
HOME = "troupe-system"
# The chart puts real namespaces in place of those that these flags and variables name.
CHART_FLAGS = {
    "nexus": ["--shard-secrets=shard-secrets", "--cluster-api-secrets=cluster-api-secrets"],
    "efa": ["--operator-namespace=watched"],
    "kuscia": ["--lease-namespace=leases"],
}
KUSTOMIZE_FLAGS = {"nexus": [f"--shard-secrets={HOME}"], "kuscia": ["--lease-namespace=kube-system"]}
# Its component says why these are wrapped.
PINNED = "---\napiVersion: v1\nkind: Pinned\nmetadata:\n  name: troupe-{family}\nitems:\n"
RULE = """\
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: troupe, namespace: troupe-system, labels: {app.kubernetes.io/part-of: troupe}}
spec:
"""


def rbac(program: Path, family: str, flags: Sequence[str], variables: Sequence[str]) -> list[str]:
    """The YAML documents of its roles and bindings."""
    command = ["env", "-i", "NEXUS__CONTROLLER_NAMESPACE=", *variables, str(program), "rbac", family]
    return [text for text in re.split(r"(?m)^---\n", run([*command, *flags])) if text]


def joined(documents: Sequence[str]) -> str:
    return "".join(f"---\n{text}" for text in documents)


def chart_files(program: Path, family: str) -> dict[str, str]:
    def roles(*flags: str, namespace_scope: bool = False) -> str:
        """The chart writes the bindings itself."""
        variables = ["NAMESPACE=mesh-home", f"NAMESPACE_SCOPE={str(namespace_scope).lower()}"]
        flags = (*CHART_FLAGS.get(family, []), "--leader-election-namespace=leases", *flags)
        return joined([text for text in rbac(program, family, flags, variables) if "\nrules:\n" in text])

    files = {
        # Apart, so that applying or deleting the manager touches no CRD.
        "crds/kustomization.yaml": "resources: [crds.yaml]\n",
        "crds/crds.yaml": run([program, "crds", family]),
        "roles.yaml": roles(),
    }
    if family != "kuscia":
        files["roles-watched.yaml"] = roles("--watch-namespaces=watched")
    if family == "modelmesh":
        files["roles-namespace-scope.yaml"] = roles(namespace_scope=True)
    return {f"chart/generated/{family}/{name}": text for name, text in files.items()}


def kustomize_roles(program: Path, family: str) -> str:
    flags = [*KUSTOMIZE_FLAGS.get(family, []), f"--leader-election-namespace={HOME}"]
    labelled = "\nmetadata:\n  labels: {app.kubernetes.io/part-of: troupe}\n"
    documents = rbac(program, family, flags, [f"NAMESPACE={HOME}"])
    documents = [text.replace("\nmetadata:\n", labelled) for text in documents]
    elsewhere = [text for text in documents if re.search(rf"(?m)^  namespace: (?!{HOME}$)", text)]
    items = "".join("-" + textwrap.indent(text, "  ")[1:] for text in elsewhere)
    pinned = PINNED.format(family=family) + items if items else ""
    return joined([text for text in documents if text not in elsewhere]) + pinned


def for_optimize(path: str) -> str:
    """The same objects as the main manager's, under the name of Optimize's."""
    return re.sub(r"([nN]ame): troupe\b(?!-)", r"\1: troupe-optimize", (DEPLOY / path).read_text())


def all_files(program: Path) -> dict[str, str]:
    alerts = (DEPLOY / "chart/monitoring/alerts.yaml").read_text()
    files = {
        # A template cannot read values.yaml itself.
        "chart/generated/defaults.yaml": re.sub(
            r"(?m)^ *(#.*)?\n", "", (DEPLOY / "chart/values.yaml").read_text()
        ),
        "kustomize/optimize/manager.yaml": for_optimize("kustomize/base/manager.yaml"),
        "kustomize/alerts/rule.yaml": RULE + textwrap.indent(alerts, "  "),
    }
    for family in FAMILIES:
        files |= chart_files(program, family)
        files[f"kustomize/{family}/roles.yaml"] = kustomize_roles(program, family)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev manifests", description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/troupe")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if one is out of date")
    options = parser.parse_args()
    for name, text in all_files(options.program).items():
        path = DEPLOY / name
        if not options.check:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(HEADER + text)
        elif not path.exists() or path.read_text() != HEADER + text:
            raise ToolError(f"{path.relative_to(ROOT)} is out of date; run ./dev manifests")


if __name__ == "__main__":
    script_main(main)
