"""An operator's mistakes. Each public method makes one, lives with it past the grace period, and mends it."""

import contextlib
import copy
import shutil
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from access import Tokens
from api import Api
from control_plane import ControlPlane, wait_until
from gateway import Gateway
from ledger import insist
from workloads import SHARD_SELECTOR, Kuscia, ModelMesh, Nexus, Optimize, by_name, path_of
from world import KUSCIA_FILE, LABELS_FILE, REPLICAS, SETTINGS, World

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
NAMESPACES = "/api/v1/namespaces"
# One kind of each family at a time, since a family that lacks one may not look at the next.
BLOCKED_TOGETHER = [
    {"nexusalgorithmtemplates", "nodefeaturerules", "clusterservingruntimes", "trials", "domains"},
    {"nodes", "predictors", "experiments", "domaindatagrants"},
    {"secrets", "jobs", "kusciajobs"},
]
# For a scan of the shards' folder, a new leader's lists, and its passes.
SECONDS_TO_ACT = 7


class Mistakes:
    def __init__(self, world: World) -> None:
        self.world = world
        self.hub, self.shard = world.ledgers

    def gateway_404(self) -> None:
        self._block_reads(404)

    def gateway_403(self) -> None:
        self._block_reads(403)

    def crd_removal(self) -> None:
        """One of each family on the hub, and then the shard's. Their objects go with them."""
        collections = [workload.collection for workload in self.world.workloads]
        with self._at_rest(), self.hub.losing(lambda path: path.rpartition("/")[0] in collections):
            self._remove_crds(self.hub.api, collections)
            self._live_with_it()
            self._remove_crds(self.shard.api, [Nexus.collection])
            self.world.install_crds()

    def namespace_removal(self) -> None:
        names = [Nexus.namespaces[0], Optimize.namespaces[0], Kuscia.namespaces[0]]
        nexus = f"{NAMESPACES}/{names[0]}"
        with self._at_rest():
            old_uid = self.hub.entries[nexus].uid
            with self.hub.losing(lambda path: any(f"/namespaces/{name}/" in f"{path}/" for name in names)):
                for name in names:
                    self.hub.api.delete(f"{NAMESPACES}/{name}")
                wait_until(
                    lambda: not by_name(self.hub.api, NAMESPACES).keys() & names, "the namespaces to go"
                )
                self._live_with_it()
            self.world.grant_roles()
            self._annotate(nexus, "replaces", old_uid)

    def empty_hub(self) -> None:
        """The replicas start on a cluster with only the CRDs and the namespaces, and later on their own."""
        world, own_prefix = self.world, self.world.hub.etcd_prefix
        with self._at_rest():
            with world.replicas_stopped():
                self._move_hub(f"/empty-{time.time_ns()}")
                Tokens(self.hub.api, world.plane.folder, REPLICAS)
                for workload in world.workloads:
                    for name in workload.namespaces:
                        self.hub.api.create(NAMESPACES, {"metadata": {"name": name}})
                world.grant_roles()
            self._live_with_it()
            with world.replicas_stopped():
                self._move_hub(own_prefix)
                world.tokens.rotate()

    def hub_restore(self) -> None:
        """The shard keeps copies of originals that the hub has lost, until a person lets them go."""
        self._restore([self.world.plane])

    def etcd_restore(self) -> None:
        """Both clusters go back, and the replicas' caches are then of a future that never was."""
        self._restore(self.world.planes)

    def unreadable_labels(self) -> None:
        world = self.world
        elsewhere = Nexus.algorithm("elsewhere", "tier!=prod")
        with self._at_rest():
            self.hub.api.create(Nexus.collection, elsewhere)
            for text in ("", "tier: [prod", None):
                world.write_setting(LABELS_FILE, text)
                time.sleep(SECONDS_TO_ACT)
            self._restart_replicas()
            self._live_with_it()
            if "elsewhere" in by_name(self.shard.api, Nexus.collection):
                world.problems.append(f"an algorithm whose {SHARD_SELECTOR} excludes the shard was put there")
            world.write_setting(LABELS_FILE, SETTINGS[LABELS_FILE])
            self.hub.api.delete(f"{Nexus.collection}/elsewhere")

    def unreadable_settings(self) -> None:
        config = path_of("v1", "configmaps/model-serving-config", ModelMesh.namespaces[0])
        with self._at_rest():
            sound = self.hub.entries[config].body["data"]
            self.hub.patch(config, {"data": {"config.yaml": "podsPerRuntime: [2"}})
            self.world.write_setting(KUSCIA_FILE, None)
            time.sleep(SECONDS_TO_ACT)
            self._restart_replicas()
            self._live_with_it()
            self.hub.patch(config, {"data": sound})
            self.world.write_setting(KUSCIA_FILE, SETTINGS[KUSCIA_FILE])
            self._restart_replicas()

    @contextlib.contextmanager
    def _at_rest(self) -> Iterator[None]:
        """The brake would take a user's delete that is still on its way for a part of the mistake."""
        with self.world.users.paused():
            self.world.converge()
            yield

    def _live_with_it(self) -> None:
        time.sleep(self.world.grace + SECONDS_TO_ACT)

    def _restart_replicas(self) -> None:
        with self.world.replicas_stopped():
            pass

    def _annotate(self, namespace: str, name: str, value: str) -> None:
        annotations = {f"troupe.internal/{name}": value}
        insist(lambda: self.hub.api.patch(namespace, {"metadata": {"annotations": annotations}}))

    def _block_reads(self, status: int) -> None:
        """Each block meets replicas with full caches, and then new ones."""
        proxy = self.world.hub_proxy
        for plurals in BLOCKED_TOGETHER:
            with (
                self._at_rest(),
                proxy.as_gateway(
                    Gateway(self.world.hub_identity(), self.world.hub.ca_file, plurals, status)
                ) as gateway,
            ):
                wait_until(lambda: gateway.refused == plurals, f"reads of {plurals} to be refused")  # noqa: B023
                time.sleep(SECONDS_TO_ACT)
                self._restart_replicas()
                self._live_with_it()

    def _remove_crds(self, api: Api, collections: Sequence[str]) -> None:
        for collection in collections:
            _, _, group, *_, plural = collection.split("/")
            api.delete(f"{CRDS}/{plural}.{group}")
        # Those with finalizers go only if the controllers let them.
        wait_until(lambda: not any(map(api.serves, collections)), "the CRDs to go")

    def _move_hub(self, etcd_prefix: str) -> None:
        with self.world.servers_killed([self.world.hub]):
            self.world.hub.etcd_prefix = etcd_prefix
        self.world.install_crds()

    def _restore(self, planes: Sequence[ControlPlane]) -> None:
        world = self.world
        with self._at_rest():
            saved = copy.deepcopy(self.hub.entries)
            for plane in planes:
                with plane.etcd_killed():
                    shutil.copytree(plane.etcd_folder, plane.folder / "backup")
        for workload in world.workloads:
            world.users.replace_one(workload)
        edits = world.users.edits
        wait_until(lambda: world.users.edits >= edits + 20, "edits after the backup")
        with self._at_rest():
            with world.servers_killed([cluster for plane in planes for cluster in plane.clusters]):
                for plane in planes:
                    with plane.etcd_killed():
                        shutil.rmtree(plane.etcd_folder)
                        (plane.folder / "backup").rename(plane.etcd_folder)
            world.restart_collectors()
            lost = self.hub.go_back_to(saved)
            self._live_with_it()
            self.hub.give_up(lost)
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            self._annotate(f"{NAMESPACES}/{Nexus.namespaces[0]}", "release-brake", now)
