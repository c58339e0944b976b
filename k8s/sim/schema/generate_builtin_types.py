#!/usr/bin/env python3
"""Writes builtin_types.inc: the fields of the built-in kinds, read from the Kubernetes Go modules.

OpenAPI would not do: it does not say which zero values the server drops. Needs `go`.
builtin_schema.cpp describes the format.
"""

import json
import re
import subprocess
from pathlib import Path

VERSION = "v0.34.3"
ROOTS = {
    "core/v1": "ConfigMap Endpoints Event Namespace Node PersistentVolumeClaim Pod ResourceQuota Secret "
    "Service ServiceAccount",
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
    "authentication/v1": "TokenRequest",
    "autoscaling/v1": "Scale",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "batch/v1": "CronJob Job",
    "coordination/v1": "Lease",
    "discovery/v1": "EndpointSlice",
    "events/v1": "Event",
    "networking/v1": "Ingress NetworkPolicy",
    "policy/v1": "PodDisruptionBudget",
    "rbac/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
    "apiextensions/v1": "CustomResourceDefinition",
}
SCALARS = {
    "string": "string",
    "bool": "boolean",
    "int32": "int32",
    "int64": "integer",
    "[]byte": "bytes",
    "pkg/types.UID": "string",
    "api/resource.Quantity": "quantity",
    "util/intstr.IntOrString": "intorstring",
    "meta/v1.Time": "time",
    "meta/v1.MicroTime": "microtime",
    "meta/v1.FieldsV1": "any",
    "apiextensions/v1.JSONSchemaProps": "any",
}
TYPE = re.compile(r"((?:^//.*\n|^\n)*)^type (\w+) (?:struct \{\n((?:.*\n)*?)\}|(\S+))", re.MULTILINE)
FIELD = re.compile(r'((?:^\t//.*\n|^\n)*)^\t(?:\w+ +)?(\S+) +`(.*json:"([^"]*)".*)`', re.MULTILINE)


def module_folder(module: str) -> Path:
    command = ["go", "mod", "download", "-json", f"k8s.io/{module}@{VERSION}"]
    return Path(json.loads(subprocess.check_output(command))["Dir"])


class Generator:
    def __init__(self) -> None:
        api = module_folder("api")
        self.folders = {package: api / package for package in ROOTS}
        self.folders["meta/v1"] = module_folder("apimachinery") / "pkg/apis/meta/v1"
        extensions = module_folder("apiextensions-apiserver")
        self.folders["apiextensions/v1"] = extensions / "pkg/apis/apiextensions/v1"
        self.imports: dict[str, dict[str, str]] = {}
        self.declarations: dict[str, tuple[str, str, str]] = {}
        self.lines: dict[str, str] = {}
        for package, folder in self.folders.items():
            source = (folder / "types.go").read_text()
            self.imports[package] = {
                alias or path.split("/")[-1]: "/".join(path.split("/")[-2:])
                for alias, path in re.findall(r'^\t(?:(\w+) )?"(k8s\.io/.*)"$', source, re.MULTILINE)
            }
            for comment, name, body, alias in TYPE.findall(source):
                self.declarations[f"{package}.{name}"] = (comment, body, alias)

    def qualify(self, package: str, name: str) -> str:
        alias, _, bare = name.rpartition(".")
        return f"{self.imports[package][alias] if alias else package}.{bare}"

    def resolve(self, package: str, go_type: str) -> str:
        go_type = go_type.removeprefix("*")
        if go_type in SCALARS:
            return SCALARS[go_type]
        if go_type.startswith("[]"):
            return "[]" + self.resolve(package, go_type[2:])
        if go_type.startswith("map["):
            return "{}" + self.resolve(package, go_type.split("]", 1)[1])
        name = self.qualify(package, go_type)
        if name in SCALARS:
            return SCALARS[name]
        comment, _, alias = self.declarations[name]
        if alias and not alias.startswith("struct"):
            return self.resolve(name.split(".")[0], alias)
        if name not in self.lines:
            self.lines[name] = ""
            head = name + (":atomic" if "+structType=atomic" in comment else "")
            self.lines[name] = " ".join([head, *self.fields(name)])
        return name

    def fields(self, name: str, outer_tag: str = "") -> list[str]:
        package = name.split(".")[0]
        fields = []
        for comment, go_type, tags, json_tag in FIELD.findall(self.declarations[name][1]):
            member = json_tag.split(",")[0]
            tag = outer_tag + "".join(re.findall(r'protobuf:"\w+,(\d+)', tags))
            if not member:
                fields += self.fields(self.qualify(package, go_type), tag + ".")
                continue
            resolved = self.resolve(package, go_type)
            options = presence(go_type, resolved, json_tag) + merging(comment, tags)
            fields.append(":".join([member, resolved, tag, *options]))
        return fields


def presence(go_type: str, resolved: str, json_tag: str) -> list[str]:
    pointer = go_type.startswith("*")
    if "omitempty" not in json_tag:
        return ["null" if pointer else "always"]
    if pointer or "omitzero" in json_tag:
        return ["optional"]
    is_struct = resolved in ("time", "microtime", "quantity", "intorstring") or re.match(r"\w+/", resolved)
    return ["always"] if is_struct else []


def merging(comment: str, tags: str) -> list[str]:
    options = []
    if "+listType=map" in comment:
        options.append("keys=" + ",".join(re.findall(r"\+listMapKey=(\w+)", comment)))
    if "+listType=set" in comment:
        options.append("set")
    if "+mapType=atomic" in comment:
        options.append("atomic")
    if re.search(r'patchStrategy:"[^"]*merge', tags):
        options.append("merge=" + "".join(re.findall(r'patchMergeKey:"(\w+)"', tags)))
    options += ["default=" + value for value in re.findall(r'\+default="([^"]+)"', comment)]
    return options


def main() -> None:
    generator = Generator()
    for package, kinds in ROOTS.items():
        for kind in kinds.split():
            generator.resolve(package, kind)
    generator.resolve("meta/v1", "DeleteOptions")
    lines = [f'"{line}\\n"' for _, line in sorted(generator.lines.items())]
    header = f"// Generated by {Path(__file__).name} for k8s.io/api {VERSION}. Do not edit."
    Path(__file__).with_name("builtin_types.inc").write_text("\n".join([header, *lines, ""]))


if __name__ == "__main__":
    main()
