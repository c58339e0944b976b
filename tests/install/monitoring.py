"""The alert rules and the dashboard, against promtool and against what the program serves."""

import json
import re
import sys
import unittest
from pathlib import Path

from tools import CHART, ROOT, Case, of_kind, run

sys.path.append(str(ROOT / "tests/guards"))
import rig

ALERTS = CHART / "monitoring/alerts.yaml"
DASHBOARD = CHART / "monitoring/dashboard.json"
UNIT_TESTS = Path(__file__).parent / "alerts_test.yaml"


def panel_queries() -> list[str]:
    panels = json.loads(DASHBOARD.read_text())["panels"]
    return [
        target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]
    ]


class Rules(Case):
    def test_each_alert_passes_a_unit_test_and_is_documented(self) -> None:
        run(["promtool", "test", "rules", UNIT_TESTS])
        for name in re.findall(r"alert: (\w+)", ALERTS.read_text()):
            self.assertIn(f"alertname: {name}\n    exp_alerts", UNIT_TESTS.read_text())
            self.assertIn(f"`{name}`", (ROOT / "docs/monitoring.md").read_text())

    def test_the_chart_and_the_component_hold_the_plain_files(self) -> None:
        options = {name: {"enabled": True} for name in ("prometheusRule", "grafanaDashboard")}
        chart = self.render({"families": ["nexus"]} | options)
        rules = of_kind(chart, "PrometheusRule")["troupe"]["spec"]
        self.assertEqual(
            rules, of_kind(self.kustomize("nexus", "alerts"), "PrometheusRule")["troupe"]["spec"]
        )
        checked = run(["promtool", "check", "rules", self.write("rules.json", rules)])
        self.assertIn(f"{ALERTS.read_text().count('- alert:')} rules found", checked)
        self.assertEqual(
            of_kind(chart, "ConfigMap")["troupe-dashboard"]["data"]["troupe.json"], DASHBOARD.read_text()
        )

    def test_the_dashboards_queries_parse(self) -> None:
        rules = [{"record": f"panel{index}", "expr": query} for index, query in enumerate(panel_queries())]
        file = self.write("rules.json", {"groups": [{"name": "dashboard", "rules": rules}]})
        self.assertIn(f"{len(rules)} rules found", run(["promtool", "check", "rules", file]))


class Names(rig.Case):
    def served(self) -> str:
        """The metrics of a leader that has copied to a shard, and deleted there."""
        hub, shard = self.clusters(2)
        for cluster in (hub, shard):
            cluster.install_crds("nexus")
            cluster.add_namespaces("nexus")
        hub.create("nexus", rig.algorithm("a"))
        folder = self.write("shards/eu.kubeconfig", shard.kubeconfig.read_text()).parent
        flags = [f"--kubeconfig={hub.kubeconfig}", f"--shard-config-path={folder}", "--leader-elect"]
        troupe = self.start("run", "nexus", *flags, *rig.LISTENERS)
        path = "/apis/science.sneaksanddata.com/v1/namespaces/nexus/nexusalgorithmtemplates"
        rig.wait_until(lambda: shard.call("GET", path)["items"], troupe.output)
        hub.call("DELETE", f"{path}/a")
        rig.wait_until(lambda: "troupe_deletes_total" in troupe.get("metrics", "/metrics"), troupe.output)
        return troupe.get("metrics", "/metrics")

    def test_each_metric_and_label_that_a_query_names_is_served(self) -> None:
        labels_of: dict[str, set[str]] = {}
        for name, labels in re.findall(r"(?m)^(\w+)(\{.*\})? ", self.served()):
            labels_of.setdefault(name, {"namespace", "job", "instance"}).update(
                re.findall(r'(\w+)="', labels)
            )
        alerts = re.findall(r"(?s)expr:(.*?)\n    (?:for|labels):", ALERTS.read_text())
        self.assertEqual(len(alerts), ALERTS.read_text().count("- alert:"))
        for query in alerts + panel_queries():
            with self.subTest(query):
                metrics = set(re.findall(r"\b[a-z]+_\w+\b(?!\()", query))
                self.assertTrue(metrics)
                self.assertEqual(metrics - labels_of.keys(), set())
                grouped = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on) \((.*?)\)", query)))
                labels = {*grouped, *re.findall(r"(\w+)=~", query)}
                self.assertLessEqual(labels, set().union(*(labels_of[name] for name in metrics)))


if __name__ == "__main__":
    unittest.main()
