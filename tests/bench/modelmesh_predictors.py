#!/usr/bin/env python3
"""What many Predictors cost `troupe run modelmesh`, on a real API server and a stand-in mesh over gRPC."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))

from api import Object
from clusters import Cluster, WriteCounter, real_cluster
from control_plane import wait_until
from running import Program, Running
from toolbox import ROOT, ToolError, control_plane_program, run, script_main

BUILD = ROOT / "build/release"
GROUP = "serving.kserve.io/v1alpha1"
PREDICTORS = f"/apis/{GROUP}/namespaces/default/predictors"
RUNTIME_SPEC = {
    "multiModel": True,
    "grpcEndpoint": "port:8001",
    "supportedModelFormats": [{"name": "sklearn", "autoSelect": True}],
    "containers": [{"name": "server", "image": "server"}],
}


def predictor(number: int) -> Object:
    storage = {"key": "minio", "path": f"models/{number}/model.joblib", "parameters": {"bucket": "models"}}
    spec = {"modelType": {"name": "sklearn"}, "storage": storage}
    return {"apiVersion": GROUP, "kind": "Predictor", "metadata": {"name": f"model-{number}"}, "spec": spec}


def prepare(cluster: Cluster, mesh_address: str, count: int) -> None:
    api = cluster.api
    kubectl = [control_plane_program("kubectl"), f"--kubeconfig={cluster.kubeconfig}"]
    run([*kubectl, "create", "-f-"], run([BUILD / "troupe", "crds", "modelmesh"]))
    run([*kubectl, "wait", "--for=condition=Established", "crd", "--all"])
    wait_until(lambda: api.serves(PREDICTORS), "the CRDs")
    config = {"config.yaml": f"modelMeshEndpoint: '{mesh_address}'"}
    core = "/api/v1/namespaces/default"
    api.create(f"{core}/configmaps", {"metadata": {"name": "model-serving-config"}, "data": config})
    etcd = {"etcd_connection": json.dumps({"endpoints": cluster.etcd_url})}
    api.create(f"{core}/secrets", {"metadata": {"name": "model-serving-etcd"}, "stringData": etcd})
    runtime = {"apiVersion": GROUP, "kind": "ServingRuntime", "metadata": {"name": "r"}, "spec": RUNTIME_SPEC}
    api.create(f"/apis/{GROUP}/namespaces/default/servingruntimes", runtime)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: api.create(PREDICTORS, predictor(number)), range(count)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench modelmesh", description=__doc__)
    parser.add_argument("--predictors", type=int, default=10_000)
    count = parser.parse_args().predictors
    os.environ["NAMESPACE"] = "default"
    listeners = [f"--{name}-bind-address=0" for name in ("health-probe", "webhook", "admin")]
    program = Program("modelmesh", BUILD / "troupe", listeners, subcommand=["run", "modelmesh"])
    command = [BUILD / "bench/stand_in_mesh"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mesh,
        real_cluster() as cluster,
    ):
        assert mesh.stdout
        prepare(cluster, mesh.stdout.readline().strip(), count)
        for name in ("from nothing", "restart"):
            writes = WriteCounter(cluster)
            with Running(program, cluster) as running:
                cost = running.settle(count)
            if not all(item["status"]["available"] for item in cluster.api.items(PREDICTORS)):
                raise ToolError("a Predictor is not available")
            made = writes.read()
            print(
                f"{name}: peak RSS {cost.peak_rss_mb:.1f} MB, {cost.cpu_seconds:.2f} s of CPU, "
                f"{cost.wall_seconds:.1f} s, {made.accepted} writes and {made.rejected} rejected"
            )


if __name__ == "__main__":
    script_main(main)
