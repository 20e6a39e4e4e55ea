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

PODS_PER_NODE, DAEMONS, TEMPLATES = 30, 3, 300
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
        key = f"/registry/{'minions' if item['kind'] == 'Node' else 'pods/' + made['namespace']}/{made['name']}"
        (stored,) = self._call("deleterange", {"key": b64encode(key.encode()).decode(), "prev_kv": True})["prev_kvs"]
        return key.encode(), made["uid"], b64decode(stored["value"])

    def write(self, clones):
        while batch := list(islice(clones, 100)):
            puts = [{"key": b64encode(key).decode(), "value": b64encode(value).decode()} for key, value in batch]
            self._call("txn", {"success": [{"requestPut": put} for put in puts]})


def _clone(template, dice, values):
    key, uid, data = template
    own = {
        uid: str(uuid.UUID(int=dice.getrandbits(128))),
        shapes.ADDRESS: "10." + ".".join(str(dice.randint(100, 249)) for _ in range(3)),
        shapes.MEMORY: f"{dice.randrange(1_000_001, 2_000_000, 2)}Ki",
        shapes.CPU: f"{dice.randint(100, 600)}m",
    }
    for old, new in {**own, **values}.items():
        assert len(old) == len(new)
        key, data = key.replace(old.encode(), new.encode()), data.replace(old.encode(), new.encode())
    return key, data


def _clones(count, machines, daemons, running, waiting):
    """There are as many workloads as nodes: a few with hundreds of replicas, and most with about fifteen."""
    dice = random.Random(count)
    for number in range(count):
        place = {shapes.NODE: node_name(number), shapes.ZONE_NAME: f"zone-{'abc'[number % 3]}"}
        yield _clone(dice.choice(machines), dice, place)
        for slot in range(PODS_PER_NODE):
            workload = int(count * dice.random() ** 2)
            template = daemons[slot] if slot < DAEMONS else running[workload % len(running)]
            names = {
                shapes.WORKLOAD: f"svc-d{slot:04}" if slot < DAEMONS else f"svc-{workload:05}",
                shapes.REPLICA: f"{number * PODS_PER_NODE + slot:06}",
            }
            yield _clone(template, dice, place | names)
    for workload, template in enumerate(waiting):
        for replica in range(WAITING_REPLICAS):
            yield _clone(template, dice, {shapes.WORKLOAD: f"svc-w{workload:04}", shapes.REPLICA: f"{replica:06}"})


@contextmanager
def cluster(folder, count, *, unique=False):
    """A control plane with `count` nodes. It has no scheduler, so the waiting pods stay."""
    with ControlPlane(folder) as plane:
        plane.start_store()
        plane.start_api_server()
        plane.api.create(*(build.named("Namespace", name) for name in shapes.NAMESPACES))
        plane.api.create(shapes.deployment("plain"), shapes.deployment("placed", **shapes.placement("placed")))
        store = _Store(plane)
        groups = (
            [shapes.node(*machine) for machine in shapes.MACHINES],
            [shapes.running_pod(-number, daemon=True, unique=unique) for number in range(1, DAEMONS + 1)],
            [shapes.running_pod(number, unique=unique) for number in range(min(TEMPLATES, count))],
            [shapes.waiting_pod(number) for number in range(WAITING_WORKLOADS if count >= 100 else 2)],
        )
        templates = [list(map(store.template, group)) for group in groups]
        plane.stop("kube-apiserver")
        store.write(_clones(count, *templates))
        plane.start_api_server()
        # The watch cache answers 429 until it is full.
        plane.wait_for(lambda: plane.api.kubectl("units", "nodes").returncode == 0, "the watch cache", 600)
        yield plane
