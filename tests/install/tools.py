"""What the tests of deploy/ share: rendering it, and reading a pod's command."""

import json
import os
import re
import sys
import tempfile
import unittest
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "scripts"))

from control_plane import Cluster, ControlPlane, Server, http_get, wait_until  # noqa: E402, F401
from toolbox import control_plane_program, run  # noqa: E402

PROGRAM = Path(os.environ.get("TROUPE") or ROOT / "build/release/troupe").resolve()
CHART = ROOT / "deploy/chart"
FAMILIES = ["nexus", "efa", "modelmesh", "optimize", "kuscia"]

Json = dict[str, Any]


def objects_in(text: str) -> list[Json]:
    """Has kubectl read the YAML, which Python cannot."""
    command = [control_plane_program("kubectl"), f"--kubeconfig={os.devnull}", "patch", "--local", "-f-"]
    output = run([*command, "--type=merge", "--patch={}", "-ojson"], text)
    return [json.loads(item) for item in re.findall(r"(?ms)^\{.*?^\}", output)]


def of_kind(objects: Iterable[Json], kind: str) -> dict[str, Json]:
    return {item["metadata"]["name"]: item for item in objects if item["kind"] == kind}


def command_of(container: Json, namespace: str) -> tuple[list[str], dict[str, str]]:
    """Its arguments and variables, expanded as a kubelet does."""
    variables: dict[str, str] = {}

    def expanded(text: str) -> str:
        return re.sub(r"\$\((\w+)\)", lambda match: variables.get(match[1], match[0]), text)

    for variable in container["env"]:
        if "valueFrom" in variable:
            assert variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace"
        variables[variable["name"]] = (
            namespace if "valueFrom" in variable else expanded(variable.get("value", ""))
        )
    return [expanded(word) for word in container["args"]], variables


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="troupe-install-")))
        (self.folder / "deploy").symlink_to(ROOT / "deploy")

    def write(self, name: str, content: str | Json) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def helm(self, *arguments: str | Path, kubeconfig: str | Path = os.devnull) -> str:
        return run(["env", f"HOME={self.folder}", "helm", f"--kubeconfig={kubeconfig}", *arguments])

    def template(self, values: Json, *flags: str, chart: Path = CHART) -> str:
        file = self.write("values.json", values)
        return self.helm("template", "troupe", chart, "--namespace=ops", "--values", file, *flags)

    def render(self, values: Json, *flags: str) -> list[Json]:
        """Without the CRDs, which take long."""
        return objects_in(self.template({"crds": {"install": False}} | values, *flags))

    def kustomization(self, components: Sequence[str], **fields: object) -> Path:
        paths = [f"deploy/kustomize/{name}" for name in components]
        overlay = {"resources": ["deploy/kustomize/base"], "components": paths} | fields
        return self.write("kustomization.yaml", overlay).parent

    def kustomize(self, *components: str) -> list[Json]:
        folder = self.kustomization(components, namespace="ops")
        return objects_in(run([control_plane_program("kubectl"), "kustomize", folder]))
