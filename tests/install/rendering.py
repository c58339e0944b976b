"""What the chart and the kustomization render. No cluster is needed."""

import base64
import itertools
import json
import shutil
import unittest
from pathlib import Path

from tools import CHART, FAMILIES, PROGRAM, Case, Json, command_of, objects_in, of_kind, run

CA = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
RULE = {"apiGroups": ["example.com"], "resources": ["things"], "verbs": ["get"]}
EVERYTHING = {
    "families": FAMILIES,
    "modelmesh": {"namespaceScope": True},
    "webhookCertificate": {"source": "cert-manager"},
    "metrics": {"secure": True, "readers": [{"namespace": "monitoring", "name": "prometheus"}]},
    "extraRules": [RULE],
} | {
    name: {"enabled": True}
    for name in ("networkPolicy", "serviceMonitor", "prometheusRule", "grafanaDashboard")
}

# A namespace or "", a group, a resource, a name or "", and a verb.
Right = tuple[str, str, str, str, str]


def rights_of(objects: list[Json], account: str) -> set[Right]:
    def place(item: Json) -> str:
        return item["metadata"].get("namespace", "")

    rules = {(place(item), item["metadata"]["name"]): item["rules"] for item in objects if "rules" in item}
    return {
        (place(binding), *right)
        for binding in objects
        if {"kind": "ServiceAccount", "namespace": "ops", "name": account} in binding.get("subjects", [])
        for rule in rules[place(binding), binding["roleRef"]["name"]]
        for right in itertools.product(
            rule["apiGroups"], rule["resources"], rule.get("resourceNames", [""]), rule["verbs"]
        )
    }


def beyond(rights: set[Right], others: set[Right]) -> set[Right]:
    """Those that the others do not cover."""
    return {
        (namespace, group, resource, name, verb)
        for namespace, group, resource, name, verb in rights
        if not others & set(itertools.product({namespace, ""}, [group], [resource], {name, ""}, [verb]))
    }


def pods_in(objects: list[Json]) -> dict[str, Json]:
    deployments = of_kind(objects, "Deployment").items()
    return {name: item["spec"]["template"] for name, item in deployments if item["spec"]["replicas"]}


def manager_of(pod: Json) -> Json:
    return pod["spec"]["containers"][0]


def variables_of(pod: Json) -> dict[str, str]:
    return command_of(manager_of(pod), "ops")[1]


def families_in(objects: list[Json]) -> dict[str, set[str]]:
    return {
        name: set(command_of(manager_of(pod), "ops")[0][1].split(",")) - {""}
        for name, pod in pods_in(objects).items()
    }


class Conventions(Case):
    def test_two_renders_are_identical_and_hold_no_secret(self) -> None:
        text = self.template({"families": FAMILIES})
        self.assertEqual(text, self.template({"families": FAMILIES}))
        self.assertEqual(of_kind(objects_in(text), "Secret"), {})

    def test_each_object_has_its_namespace_and_the_standard_labels(self) -> None:
        for item in self.render(EVERYTHING | {"commonLabels": {"team": "a"}}):
            with self.subTest(kind=item["kind"], name=item["metadata"]["name"]):
                namespaced = not item["kind"].startswith(("Cluster", "Validating"))
                self.assertEqual("namespace" in item["metadata"], namespaced)
                keys = {f"app.kubernetes.io/{key}" for key in ("name", "instance", "version", "managed-by")}
                self.assertLessEqual(keys | {"helm.sh/chart", "team"}, set(item["metadata"]["labels"]))

    def test_the_image_is_given_in_parts_or_whole(self) -> None:
        digest = "sha256:" + "0" * 64
        for image, flags, expected in [
            ({}, ["--set=image.tag=1.2"], "troupe:1.2"),
            ({}, ["--set=image=example.com/troupe:1"], "example.com/troupe:1"),
            ({"repository": "r", "tag": 1.2}, [], "r:1.2"),
            ({"tag": 20260101}, [], "troupe:20260101"),
            ({"tag": 0}, [], "troupe:0"),
            ({"tag": "1", "digest": digest}, [], f"troupe@{digest}"),
        ]:
            with self.subTest(expected):
                values = {"families": ["efa"], "image": image}
                self.assertIn(f'image: "{expected}"', self.template(values, *flags))

    def test_the_service_monitor_is_switched_either_way(self) -> None:
        for flag in (".enabled=false", ".enabled=true", "=false", "=true"):
            text = self.template({"families": ["efa"]}, f"--set=serviceMonitor{flag}")
            self.assertEqual("kind: ServiceMonitor" in text, flag.endswith("true"), flag)

    def test_a_wrong_value_is_refused_by_name(self) -> None:
        for flag, named in [
            ("replicaCount=3", "replicaCount"),
            ("image.name=x", "name"),
            ("optimize.serviceAccount.anotations.a=b", "anotations"),
            ("watchNamespaces={Team_A}", "watchNamespaces"),
            ("webhookCertificate.source=secret", "webhookCertificate.source is secret"),
            ("image.repository=null", "image.repository"),
        ]:
            with self.subTest(flag), self.assertRaisesRegex(Exception, named):
                self.template({"families": ["modelmesh"]}, f"--set={flag}")

    def test_it_works_as_a_subchart(self) -> None:
        parent = self.write("parent/Chart.yaml", {"apiVersion": "v2", "name": "p", "version": "1.0.0"}).parent
        shutil.copytree(CHART, parent / "charts/troupe")
        values = {"global": {"a": 1}, "troupe": {"families": ["efa", "optimize"], "fullnameOverride": "t"}}
        objects = objects_in(self.template(values, chart=parent))
        self.assertEqual(families_in(objects), {"t": {"efa"}, "t-optimize": {"optimize"}})

    def test_the_released_defaults_alone_render_what_todays_do(self) -> None:
        """That is all that `helm upgrade --reuse-values` gives the templates."""
        chart = self.folder / "chart"
        shutil.copytree(CHART, chart)
        shutil.copy(Path(__file__).parent / "released-chart/values.yaml", chart)
        values = {"families": FAMILIES, "runAsUser": None, "resources": {"limits": None}}
        text = self.template(values, chart=chart)
        self.assertEqual(text, self.template(values))
        self.assertNotIn("runAsUser: 65532", text)
        self.assertNotIn("512Mi", text)

    def test_the_pods_get_what_the_values_say(self) -> None:
        direct = {"affinity": {"nodeAffinity": {"a": 1}}, "priorityClassName": "high"}
        values = {
            "families": ["nexus", "optimize"],
            "image": {"pullPolicy": "Never"},
            "podLabels": {"team": "a", "app.kubernetes.io/name": "other"},
            "podAnnotations": {"note": "b"},
            "podDisruptionBudget": {"minAvailable": 0},
            "credentialPlugin": {"image": "plugin", "command": ["cp"]},
            "config": {"metrics-bind-address": ":9090"},
        }
        objects = self.render(values | direct)
        for name, pod in pods_in(objects).items():
            self.assertEqual({key: pod["spec"][key] for key in direct}, direct)
            self.assertEqual(pod["metadata"]["labels"]["team"], "a")
            self.assertEqual(pod["metadata"]["labels"]["app.kubernetes.io/name"], name)
            self.assertEqual(pod["metadata"]["annotations"]["note"], "b")
            self.assertEqual(manager_of(pod)["imagePullPolicy"], "Never")
            self.assertIn({"name": "metrics", "containerPort": 9090}, manager_of(pod)["ports"])
            budget = of_kind(objects, "PodDisruptionBudget")[name]["spec"]
            self.assertEqual((budget["minAvailable"], budget.get("maxUnavailable")), (0, None))
        self.assertIn("limits", pods_in(objects)["troupe"]["spec"]["initContainers"][0]["resources"])

    def test_a_network_policy_without_peers_admits_nobody_to_the_metrics(self) -> None:
        objects = self.render({"families": FAMILIES, "networkPolicy": {"enabled": True, "metricsFrom": []}})
        rules = {
            name: item["spec"].get("ingress") for name, item in of_kind(objects, "NetworkPolicy").items()
        }
        self.assertEqual(rules, {"troupe": [{"ports": [{"port": "webhook"}]}], "troupe-optimize": None})

    def test_the_service_monitor_follows_secure_metrics(self) -> None:
        values = {"families": ["efa"], "serviceMonitor": True, "metrics": {"secure": True, "secretName": "m"}}
        objects = self.render(values)
        (endpoint,) = of_kind(objects, "ServiceMonitor")["troupe"]["spec"]["endpoints"]
        verified = {"ca": {"secret": {"name": "m", "key": "ca.crt"}}, "serverName": "troupe.ops.svc"}
        self.assertEqual((endpoint["scheme"], endpoint["tlsConfig"]), ("https", verified))
        self.assertIn('{"secretName": "m"}', json.dumps(pods_in(objects)["troupe"]["spec"]["volumes"]))

    def test_kustomize_has_the_charts_probes_and_budget(self) -> None:
        def hardening(objects: list[Json]) -> Json:
            budgets = of_kind(objects, "PodDisruptionBudget")
            return {
                name: [manager_of(pod)[f"{probe}Probe"] for probe in ("startup", "liveness", "readiness")]
                + [budgets[name]["spec"] | {"selector": None}]
                for name, pod in pods_in(objects).items()
            }

        self.assertEqual(hardening(self.kustomize(*FAMILIES)), hardening(self.render({"families": FAMILIES})))


class Certificate(Case):
    def mounted_and_trusted(self, objects: list[Json]) -> tuple[str, str | None, str | None]:
        self.assertNotRegex(json.dumps(objects), "(?i)webhook.service|webhook-tls")
        (volume,) = (item for item in pods_in(objects)["troupe"]["spec"]["volumes"] if "secret" in item)
        (configuration,) = of_kind(objects, "ValidatingWebhookConfiguration").values()
        injected = configuration["metadata"].get("annotations", {}).get("cert-manager.io/inject-ca-from")
        bundle = configuration["webhooks"][0]["clientConfig"].get("caBundle")
        return volume["secret"]["secretName"], injected, bundle and base64.b64decode(bundle).decode()

    def test_cert_manager_is_asked_for_the_services_name(self) -> None:
        for objects in (
            self.render({"families": ["modelmesh"], "webhookCertificate": {"source": "cert-manager"}}),
            self.kustomize("modelmesh", "modelmesh-webhook", "webhook-cert-manager"),
        ):
            spec = of_kind(objects, "Certificate")["troupe-webhook"]["spec"]
            self.assertEqual(spec["dnsNames"], ["troupe.ops.svc"])
            self.assertIn(spec["issuerRef"]["name"], of_kind(objects, "Issuer"))
            expected = (spec["secretName"], "ops/troupe-webhook", None)
            self.assertEqual(self.mounted_and_trusted(objects), expected)

    def test_the_users_secret_is_mounted_and_its_ca_trusted(self) -> None:
        certificate = {"source": "secret", "secretName": "mine", "caBundle": CA}
        objects = self.render({"families": ["modelmesh"], "webhookCertificate": certificate})
        self.assertEqual(self.mounted_and_trusted(objects), ("mine", None, CA))


class OptimizeApart(Case):
    def test_it_runs_apart_only_beside_others(self) -> None:
        apart = {"troupe": {"nexus"}, "troupe-optimize": {"optimize"}}
        for families, expected in [
            (["nexus", "optimize"], apart),
            (["optimize", "nexus"], apart),
            (["optimize"], {"troupe": {"optimize"}}),
            (["nexus"], {"troupe": {"nexus"}}),
        ]:
            for objects in (self.render({"families": families}), self.kustomize(*families)):
                self.assertEqual(families_in(objects), expected)
                self.assertEqual(set(of_kind(objects, "ServiceAccount")), set(expected))
                for name, runs in expected.items():
                    resources = {right[2] for right in rights_of(objects, name)}
                    self.assertEqual("secrets" in resources, "nexus" in runs)
                    self.assertEqual("experiments" in resources, "optimize" in runs)

    def test_no_selector_matches_the_other_managers_pods(self) -> None:
        for objects in (self.render(EVERYTHING), self.kustomize(*FAMILIES)):
            for kind in ("Deployment", "Service", "PodDisruptionBudget"):
                for name, (other, pod) in itertools.product(pods_in(objects), pods_in(objects).items()):
                    selector = of_kind(objects, kind)[name]["spec"]["selector"]
                    matches = (
                        selector.get("matchLabels", selector).items() <= pod["metadata"]["labels"].items()
                    )
                    self.assertEqual(matches, name == other, (kind, name, other))

    def values(self, families: list[str], **own: object) -> Json:
        variables = {
            "AWS_ROLE_ARN": "role",
            "SITE": "eu",
            "DATADOG_HOST": "https://$(SITE).example.com",
            "SSL_CERT_FILE": "/ca/ca.crt",
        }
        return {
            "families": families,
            "serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": "role"}},
            "podAnnotations": {"iam.amazonaws.com/role": "role"},
            "podLabels": {"azure.workload.identity/use": "true"},
            "credentialPlugin": {"image": "plugin", "command": ["cp"]},
            "env": [{"name": name, "value": value} for name, value in variables.items()],
            "envFrom": [{"secretRef": {"name": "keys"}}],
            "extraVolumes": [{"name": name, "secret": {"secretName": name}} for name in ("ca", "shards")],
            "extraVolumeMounts": [{"name": name, "mountPath": f"/{name}"} for name in ("ca", "shards")],
            "extraRules": [RULE],
            "optimize": {
                "env": [{"name": "DD_API_KEY", "value": "key"}],
                "extraRules": [RULE | {"resources": ["targets"]}],
                "allowTargets": ["Node"],
            }
            | own,
        }

    def extra_rights(self, objects: list[Json], account: str) -> set[str]:
        return {right[2] for right in rights_of(objects, account) if right[1] == "example.com"}

    def test_it_keeps_its_settings_and_gets_no_identity_of_the_others(self) -> None:
        objects = self.render(self.values(["nexus", "optimize"]))
        own = [item for item in objects if item["metadata"]["name"] == "troupe-optimize"]
        self.assertNotRegex(json.dumps(own), "amazonaws|azure|AWS_ROLE_ARN|credential-plugin|shards")
        self.assertRegex(json.dumps(own), r'"keys".*"/ca"')
        self.assertIn(
            "allow-targets:\n- Node", of_kind(own, "ConfigMap")["troupe-optimize"]["data"]["config.yaml"]
        )
        variables = variables_of(pods_in(objects)["troupe-optimize"])
        expected = {
            "DATADOG_HOST": "https://eu.example.com",
            "DD_API_KEY": "key",
            "AWS_SECRET_ACCESS_KEY": "",
        }
        self.assertLessEqual(expected.items(), variables.items())
        self.assertEqual(self.extra_rights(objects, "troupe-optimize"), {"things", "targets"})
        self.assertEqual(self.extra_rights(objects, "troupe"), {"things"})
        self.assertNotIn("DD_API_KEY", variables_of(pods_in(objects)["troupe"]))

    def test_it_can_be_told_to_inherit_nothing(self) -> None:
        objects = self.render(self.values(["nexus", "optimize"], inherit=False))
        pod = pods_in(objects)["troupe-optimize"]
        self.assertEqual(set(variables_of(pod)), {"HOME", "DD_API_KEY"})
        self.assertNotIn("envFrom", manager_of(pod))
        self.assertEqual(self.extra_rights(objects, "troupe-optimize"), {"targets"})

    def test_alone_it_gets_every_value(self) -> None:
        objects = self.render(self.values(["optimize"]))
        for text in ("role-arn", "iam.amazonaws", "azure", "AWS_ROLE_ARN", "/shards", "DD_API_KEY", "Node"):
            self.assertIn(text, json.dumps(objects))
        self.assertEqual(self.extra_rights(objects, "troupe"), {"things", "targets"})


class Roles(Case):
    def check(self, objects: list[Json]) -> None:
        """Each account has the rights that the program asks for, with its pod's settings, and no others."""
        for name, pod in pods_in(objects).items():
            arguments, variables = command_of(manager_of(pod), "ops")
            if config := of_kind(objects, "ConfigMap").get(name):
                arguments[-1] = f"--config={self.write('config.yaml', config['data']['config.yaml'])}"
            command = ["env", "-i", *(f"{key}={value}" for key, value in variables.items()), PROGRAM, "rbac"]
            asked = objects_in(run([*command, *arguments[1:], f"--service-account=ops/{name}"]))
            needed, held = rights_of(asked, name), rights_of(objects, name)
            self.assertTrue(needed)
            self.assertEqual(beyond(needed, held), set(), f"{name} lacks these")
            self.assertEqual(beyond(held, needed), set(), f"{name} does not need these")

    def test_the_charts_roles_follow_its_values(self) -> None:
        watching = {"families": FAMILIES[:-1], "watchNamespaces": ["a", "b", "ops"]}
        elsewhere = {"shard-secrets": "fleet", "cluster-api-secrets": "capi", "adopt-sources": True}
        for values in [
            {"families": FAMILIES},
            {"families": FAMILIES, "leaseNamespace": "leases", "metrics": {"secure": True}},
            {"families": ["kuscia", "optimize"], "leaseNamespace": "x"},
            {"families": ["kuscia"], "config": {"kuscia": {"lease-namespace": "x", "lease-name": "y"}}},
            {"families": FAMILIES, "modelmesh": {"namespaceScope": True, "namespace": "mesh"}},
            watching,
            watching | {"leaseNamespace": "a", "modelmesh": {"namespace": "mesh"}},
            watching | {"modelmesh": {"namespaceScope": True}, "config": {"nexus": elsewhere}},
            watching
            | {"config": {"nexus": {"controller-namespace": "n"}, "efa": {"operator-namespace": "a"}}},
            {
                "families": ["efa", "nexus"],
                "watchNamespaces": ["a"],
                "config": {"efa": {"operator-namespace": "p"}},
            },
            {
                "families": ["nexus", "optimize"],
                "config": {
                    "watch-namespaces": ["a"],
                    "leader-election-namespace": "x",
                    "metrics-secure": True,
                },
            },
        ]:
            with self.subTest(values):
                self.check(self.render(values))

    def test_the_components_roles_follow_the_namespace(self) -> None:
        self.check(self.kustomize(*FAMILIES, "modelmesh-webhook", "service-monitor", "secure-metrics"))
        self.check(self.kustomize("kuscia"))
        self.check(self.kustomize("optimize", "secure-metrics"))


if __name__ == "__main__":
    unittest.main()
