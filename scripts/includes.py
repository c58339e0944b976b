"""Who includes what, and the rules of layering that CMake's targets cannot enforce."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from toolbox import ROOT

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)[>"]', re.MULTILINE)

# Each of these sits inside the folder of a lower layer, whose users therefore see it.
NESTED_LAYERS = {
    "k8s/sim/": ("k8s/sim/", "runtime/testing/", "runtime/cli/", "tests/"),
    "runtime/testing/": ("runtime/testing/", "runtime/cli/", "tests/", "examples/"),
    "runtime/cli/": ("runtime/cli/", "tests/"),
    "tests/": ("tests/",),
}
CONFINED_LIBRARIES = {
    "caf/": "actors/core/",
    "boost/asio": "k8s/http/",
    "boost/beast": "k8s/http/",
    "CLI/": "config/",
}


def resolve(includer: str, name: str) -> str | None:
    """The project's file that an include names, or None if it is a library's."""
    if name == "troupe/troupe.hpp":
        return "runtime/troupe.hpp"
    if name.startswith("troupe/"):
        return name.removeprefix("troupe/")
    for candidate in (((ROOT / includer).parent / name).resolve(), ROOT / name):
        if candidate.is_file() and candidate.is_relative_to(ROOT):
            return str(candidate.relative_to(ROOT))
    return None


@functools.cache
def source_text(file: str) -> str:
    return (ROOT / file).read_text("utf-8-sig", errors="replace") if (ROOT / file).is_file() else ""


def closure(file: str) -> set[str]:
    """The file and all the project's headers that it reaches."""
    reached, pending = {file}, [file]
    while pending:
        includer = pending.pop()
        for name in INCLUDE.findall(source_text(includer)):
            if (header := resolve(includer, name)) and header not in reached:
                reached.add(header)
                pending.append(header)
    return reached


def family_of(file: str) -> str | None:
    match Path(file).parts:
        case ("actors", family, _, *_) if family != "core":
            return family
    return None


def broken_rule(file: str, name: str) -> str | None:
    header = resolve(file, name)
    if header is None:
        for library, home in CONFINED_LIBRARIES.items():
            if name.startswith(library) and not file.startswith((home, "tests/")):
                return f"only {home} may include {name}"
        return None
    for layer, users in NESTED_LAYERS.items():
        if header.startswith(layer) and not file.startswith(users):
            return f"{layer} is a higher layer"
    if family_of(file) and family_of(header) not in (None, family_of(file)):
        return "no family includes another"
    return None


def layering_problems(file: str) -> Iterator[str]:
    text = source_text(file)
    for include in INCLUDE.finditer(text):
        if rule := broken_rule(file, include[1]):
            line = text.count("\n", 0, include.start()) + 1
            yield f"{file}:{line}: {rule}"
