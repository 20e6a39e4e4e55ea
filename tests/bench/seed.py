"""Filling a real API server with a large cluster, by cloning stored objects inside etcd."""

import random
import uuid
from base64 import b64decode, b64encode
from contextlib import contextmanager
from itertools import islice

import urllib3

from tests.bench import population as shapes
from tests.support import build
from tests.support.control_plane import ControlPlane

PODS_PER_NODE, DAEMONS, STATEFUL, TEMPLATES = 30, 3, 3, 300
WAITING_WORKLOADS, WAITING_REPLICAS = 20, 25


def node_name(number):
    return f"node-{number:05}"


def waiting_name(workload, replica=0):
    return f"svc-w{workload:04}-7d9f8c6b5-{replica:06}"


class _Store:
    def __init__(self, plane):
        self._plane, self._http = plane, urllib3.PoolManager(timeout=120)

    def _call(self, verb, body):
        response = self._http.request("POST", f"{self._plane.etcd}/v3/kv/{verb}", json=body)
        assert response.status == 200, response.data
        return response.json()

    def template(self, item):
        """The key, uid and bytes under which the API server stores an object."""
        made = self._plane.api.create(item)["metadata"]
        folder = "minions" if item["kind"] == "Node" else item["kind"].lower() + "s"
        key = "/".join(filter(None, ("/registry", folder, made.get("namespace"), made["name"])))
        (stored,) = self._call("deleterange", {"key": b64encode(key.encode()).decode(), "prev_kv": True})["prev_kvs"]
        return key.encode(), made["uid"], b64decode(stored["value"])

    def write(self, clones):
        while batch := list(islice(clones, 100)):
            puts = [{"key": b64encode(key).decode(), "value": b64encode(value).decode()} for key, value in batch]
            self._call("txn", {"success": [{"requestPut": put} for put in puts]})


def _clone(family, dice, values):
    """A family is a node or a pod, with the storage objects that go with it."""
    for key, uid, data in family:
        own = {
            uid: str(uuid.UUID(int=dice.getrandbits(128))),
            shapes.ADDRESS: "10." + ".".join(str(dice.randint(100, 249)) for _ in range(3)),
            shapes.MEMORY: f"{dice.randrange(1_000_001, 2_000_000, 2)}Ki",
            shapes.CPU: f"{dice.randint(100, 600)}m",
        }
        for old, new in {**own, **values}.items():
            assert len(old) == len(new)
            key, data = key.replace(old.encode(), new.encode()), data.replace(old.encode(), new.encode())
        yield key, data


def _zone(number):
    return {shapes.ZONE_NAME: f"zone-{'abc'[number % 3]}"}


def _clones(count, machines, daemons, running, waiting, stateful):
    """There are as many workloads as nodes: a few with hundreds of replicas, and most with about fifteen."""
    dice = random.Random(count)
    for number in range(count):
        place = {shapes.NODE: node_name(number), **_zone(number)}
        yield from _clone(dice.choice(machines), dice, place)
        for slot in range(PODS_PER_NODE):
            workload = int(count * dice.random() ** 2)
            kinds = stateful if stateful and slot >= PODS_PER_NODE - STATEFUL else running
            family = daemons[slot] if slot < DAEMONS else kinds[workload % len(kinds)]
            names = {
                shapes.WORKLOAD: f"svc-d{slot:04}" if slot < DAEMONS else f"svc-{workload:05}",
                shapes.REPLICA: f"{number * PODS_PER_NODE + slot:06}",
            }
            yield from _clone(family, dice, place | names)
    for workload, family in enumerate(waiting):
        for replica in range(WAITING_REPLICAS):
            names = {shapes.WORKLOAD: f"svc-w{workload:04}", shapes.REPLICA: f"{replica:06}"}
            yield from _clone(family, dice, names | _zone(replica))


@contextmanager
def cluster(folder, count, *, unique=False, claims=False):
    """A control plane with `count` nodes. It has no scheduler, so the waiting pods stay."""
    with ControlPlane(folder) as plane:
        plane.start_store()
        plane.start_api_server()
        plane.api.create(*(build.named("Namespace", name) for name in shapes.NAMESPACES))
        plane.api.create(shapes.deployment("plain"), shapes.deployment("placed", **shapes.placement("placed")))
        store, family = _Store(plane), shapes.with_storage if claims else lambda item: [item]
        groups = (
            [family(shapes.node(*machine)) for machine in shapes.MACHINES],
            [[shapes.running_pod(-number, daemon=True, unique=unique)] for number in range(1, DAEMONS + 1)],
            [[shapes.running_pod(number, unique=unique)] for number in range(min(TEMPLATES, count))],
            [family(shapes.waiting_pod(number)) for number in range(WAITING_WORKLOADS if count >= 100 else 2)],
            [family(shapes.running_pod(number)) for number in range(TEMPLATES if claims else 0)],
        )
        templates = [[list(map(store.template, members)) for members in group] for group in groups]
        plane.stop("kube-apiserver")
        store.write(_clones(count, *templates))
        plane.start_api_server()
        # The watch cache answers 429 until it is full.
        plane.wait_for(lambda: plane.api.kubectl("units", "nodes").returncode == 0, "the watch cache", 600)
        yield plane
