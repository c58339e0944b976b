#!/usr/bin/env python3
"""Builds the OCI image of deploy/Containerfile from the .deb, with buildah."""

import argparse
import contextlib
import json
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from control_plane import ControlPlane, wait_until
from toolbox import ROOT, ToolError, run, script_main

PACKAGES = ROOT / "build/release/packages"
ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"
WORKGROUP = """\
apiVersion: science.sneaksanddata.com/v1
kind: NexusAlgorithmWorkgroup
metadata: {name: from-the-image}
spec: {description: check, cluster: none}
"""


def bootstrap_base(folder: Path) -> str:
    """A Debian 12 image from this machine's package sources, for where no registry can be reached."""
    archive, name = folder / "base.tar", "localhost/troupe-base"
    apt = Path("/etc/apt")
    sources = [*apt.glob("sources.list"), *apt.glob("sources.list.d/debian.sources")]
    # A package cache is reached through apt's settings, and perhaps a CA of its own.
    hooks = [
        f"--customize-hook=copy-in {path} {path.parent}"
        for path in (apt / "apt.conf.d", Path("/usr/local/share/ca-certificates"))
    ]
    hooks += ['--customize-hook=chroot "$1" update-ca-certificates']
    run(
        [
            "mmdebstrap",
            "--quiet",
            "--variant=apt",
            "--include=ca-certificates",
            *hooks,
            "bookworm",
            archive,
            *sources,
        ]
    )
    container = run(["buildah", "from", "scratch"]).strip()
    run(["buildah", "add", "--quiet", container, archive, "/"])
    run(["buildah", "commit", "--quiet", "--rm", container, name])
    return name


def label_values(source: str) -> dict[str, str]:
    """For the Containerfile's arguments."""
    packages = sorted(PACKAGES.glob("troupe_*.deb"))
    if len(packages) != 1:
        raise ToolError(f"{PACKAGES} must hold one .deb, and has {len(packages)}")
    values = {
        "VERSION": run(["dpkg-deb", "--field", packages[0], "Version"]).strip(),
        "CREATED": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "SOURCE": source,
    }
    # The sources may have come without their history.
    with contextlib.suppress(ToolError):
        values["REVISION"] = run(["git", "-C", ROOT, "rev-parse", "HEAD"]).strip()
    return values


def check_records(image: str, folder: Path) -> None:
    """Looks for what a scanner would."""
    labels = json.loads(run(["buildah", "inspect", "--type=image", image]))["OCIv1"]["config"]["Labels"]
    if not labels.get("org.opencontainers.image.version"):
        raise ToolError("the image has no label with its version")
    run(["buildah", "push", "--quiet", image, f"dir:{folder}"])
    for layer in json.loads((folder / "manifest.json").read_text())["layers"]:
        run(["tar", "-xf", folder / layer["digest"].partition(":")[2], "-C", folder])
    query = ["dpkg-query", f"--admindir={folder}/var/lib/dpkg", "--show", "troupe", "libssl3", "libc6"]
    print(run(query), end="")


def check(image: str, folder: Path) -> None:
    """Runs Nexus from the image as a pod would: with a mounted token, and only its generated roles."""
    container = run(["buildah", "from", "--pull-never", image]).strip()
    inside = ["buildah", "run", "--isolation=chroot"]
    try:
        with ControlPlane() as plane:
            (cluster,) = plane.add_clusters(["image"])
            flags = ["--namespace=default", "--shard-secrets=default"]
            cluster.install_crds(run([*inside, container, "troupe", "crds", "nexus"]))
            roles = run(
                [*inside, container, "troupe", "rbac", "nexus", "--service-account=default/troupe", *flags]
            )
            cluster.kubectl("apply", "-f-", stdin=f"{roles}---\n{WORKGROUP}")
            cluster.kubectl("create", "serviceaccount", "troupe")
            account = folder / "account"
            account.mkdir(mode=0o755)
            (account / "token").write_text(cluster.kubectl("create", "token", "troupe"))
            (account / "namespace").write_text("default")
            shutil.copyfile(cluster.ca_file, account / "ca.crt")

            pod = [
                f"--volume={account}:{ACCOUNT_FOLDER}:ro",
                "--env=KUBERNETES_SERVICE_HOST=127.0.0.1",
                f"--env=KUBERNETES_SERVICE_PORT={cluster.port}",
            ]
            flags += [f"--{listener}-bind-address=0" for listener in ("metrics", "health-probe", "admin")]
            command = [*inside, *pod, container, "troupe", "run", "nexus", "--leader-elect", *flags]
            with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as manager:
                try:
                    ready = [
                        "get",
                        "nexusalgorithmworkgroup/from-the-image",
                        "-ojsonpath={.status.conditions[0].status}",
                    ]
                    wait_until(lambda: cluster.kubectl(*ready) == "True", "the image's manager to reconcile")
                finally:
                    manager.terminate()
    finally:
        run(["buildah", "rm", container])
    print("The image's program reconciled an object with in-cluster configuration.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev image", description=__doc__)
    parser.add_argument("--tag", default="troupe", help="default: %(default)s")
    base = parser.add_mutually_exclusive_group()
    base.add_argument("--base", metavar="IMAGE", help="a Debian 12 image, in place of debian:12-slim")
    base.add_argument("--bootstrap", action="store_true", help="make the base here, with mmdebstrap")
    parser.add_argument("--source", default="", metavar="URL", help="the repository, for the image's label")
    parser.add_argument("--check", action="store_true", help="then run it against a real API server")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="troupe-image-") as scratch:
        image = bootstrap_base(Path(scratch)) if options.bootstrap else options.base
        command = [
            "buildah",
            "build",
            "--isolation=chroot",
            f"--tag={options.tag}",
            f"--file={ROOT / 'deploy/Containerfile'}",
        ]
        command += [f"--build-arg=BASE={image}"] if image else []
        command += [f"--build-arg={name}={value}" for name, value in label_values(options.source).items()]
        if subprocess.run([*command, PACKAGES], check=False).returncode != 0:
            raise ToolError("buildah failed; with no registry in reach, try --bootstrap")
        if options.check:
            check_records(options.tag, Path(scratch) / "layers")
            check(options.tag, Path(scratch))


if __name__ == "__main__":
    script_main(main)
