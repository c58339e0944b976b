#!/usr/bin/env python3
"""Shows the Nexus fan-out on a hub and two shards, all on loopback."""

import argparse
import contextlib
import itertools
import os
import shlex
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from control_plane import wait_until
from demo_clusters import (
    ALGORITHMS,
    NAMESPACE,
    NEXUS_API,
    Child,
    DemoCluster,
    Object,
    SandboxCluster,
    real_clusters,
    show,
)
from toolbox import CONTROL_PLANE_PROGRAMS, ROOT, ToolError, control_plane_program, run, script_main

NAMES = ("hub", "shard-1", "shard-2")
STEP_SECONDS = 120

SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"user": "demo"}}
ALGORITHM = {
    "apiVersion": NEXUS_API,
    "kind": "NexusAlgorithmTemplate",
    "metadata": {"name": "forecast"},
    "spec": {
        "container": {"registry": "registry.example.com", "image": "forecast", "versionTag": "v1"},
        "command": "python",
        "runtimeEnvironment": {
            "mappedEnvironmentVariables": [
                {"secretRef": {"name": "login"}},
                {"configMapRef": {"name": "settings"}},
            ]
        },
    },
}

step_numbers = itertools.count(1)


def settings(days: str) -> Object:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"days": days}}


def step(text: str) -> None:
    line = f"{next(step_numbers)}. {text}"
    print(f"\n\033[1m{line}\033[0m" if sys.stdout.isatty() else f"\n{line}", flush=True)


def has_copy(shard: DemoCluster, days: str) -> bool:
    return (
        shard.get("configmaps", "settings").get("data") == {"days": days}
        and bool(shard.get("secrets", "login"))
        and bool(shard.get(ALGORITHMS, "forecast"))
    )


def reports(hub: DemoCluster, ready: str, shards: list[DemoCluster]) -> bool:
    status = hub.get(ALGORITHMS, "forecast").get("status", {})
    synced = status.get("syncedToClusters") == [shard.name for shard in shards]
    return bool(synced and status["conditions"][0]["status"] == ready)


def start_manager(
    troupe: Path, clusters: list[DemoCluster], folder: Path, cleanup: contextlib.ExitStack
) -> Child:
    hub, *shards = clusters
    step("Install the CRDs, and run Troupe with a kubeconfig for each shard.")
    crds = run([troupe, "crds", "nexus"])
    for cluster in clusters:
        cluster.install_crds(crds)
    (folder / "shards").mkdir()
    shutil.copy(hub.kubeconfig, folder / "hub.kubeconfig")
    for shard in shards:
        shutil.copy(shard.kubeconfig, folder / "shards" / f"{shard.name}.kubeconfig")
    job = ["run", "nexus", "--kubeconfig=hub.kubeconfig", "--shard-config-path=shards"]
    job += [f"--namespace={NAMESPACE}"]
    no_listeners = ["--metrics-bind-address=0", "--health-probe-bind-address=0"]
    show(f"$ troupe {shlex.join(job)} \\", f"    {shlex.join(no_listeners)} &")
    return Child([troupe, *job, *no_listeners], folder / "troupe.log", cleanup)


def tell_story(clusters: list[DemoCluster], manager: Child) -> None:
    hub, steady, frozen = clusters

    def expect(what: str, condition: Callable[[], bool]) -> None:
        def holds() -> bool:
            manager.check_running()
            return condition()

        wait_until(holds, what, STEP_SECONDS)

    step("On the hub, create an algorithm that uses a Secret and a ConfigMap.")
    hub.apply(SECRET, settings("7"), ALGORITHM)

    step("All three arrive on both shards, and the hub's status says so.")
    expect("the copies", lambda: has_copy(steady, "7") and has_copy(frozen, "7"))
    expect("the status to list both shards", lambda: reports(hub, "True", [steady, frozen]))
    for shard in (steady, frozen):
        shard.show_table(ALGORITHMS, "secrets", "configmaps")
    hub.show_table(ALGORITHMS)

    step(f"Freeze {frozen.name}, so that it answers nothing. On the hub, change days from 7 to 14.")
    frozen.freeze()
    hub.apply(settings("14"))

    step(f"The edit reaches {steady.name} all the same.")
    expect(f"the edit to reach {steady.name}", lambda: has_copy(steady, "14"))
    steady.show_field("configmaps", "settings", "data.days")

    step(f"Once a request to {frozen.name} times out (10 s), the status names it.")
    expect(f"the status to name {frozen.name}", lambda: reports(hub, "False", [steady]))
    hub.show_table(ALGORITHMS)
    hub.show_field(ALGORITHMS, "forecast", "status.conditions[0].message")

    step(f"Thaw {frozen.name}. It catches up by itself.")
    frozen.thaw()
    expect(f"{frozen.name} to catch up", lambda: has_copy(frozen, "14"))
    expect("the status to recover", lambda: reports(hub, "True", [steady, frozen]))
    frozen.show_field("configmaps", "settings", "data.days")
    hub.show_table(ALGORITHMS)


def keep_running(clusters: list[DemoCluster], manager: Child) -> None:
    try:
        kubectl = control_plane_program("kubectl")
    except ToolError:
        kubectl = "kubectl"
    lines = [
        f'{c.name.replace("-", "")}() {{ {shlex.join([kubectl, f"--kubeconfig={c.kubeconfig}"])} "$@"; }}'
        for c in clusters
    ]
    lines += [
        """hub patch configmap settings -p '{"data":{"days":"30"}}'""",
        "shard1 get configmap settings -o yaml",
        "shard2 delete secret login; shard2 get secrets  # Troupe puts it back",
        f"hub get {ALGORITHMS} forecast -o yaml",
        f"tail -f {shlex.quote(str(manager.log))}",
    ]
    with contextlib.suppress(KeyboardInterrupt):
        print("\nAll of it keeps running until Ctrl-C. In another terminal, try:\n")
        show("\n".join(lines), "")
        while True:
            manager.check_running()
            time.sleep(1)


def start_clusters(
    troupe: Path, folder: Path, cleanup: contextlib.ExitStack, *, sandbox: bool
) -> list[DemoCluster]:
    try:
        for program in CONTROL_PLANE_PROGRAMS:
            control_plane_program(program)
    except ToolError:
        print("\nNo real control plane is installed (see docs/development.md), so a simulated one stands in.")
        sandbox = True
    if sandbox:
        step("Start a hub and two shards, each simulated by `troupe sandbox`.")
        return [SandboxCluster(name, troupe, folder, cleanup) for name in NAMES]
    step("Start a hub and two shards, each a real kube-apiserver. This takes a moment.")
    return real_clusters(NAMES, cleanup)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="leave all running until Ctrl-C")
    parser.add_argument("--sandbox", action="store_true", help="simulate the clusters")
    parser.add_argument("--troupe", type=Path, default=ROOT / "build/release/troupe", help="the binary")
    options = parser.parse_args()
    troupe = options.troupe.resolve()
    if not troupe.is_file() or not os.access(troupe, os.X_OK):
        raise ToolError(f"{troupe} is not a program; ./dev build makes it")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    print("Troupe's Nexus family copies algorithms from a hub cluster to its shards, and keeps them equal.")
    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="troupe-demo-")))
        clusters = start_clusters(troupe, folder, cleanup, sandbox=options.sandbox)
        manager = start_manager(troupe, clusters, folder, cleanup)
        try:
            tell_story(clusters, manager)
            if options.keep:
                keep_running(clusters, manager)
            else:
                print("\nDone. `./dev demo --keep` leaves the clusters running for you to try.")
        except ToolError as error:
            raise ToolError(f"{error}\n\nThe end of the manager's log:\n{manager.last_lines()}") from None


if __name__ == "__main__":
    script_main(main)
