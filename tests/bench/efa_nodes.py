#!/usr/bin/env python3
"""What watching many Nodes costs `troupe run efa`, on a real API server."""

import argparse
import hashlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))

from api import Api, Object
from clusters import Cluster, real_cluster
from control_plane import wait_until
from running import Program, Running
from toolbox import ToolError, control_plane_program, run, script_main

NODES = "/api/v1/nodes"
DRIVERS = {"EfaDriver": "efadrivers", "GdrdrvDriver": "gdrdrvdrivers"}
NFD = "feature.node.kubernetes.io/"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def node(number: int) -> Object:
    """A GPU worker with 100 labels, NFD's list of them in an annotation, and 30 images."""
    name = f"ip-10-0-{number // 250}-{number % 250}.us-east-2.compute.internal"
    features = {f"cpu-cpuid.{digest(i)[:10].upper()}": "true" for i in range(60)} | {
        "kernel-version.major": "5" if number % 2 else "4",
        "kernel-version.minor": "14" if number % 2 else "18",
        "fms.io.dev.count": "34",
        "fms.io.efa.present": "true",
    }
    gpu = {f"gpu.{digest(i)[:12]}": str(i) for i in range(29)} | {
        "gpu.present": "true",
        "cuda.driver.major": "535",
        "cuda.driver.minor": "104",
        "cuda.driver.rev": "05",
        "gfd.timestamp": str(1_700_000_000 + number * 37),
    }
    labels = {NFD + key: value for key, value in features.items()}
    labels |= {f"nvidia.com/{key}": value for key, value in gpu.items()}
    labels |= {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": f"us-east-2{'abc'[number % 3]}"}
    annotations = {"nfd.node.kubernetes.io/feature-labels": ",".join(features)}
    images = [{"names": [f"example.com/image@sha256:{digest(i)}"], "sizeBytes": i << 24} for i in range(30)]
    return {
        "metadata": {"name": name, "labels": labels, "annotations": annotations},
        "spec": {"providerID": f"aws:///us-east-2a/i-{digest(number)[:17]}"},
        "status": {"images": images},
    }


def stand_in_crd(group: str, version: str, kind: str) -> Object:
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "names": {"plural": plural, "kind": kind},
            "scope": "Namespaced",
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def prepare(cluster: Cluster, troupe: Path) -> None:
    api = cluster.api
    crds = cluster.folder / "crds.yaml"
    crds.write_text(run([str(troupe), "crds", "efa"]))
    run([control_plane_program("kubectl"), f"--kubeconfig={cluster.kubeconfig}", "create", "-f", str(crds)])
    for other in (
        ("kmm.sigs.x-k8s.io", "v1beta1", "Module"),
        ("nfd.openshift.io", "v1alpha1", "NodeFeatureRule"),
    ):
        api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", stand_in_crd(*other))
        wait_until(lambda: api.serves(f"/apis/{other[0]}/{other[1]}/{other[2].lower()}s"), other[2])  # noqa: B023
    for name in ("ocp-efa", "openshift-kmm"):
        api.create("/api/v1/namespaces", {"metadata": {"name": name}})
    for kind, plural in DRIVERS.items():
        driver = {"apiVersion": "efa.fms.io/v1alpha1", "kind": kind, "metadata": {"name": "ocp"}}
        api.create(f"/apis/efa.fms.io/v1alpha1/{plural}", driver)


def both_ready(api: Api) -> bool:
    drivers = (api.get(f"/apis/efa.fms.io/v1alpha1/{plural}/ocp") for plural in DRIVERS.values())
    return all(driver.get("status", {}).get("condition") == "Ready" for driver in drivers)


def measure(cluster: Cluster, program: Program, count: int) -> dict[str, float]:
    api = cluster.api
    paths = [f"{NODES}/{node(number)['metadata']['name']}" for number in range(count)]
    for number in range(2):
        api.create(NODES, node(number))
    for _ in range(2):  # The first run makes the children, so that the measured ones have the same to do.
        with Running(program, cluster) as running:
            few = running.settle(2, lambda: both_ready(api))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: api.create(NODES, node(number)), range(2, count)))
        with Running(program, cluster) as running:
            many = running.settle(2)
            passes, cpu_seconds = running.passes(), running.cpu_seconds()
            heartbeat = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
            list(pool.map(lambda path: api.patch(f"{path}/status", heartbeat), paths))
            updated = running.settle(passes)
            woken = running.passes() - passes

            # It follows the updates in the watch, so its two passes show that they were all received.
            api.patch(paths[0], {"metadata": {"labels": {"pool": "train"}}})
            relabelled = running.settle(passes + woken + 2)
    return {
        "nodes": count,
        "bytes_per_node": len(json.dumps(api.get(paths[-1]), separators=(",", ":"))),
        "peak_rss_mb_with_2_nodes": few.peak_rss_mb,
        "peak_rss_mb": relabelled.peak_rss_mb,
        "mb_for_the_nodes": relabelled.peak_rss_mb - few.peak_rss_mb,
        "cpu_seconds_to_start": many.cpu_seconds,
        "passes_for_a_status_update_of_each": woken,
        "cpu_seconds_for_those_updates": updated.cpu_seconds - cpu_seconds,
        "cpu_seconds_for_one_new_label": relabelled.cpu_seconds - updated.cpu_seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench efa", description=__doc__)
    parser.add_argument("--troupe", type=Path, default=Path("build/release/troupe"))
    parser.add_argument("--nodes", type=int, default=5000)
    options = parser.parse_args()
    if options.nodes < 2 or not options.troupe.exists():
        raise ToolError(f"this needs at least 2 nodes, and {options.troupe}: run ./dev build")
    listeners = ["--health-probe-bind-address=0", "--admin-bind-address=0"]
    program = Program("efa", options.troupe, listeners, subcommand=["run", "efa"])
    with real_cluster() as cluster:
        prepare(cluster, options.troupe)
        for name, value in measure(cluster, program, options.nodes).items():
            print(f"{name:<36}{round(value, 3)}")


if __name__ == "__main__":
    script_main(main)
