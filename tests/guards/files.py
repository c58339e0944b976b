"""Saves each file that a manager reads as people do, under a path with spaces and other scripts."""

import json
import unittest

from rig import LISTENERS, Case, algorithm, encoded, kubeconfig, manifest, secret, shard_secret, wait_until


def from_windows(text: str) -> bytes:
    return ("\ufeff" + text.strip() + "\n\n").replace("\n", "\r\n").encode()


class Files(Case):
    def test_files_from_windows_work_as_clean_ones_do(self) -> None:
        hub, shard = self.clusters(2)
        hub.install_crds("nexus,modelmesh")
        shard.install_crds("nexus")
        shard.add_namespaces("nexus")
        hub.add_namespaces("nexus", "model-serving")
        self.write("ключи/my token", from_windows(hub.token))
        self.write("ключи/the ca.crt", from_windows("Issued by the platform team\n" + hub.ca))
        for file in self.certificate():
            file.write_bytes(from_windows(file.read_text()))
        hub_file = f"""
# Zoë's cluster
x-shared: &shared {{server: "{hub.server}"}}
current-context: 生产 环境
contexts: [{{name: 生产 环境, context: {{cluster: c, user: u}}}}]
clusters:
- name: c  # the hub
  cluster:
    <<: *shared
    certificate-authority: ключи/the ca.crt
users:
- name: u
  user:
    tokenFile: ключи/my token
    client-certificate: certs/tls.crt
    client-key: certs/tls.key
"""
        self.write("my hub.yaml", from_windows(hub_file))
        settings = {
            "kubeconfig": "my hub.yaml",
            "webhook-cert-dir": "certs",
            "nexus": {"shard-secrets": "default"},
        }
        self.write("my config.json", from_windows(json.dumps(settings, indent="\t")))
        self.write("appconfig.yaml", "# With the line ends of an old Mac\rshard-config-path: my shards\r")
        authority = {"certificate-authority-data": encoded(from_windows(shard.ca))}
        as_json = kubeconfig(shard.server, {"token": shard.token}, authority)
        self.write("my shards/東京 1.kubeconfig", from_windows(as_json))
        self.write("my shards/utf16.kubeconfig", shard.kubeconfig.read_text().encode("utf-16"))
        wide_token = self.write("wide token", shard.token.encode("utf-16"))
        self.write("my shards/wide.kubeconfig", kubeconfig(shard.server, {"tokenFile": str(wide_token)}))
        hub.create("default", shard_secret("stored", from_windows(shard.kubeconfig.read_text())))
        hub.create("nexus", algorithm("a"))
        config = {"config.yaml": from_windows("# Ours\ninferenceServiceName: serve").decode()}
        hub.create(
            "model-serving",
            manifest("v1", "ConfigMap", "model-serving-config", data=config),
            secret("model-serving-etcd", {"etcd_connection": from_windows('{\n"endpoints": ""\n}')}),
        )

        manager = self.start("run", "nexus,modelmesh", "--config", "my config.json", *LISTENERS)
        manager.port("webhook")
        manager.wait_for("it names no endpoints")
        manager.wait_for("utf16.kubeconfig: invalid YAML at line 1: a character is not UTF-8")
        manager.wait_for("wide token is not plain text; save it as UTF-8")
        path = "/apis/science.sneaksanddata.com/v1/namespaces/nexus/nexusalgorithmtemplates/a"
        wait_until(
            lambda: hub.call("GET", path).get("status", {}).get("syncedToClusters") == ["stored", "東京 1"],
            lambda: f"{manager.output()}{hub.call('GET', path)}",
        )
        services = "/api/v1/namespaces/model-serving/services?fieldSelector=metadata.name=serve"
        wait_until(lambda: hub.call("GET", services)["items"], manager.output)


if __name__ == "__main__":
    unittest.main()
