"""deploy/ on real API servers. Each test folds several cases into one cluster."""

import http.client
import json
import os
import re
import shutil
import ssl
import subprocess
import unittest
from pathlib import Path

import families
from families import KSERVE, NEXUS, OPTIMIZE
from kubelet import LISTENERS, Kubelet, Manager, call, kubeconfig, token_of
from sites import ClusterCase, Site, crds_of, eventually, install_foreign_crds, plane, stand_in_crd
from tools import CHART, FAMILIES, PROGRAM, ROOT, Cluster, Json, control_plane_program

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
RUNTIME_CRD = stand_in_crd(f"{KSERVE}/v1alpha1", "ServingRuntime")
# By RBAC. For up to 30 s after a CRD comes, the server also forbids owner references to its kind.
DENIED = "forbidden: User"
THEFT = """
apiVersion: optimize.stormforge.io/v1beta2
kind: Experiment
metadata: {name: theft}
spec:
  optimization: [{name: experimentBudget, value: "1"}]
  parameters: [{name: x, max: 9}]
  metrics:
  - name: stolen
    target: {apiVersion: v1, kind: Secret, namespace: troupe-system, name: pin}
    query: "{{ .Target.data.pin | b64dec }}"
"""


def kserves_crd() -> str:
    """A later KServe's, with a field and a version that ours lacks."""
    (version,) = RUNTIME_CRD["spec"]["versions"]
    versions = [version, version | {"name": "v2", "storage": False}]
    return json.dumps(RUNTIME_CRD | {"spec": RUNTIME_CRD["spec"] | {"versions": versions}})


def reply(connection: http.client.HTTPConnection, path: str, token: str = "") -> tuple[int, str]:
    try:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {})
        answer = connection.getresponse()
        return answer.status, answer.read().decode()
    finally:
        connection.close()


class Documented(ClusterCase):
    def follow_the_manual(self, installer: str, hub: Cluster, shard: Cluster, kubelet: Kubelet) -> None:
        """Saves each file of docs/deploying.md and runs each command, but for the other installer's."""
        script = ""
        for section in re.split(r"(?m)^## ", (ROOT / "docs/deploying.md").read_text()):
            if section.startswith("Install with") and not section.startswith(f"Install with {installer}\n"):
                continue
            for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", section):
                if language == "sh":
                    script += text
                else:
                    self.write(text.splitlines()[0].removeprefix("# "), text)
        programs = self.folder / "bin"
        programs.mkdir()
        (programs / "troupe").symlink_to(PROGRAM)
        (programs / "kubectl").symlink_to(control_plane_program("kubectl"))
        both = self.write("kubeconfig", kubeconfig({"hub": (hub, hub.token), "shard": (shard, shard.token)}))
        variables = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": self.folder, "KUBECONFIG": both}
        done = subprocess.run(
            ["timeout", "300", "bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout)

        on_shard = Site(shard, "team-a")
        self.assertEqual(on_shard.get(NEXUS, "nexusalgorithmtemplates/forecast")["spec"]["command"], "python")
        self.assertEqual(on_shard.get("v1", "secrets/forecast")["data"], {"API_KEY": "ZXhhbXBsZQ=="})
        trials = Site(hub, "team-a").get(OPTIMIZE, "trials")["items"]
        self.assertEqual([trial["status"]["phase"] for trial in trials], ["Completed"] * 2)
        self.assertEqual([len(kubelet.managers(name)) for name in ("troupe", "troupe-optimize")], [2, 2])
        self.assertNotIn(DENIED, kubelet.logs())

    def check_that_no_secret_is_recorded(self, hub: Cluster) -> None:
        home, team = Site(hub, "troupe-system"), Site(hub, "team-a")
        home.kubectl("create", "secret", "generic", "pin", "--from-literal=pin=31415926")
        self.assertTrue(home.may("troupe", "get", "secrets"))
        self.assertFalse(
            any(home.may("troupe-optimize", verb, "secrets") for verb in ("get", "list", "watch"))
        )
        team.apply(THEFT)

        def seen() -> str:
            return team.kubectl("get", "trials,experiments,configmaps,events", "-ojson")

        eventually(lambda: "accept.troupe.internal/team-a" in seen(), "the Event that names the label")
        self.assertNotRegex(seen(), r"3\.?1415926|MzE0MTU5MjY")

    def empty_hub_and_shard(self) -> list[Cluster]:
        hub, shard = self.clusters(2)
        self.fill_token_secrets(shard)
        hub.start_controllers()
        return [hub, shard]

    def test_helm_leads_to_an_algorithm_on_a_shard_and_a_finished_trial(self) -> None:
        hub, shard = self.empty_hub_and_shard()
        with self.kubelet(hub) as kubelet:
            self.follow_the_manual("Helm", hub, shard, kubelet)
            self.check_that_no_secret_is_recorded(hub)
        self.check_that_a_template_lands_in_its_namespace(hub)
        self.check_that_others_crds_are_kept(Site(hub, "operators").create())

    def check_that_a_template_lands_in_its_namespace(self, hub: Cluster) -> None:
        install_foreign_crds(hub)
        ops = Site(hub, "ops").create()
        values = {"families": ["nexus", "optimize"], "crds": {"install": False}}
        options = ("networkPolicy", "serviceMonitor", "prometheusRule", "grafanaDashboard")
        text = self.template(values | {name: {"enabled": True} for name in options})
        applied = json.loads(hub.kubectl("apply", "-f-", "-ojson", stdin=text))["items"]
        self.assertEqual({item["metadata"].get("namespace") for item in applied}, {"ops", None})
        eventually(lambda: len(ops.get("v1", "pods")["items"]) == 4, "the pods to be admitted")

    def check_that_others_crds_are_kept(self, site: Site) -> None:
        def versions() -> list[Json]:
            return call(site.cluster, "GET", f"{CRDS}/servingruntimes.{KSERVE}")["spec"]["versions"]

        values = {"families": ["modelmesh"], "modelmesh": {"webhook": False}}
        earlier = self.folder / "chart"
        shutil.copytree(CHART, earlier)
        self.write("chart/generated/modelmesh/crds/crds.yaml", f"#\n---\n{json.dumps(RUNTIME_CRD)}")
        self.release(site, "install", values, chart=earlier)
        self.release(site, "upgrade", values)
        self.assertIn("multiModel", json.dumps(versions()))

        site.kubectl("apply", "--server-side", "--force-conflicts", "-f-", stdin=kserves_crd())
        site.apply(families.KSERVES_RUNTIME)
        theirs = versions()
        self.release(site, "upgrade", values)
        self.assertEqual(versions(), theirs)
        # A replacement also takes away the annotation that tells Helm to keep it.
        site.kubectl("replace", "-f-", stdin=kserves_crd())
        for _ in range(2):
            self.release(site, "upgrade", values | {"crds": {"install": False}})
        self.uninstall(site)
        self.assertTrue(families.has_kserves_fields(site))
        self.assertEqual(versions(), theirs)

    def test_kustomize_leads_there_too_and_works_in_another_namespace(self) -> None:
        hub, shard = self.empty_hub_and_shard()
        with self.kubelet(hub) as kubelet:
            self.follow_the_manual("kustomize", hub, shard, kubelet)
            self.check_that_no_secret_is_recorded(hub)
        hub.kubectl("delete", "-k", str(self.folder))
        self.assertTrue(Site(hub, "team-a").get(NEXUS, "nexusalgorithmtemplates/forecast"))

        ops = Site(hub, "ops").create()
        Site(hub, "cross-domain").create()
        install_foreign_crds(hub)
        hub.install_crds(kserves_crd())
        ops.apply(families.KSERVES_RUNTIME)
        further = ["modelmesh-webhook", "service-monitor", "alerts", "network-policy"]
        one_each = [{"name": name, "count": 1} for name in ("troupe", "troupe-optimize")]
        folder = self.kustomization(FAMILIES + further, namespace="ops", replicas=one_each)
        hub.kubectl("apply", "--server-side", "-k", str(folder))
        self.assertEqual(call(hub, "GET", f"{CRDS}/servingruntimes.{KSERVE}")["metadata"]["generation"], 1)
        families.add_etcd_secret(ops)
        with self.kubelet(hub) as kubelet:
            eventually(lambda: "started family=nexus" in kubelet.logs(), "the manager, with CRDs missing")
            hub.kubectl("apply", "-k", str(ROOT / "deploy/kustomize/crds"))
            ops.wait_rolled_out()
            families.wait_for_webhook(ops, "troupe-modelmesh", kubelet.managers("troupe")[0])
            ops.apply(f"{families.RUNTIME}---{families.OTHER_OBJECTS}")
            families.wait_for_every_family(ops)
            ops.kubectl("label", f"servingruntime.v1alpha1.{KSERVE}/workers", "written=again")
            self.assertTrue(families.has_kserves_fields(ops))
            self.assertNotIn(DENIED, kubelet.logs())


class FromTheRelease(ClusterCase):
    def released_chart(self) -> Path:
        """Its templates, values and roles. Today's CRDs stand in for its own, which are large."""
        chart = self.folder / "released"
        shutil.copytree(Path(__file__).parent / "released-chart", chart)
        for family in FAMILIES:
            shutil.copy(CHART / f"generated/{family}/crds/crds.yaml", chart / f"generated/{family}")
        return chart

    def test_an_upgrade_and_an_uninstall_lose_nothing(self) -> None:
        (hub,) = self.clusters(1)
        shard = self.shard()
        site = Site(hub, "operators").create()
        Site(hub, "cross-domain").create()
        install_foreign_crds(hub)
        values = {
            "families": FAMILIES,
            "image": "example.com/troupe:1",
            "imagePullSecrets": [{"name": "registry"}],
            "replicas": 1,
            "nodeSelector": {"pool": "system"},
            "tolerations": [{"operator": "Exists"}],
            "runAsUser": None,
            "envFrom": None,
            "watchNamespaces": None,
            "leaseNamespace": "default",
            "config": {"nexus": {"alias": "hub"}, "optimize": {"enable-leader-election": True}},
            "env": [{"name": "STORMFORGE_TRIAL_CREATION_INTERVAL", "value": "2s"}],
            "extraRules": [{"apiGroups": ["example.com"], "resources": ["things"], "verbs": ["patch"]}],
            "serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": "role"}},
            "credentialPlugin": {"image": "plugin", "command": ["cp", "/plugin", "/plugins/"]},
            "extraVolumes": [{"name": "cache", "emptyDir": {}}],
            "extraVolumeMounts": [{"name": "cache", "mountPath": "/cache"}],
            "serviceMonitor": True,
            "modelmesh": {"webhook": True, "namespaceScope": False},
        }
        self.release(site, "install", values, chart=self.released_chart())
        hub.kubectl("wait", "--for=condition=Established", "crd", "--all")
        webhook = "operators-troupe-modelmesh"
        families.point_webhook(site, webhook, plane().reserve_port())
        families.set_in_webhook(site, webhook, "failurePolicy", "Ignore")
        site.apply(f"{families.RUNTIME}---{families.OTHER_OBJECTS}")
        families.set_in_webhook(site, webhook, "failurePolicy", "Fail")
        families.add_etcd_secret(site)
        site.kubectl("create", "secret", "generic", "eu-1", f"--from-file=kubeconfig={shard.kubeconfig}")
        site.kubectl("label", "secret", "eu-1", "sigs.k8s.io/multicluster-runtime-kubeconfig=true")
        own = ("deployment/troupe", "serviceaccount/troupe", "servicemonitor/troupe")
        before = self.identities(site, *own)

        self.release(site, "upgrade", {}, "--reuse-values")
        self.assertLessEqual(before, self.identities(site, *own))
        for account in ("troupe", "troupe-optimize"):
            self.assertTrue(site.may(account, "patch", "things", "example.com"))
        self.assertFalse(site.may("troupe-optimize", "get", "secrets"))
        self.check_rehearsal(site)

        hub.start_controllers()
        with self.kubelet(hub) as kubelet:
            site.wait_rolled_out()
            families.wait_for_every_family(site)
            self.assertTrue(Site(shard, site.namespace).get(NEXUS, "nexusalgorithmworkgroups/w"))
            self.assertTrue(Site(hub, "default").get("coordination.k8s.io/v1", "leases/optimize"))
            families.wait_for_webhook(site, webhook, kubelet.managers("troupe")[0])
            self.assertNotRegex(kubelet.logs(), f"{DENIED}|hunter2")

        trusted = ["get", "validatingwebhookconfiguration", webhook, "-ojsonpath={..caBundle}"]
        authority = site.kubectl(*trusted)
        secure = {"secure": True, "readers": [{"namespace": site.namespace, "name": "default"}]}
        self.release(site, "upgrade", values | {"metrics": secure})
        self.assertEqual(site.kubectl(*trusted), authority)
        self.check_secure_metrics(site)

        before = self.identities(site, "service/modelmesh-serving")
        self.uninstall(site)
        self.assertLessEqual(before, self.identities(site, "service/modelmesh-serving"))
        families.wait_for_every_family(site)

    def identities(self, site: Site, *names: str) -> set[str]:
        """The UIDs of those, of the CRDs, of the shard's Secret and of the users' objects."""
        objects = ["servingruntime/r", "nexusalgorithmworkgroup/w", "gdrdrvdriver/ocp", "experiment/e"]
        named = [*names, *objects, "domain/alice", "secret/eu-1"]
        uids = "-ojsonpath={.items[*].metadata.uid}"
        return {*site.kubectl("get", *named, uids).split(), *site.kubectl("get", "crds", uids).split()}

    def check_rehearsal(self, site: Site) -> None:
        mark = site.cluster.audit_mark()
        for manager in [site.start(name, "--dry-run", "--once") for name in ("troupe", "troupe-optimize")]:
            self.assertEqual(manager.process.wait(120), 3, manager.output())
            self.assertNotIn("hunter2", manager.output())
        writes = [write for write in site.cluster.audit(mark) if ":operators:troupe" in write["user"]]
        self.assertEqual([write for write in writes if "dryRun=All" not in write["uri"]], [])
        expected = {"nexusalgorithmworkgroups", "gdrdrvdrivers", "deployments", "experiments", "namespaces"}
        self.assertLessEqual(expected, {write["resource"] for write in writes})

    def check_secure_metrics(self, site: Site) -> None:
        manager = site.start("troupe-optimize")
        self.addCleanup(manager.stop)
        eventually(lambda: manager.passes("readinessProbe"), "Optimize to be ready")
        self_signed = ssl.create_default_context()
        self_signed.check_hostname, self_signed.verify_mode = False, ssl.CERT_NONE

        def status(token: str) -> int:
            connection = http.client.HTTPSConnection(
                "127.0.0.1", manager.port("metrics"), context=self_signed
            )
            return reply(connection, "/metrics", token)[0]

        reader, stranger = (token_of(site.cluster, name, "default") for name in (site.namespace, "default"))
        self.assertEqual([status(""), status(stranger), status(reader)], [401, 403, 200])

    def shard(self) -> Cluster:
        shard = self.used_cluster(for_good=False)
        shard.install_crds(crds_of("nexus"))
        Site(shard, "operators").create()
        return shard


class Mesh(ClusterCase):
    def setUp(self) -> None:
        super().setUp()
        self.cluster = self.used_cluster()
        self.cluster.install_crds(crds_of("modelmesh,optimize"))

    def as_the_original(self, **variables: str) -> subprocess.Popen[bytes]:
        command = [PROGRAM, "run", "modelmesh", f"--kubeconfig={self.cluster.kubeconfig}", "--log-level=off"]
        process = subprocess.Popen([*command, *LISTENERS], env=variables, process_group=plane().group)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def start(self, site: Site, deployment: str = "troupe") -> Manager:
        manager = site.start(deployment)
        self.addCleanup(manager.stop)
        return manager

    def test_in_namespace_scope_the_service_outlasts_the_switch_and_the_release(self) -> None:
        site = Site(self.cluster, "serving").create()
        self.cluster.start_controllers()
        site.apply(families.RUNTIME)
        families.add_etcd_secret(site)
        site.kubectl("create", "deployment", "modelmesh-controller", "--image=original", "--replicas=0")

        def service() -> Json:
            return site.get("v1", "services/modelmesh-serving").get("metadata", {})

        def is_owned_by(name: str) -> bool:
            return [owner["name"] for owner in service().get("ownerReferences", [])] == [name]

        original = self.as_the_original(NAMESPACE=site.namespace, NAMESPACE_SCOPE="true")
        eventually(lambda: is_owned_by("modelmesh-controller"), "the original's Service")
        original.terminate()
        original.wait()
        uid = service()["uid"]

        values = {
            "families": ["modelmesh", "optimize"],
            "crds": {"install": False},
            "leaseNamespace": "default",
        }
        values["watchNamespaces"] = ["serving", "default"]
        self.release(site, "install", values | {"modelmesh": {"namespaceScope": True, "webhook": False}})
        site.kubectl("delete", "deployment/modelmesh-controller", "--cascade=orphan")
        self.assertNotIn("troupe-modelmesh", site.kubectl("get", "clusterroles", "-oname"))
        mesh, optimize = self.start(site), self.start(site, "troupe-optimize")
        eventually(lambda: "started family=modelmesh" in mesh.output(), "ModelMesh to start")
        eventually(lambda: "started family=optimize" in optimize.output(), "Optimize to start")
        self.assertEqual(service()["uid"], uid)
        site.kubectl("delete", "service/modelmesh-serving")
        eventually(lambda: is_owned_by("troupe-mesh-owner"), "a new Service")
        mesh.stop()
        self.uninstall(site)
        self.assertTrue(service())

    def test_the_originals_mesh_is_left_alone_until_the_chart_names_its_namespace(self) -> None:
        site, original = (Site(self.cluster, name).create() for name in ("ops", "modelmesh-serving"))
        original.apply(
            families.RUNTIME
            + """---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: m, annotations: {serving.kserve.io/deploymentMode: ModelMesh}}
spec: {predictor: {model: {runtime: r, modelFormat: {name: any}, storageUri: "s3://b/m"}}}"""
        )
        families.add_etcd_secret(site)
        families.add_etcd_secret(original)

        def pods() -> Json:
            return original.get("apps/v1", "deployments/modelmesh-serving-r")

        def service() -> Json:
            return original.get("v1", "services/modelmesh-serving").get("metadata", {})

        def is_served_by(namespace: str) -> bool:
            return service().get("annotations", {}).get("modelmesh-controller/served-by") == namespace

        def mesh() -> list[str]:
            parts = [
                original.get("v1", path) for path in ("configmaps/tc-config", "secrets/model-serving-etcd")
            ]
            return [service()["uid"], *(part["metadata"]["resourceVersion"] for part in [pods(), *parts])]

        process = self.as_the_original(NAMESPACE=original.namespace)
        eventually(lambda: pods().get("spec", {}).get("replicas") == 2, "the original's pods")
        eventually(lambda: service() and original.get("v1", "configmaps/tc-config"), "the original's mesh")
        process.terminate()
        process.wait()
        original.kubectl("annotate", "service/modelmesh-serving", "modelmesh-controller/served-by-")
        before = mesh()

        values = {"families": ["modelmesh"], "crds": {"install": False}, "modelmesh": {"webhook": False}}
        self.release(site, "install", values)
        manager = self.start(site)
        eventually(lambda: site.get("v1", "services/modelmesh-serving"), "the release's own mesh")
        self.assertEqual(mesh(), before)
        site.kubectl("label", "namespace", original.namespace, "modelmesh-enabled=true")
        conflict = "Secret modelmesh-serving/model-serving-etcd already exists"
        eventually(lambda: conflict in manager.output() and is_served_by(site.namespace), "the conflict")
        self.assertEqual(mesh(), before)
        manager.stop()

        site.kubectl("label", "namespace", original.namespace, "modelmesh-enabled-")
        values["modelmesh"]["namespace"] = original.namespace
        self.release(site, "upgrade", values | {"watchNamespaces": ["default"]})
        roles = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{original.namespace}/roles"
        role = f"{roles}/ops-troupe-modelmesh-mesh-home"
        rules = call(self.cluster, "GET", role)["rules"]
        fewer = [rule | {"resources": list({*rule["resources"]} - {"inferenceservices"})} for rule in rules]
        call(self.cluster, "PATCH", role, {"rules": fewer})
        manager = self.start(site)
        eventually(lambda: manager.port("health-probe"), "the probes")

        def readiness() -> tuple[int, str]:
            return reply(http.client.HTTPConnection("127.0.0.1", manager.port("health-probe")), "/readyz")

        eventually(lambda: "inferenceservices" in readiness()[1], "the missing right to be named")
        self.assertEqual(readiness()[0], 500)
        call(self.cluster, "PATCH", role, {"rules": rules})
        eventually(lambda: is_served_by(original.namespace) and readiness()[0] == 200, "the take-over")
        self.assertEqual(mesh(), before)


if __name__ == "__main__":
    unittest.main()
