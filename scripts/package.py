#!/usr/bin/env python3
"""Makes the .deb and the tarball of the release build, with third-party notices."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from toolbox import ROOT, run, script_main

BUILD = ROOT / "build/release"
SIMULATOR_NOTICE = """\
The simulated API holds a table of the fields of Kubernetes' built-in kinds, generated from k8s.io/api.
Copyright The Kubernetes Authors, under the Apache License 2.0.
"""


def notices(libraries: Sequence[str]) -> str:
    """Debian's copyright files refer to the common licences, so those follow in full."""
    parts = {"Kubernetes": SIMULATOR_NOTICE}
    parts |= {
        name: Path("/usr/share/doc", name, "copyright").read_text(errors="replace") for name in libraries
    }
    common = Path("/usr/share/common-licenses")
    text = "".join(parts.values())
    parts |= {
        file.name: file.read_text()
        for file in sorted(common.iterdir())
        if str(file) in text or file.name == "Apache-2.0"
    }
    return "Troupe is built with the works below.\n" + "".join(
        f"\n==== {name} ====\n\n{part}" for name, part in parts.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("--library", nargs="+", required=True, help="Debian packages that the library needs")
    parser.add_argument("--families", nargs="*", default=[], help="those that only the families need")
    options = parser.parse_args()
    (BUILD / "THIRD-PARTY-NOTICES").write_text(notices(options.library + options.families))
    to_build_on_it = ", ".join(["clang-19", "cmake", "make", *options.library])
    run(
        [
            "cpack",
            "--config",
            BUILD / "CPackConfig.cmake",
            "-D",
            f"CPACK_DEBIAN_PACKAGE_RECOMMENDS={to_build_on_it}",
        ]
    )
    for package in sorted((BUILD / "packages").glob("troupe*")):
        print(package.relative_to(ROOT))


if __name__ == "__main__":
    script_main(main)
