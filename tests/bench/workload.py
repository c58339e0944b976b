"""The job: each Widget has a ConfigMap equal to its spec.env that it controls, and is then Ready."""

import random
from concurrent.futures import ThreadPoolExecutor

import progress
from api import Api, Object
from control_plane import wait_until
from toolbox import ToolError

GROUP = "bench.example.com"
WIDGETS = f"/apis/{GROUP}/v1/namespaces/default/widgets"
CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"
DATA_SETS = ("plain", "random")


def crd() -> Object:
    def record(**fields: Object) -> Object:
        return {"type": "object", "properties": fields}

    text, number = {"type": "string"}, {"type": "integer"}
    texts, settings = {"type": "array", "items": text}, {"type": "object", "additionalProperties": text}
    schema = record(
        spec=record(image=text, replicas=number, args=texts, env=settings),
        status=record(observedGeneration=number, phase=text),
    )
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"widgets.{GROUP}"},
        "spec": {
            "group": GROUP,
            "names": {"kind": "Widget", "plural": "widgets"},
            "scope": "Namespaced",
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


def widget(index: int, data: str) -> Object:
    """Plain data repeats itself, which flatters compression; random data ends each value in seeded hex."""
    digits = random.Random(index)

    def ending() -> str:
        return digits.randbytes(8).hex() if data == "random" else "abcdefghijklmnop"

    return {
        "apiVersion": f"{GROUP}/v1",
        "kind": "Widget",
        "metadata": {"name": f"w-{index}", "labels": {"app": "w", "tier": f"t{index % 7}"}},
        "spec": {
            "image": f"registry.example.com/team/app:1.{index}",
            "replicas": 3,
            "args": [f"--flag-{j}=value" for j in range(6)],
            "env": {f"SETTING_{j}": f"value-{index}-{j}-{ending()}" for j in range(12)},
        },
    }


def seed(api: Api, count: int, data: str) -> None:
    api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd())
    wait_until(lambda: api.serves(WIDGETS), "Widgets to be served")

    def create(index: int) -> None:
        api.create(WIDGETS, widget(index, data))
        progress.detail(f"{index:,} of {count:,} created")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(count)))


def edit(api: Api, index: int) -> int:
    """Gives one setting a new value of the same length. Returns the Widget's generation."""
    changes = {"spec": {"env": {"SETTING_0": f"value-{index}-0-{random.randbytes(8).hex()}"}}}
    return int(api.patch(f"{WIDGETS}/w-{index}", changes)["metadata"]["generation"])


def is_ready(stored: Object) -> bool:
    return stored.get("status") == {"observedGeneration": stored["metadata"]["generation"], "phase": "Ready"}


def check_end_state(api: Api, count: int) -> None:
    kept = {}
    for config_map in api.items(CONFIG_MAPS):
        owners = config_map["metadata"].get("ownerReferences", [])
        controllers = [owner["uid"] for owner in owners if owner.get("controller")]
        kept[config_map["metadata"]["name"]] = (controllers, config_map.get("data"))
    found = 0
    for stored in api.items(WIDGETS):
        found += 1
        name = stored["metadata"]["name"]
        if kept.get(name) != ([stored["metadata"]["uid"]], stored["spec"]["env"]):
            raise ToolError(f"the ConfigMap of Widget {name} is missing or wrong: {kept.get(name)}")
        if not is_ready(stored):
            raise ToolError(f"Widget {name} is not Ready at its generation: {stored.get('status')}")
    if found != count:
        raise ToolError(f"there are {found} Widgets, not {count}")
