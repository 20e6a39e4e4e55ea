"""The cluster as the scheduler sees it: nodes, and the pods that count against them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from msgspec import json
from msgspec.structs import replace

from kubectl_units.accounting.headroom import allocatable_of
from kubectl_units.accounting.requests import add, size_of
from kubectl_units.errors import Unavailable
from kubectl_units.objects.catalog import Catalog
from kubectl_units.objects.node import Node
from kubectl_units.objects.pod import Pod, per_shape
from kubectl_units.objects.storage import Volume
from kubectl_units.quantity import CPU, DISK, MEMORY, PODS, Amounts, Units


@per_shape
def demand(pod: Pod) -> Amounts:
    """A pod's slot and requests, in the order in which the scheduler lists them."""
    requests = size_of(pod).requests
    return {PODS: 1, **{name: requests[name] for name in (CPU, MEMORY, DISK, *sorted(requests)) if name in requests}}


@per_shape
def is_resident(pod: Pod) -> bool:
    """DaemonSet and static pods belong to their node, and stay when it is emptied."""
    return pod.owner_kind == "DaemonSet" or pod.is_static


@per_shape
def _look(pod: Pod) -> bytes:
    """All that other pods' rules ask of a pod. Replicas have one look, even where their sizes differ."""
    meta, spec = pod.metadata, pod.spec
    # The service account token's volume has only a name here, which is random.
    volumes = [volume for volume in spec.volumes if volume != Volume(volume.name)]
    ports = [container.ports for container in spec.running_containers]
    return json.encode(
        (meta.labels, meta.owner_references, pod.terminating, spec.priority, spec.affinity, volumes, ports)
    )


def bound_to(pod: Pod, node: str) -> Pod:
    return Pod(pod.metadata, replace(pod.spec, node_name=node), pod.status, pod.memo)


class Host:
    """A node with its pods."""

    def __init__(self, node: Node) -> None:
        self.node, self.name, self.labels = node, node.name, node.labels
        self.allocatable = allocatable_of(node)
        self.free = dict(self.allocatable)
        self.pods: list[Pod] = []
        self.nominated: list[Pod] = []
        # What rules have worked out from `pods`; emptied when those change.
        self.memo: dict[object, Any] = {}

    @cached_property
    def resident_demand(self) -> Amounts:
        total: Amounts = {}
        for pod in filter(is_resident, self.pods):
            add(total, demand(pod))
        return total

    def when_emptied(self, resource: str) -> int:
        return self.allocatable.get(resource, 0) - self.resident_demand.get(resource, 0)

    def has_room(self, needs: Amounts) -> bool:
        for name, value in needs.items():  # noqa: SIM110 (a generator takes three times as long)
            if self.free.get(name, 0) < value:
                return False
        return True


class Topology(NamedTuple):
    domain_of: dict[str, str]  # by node name
    domains: list[str]

    @classmethod
    def of(cls, domain_of: dict[str, str]) -> Topology:
        return cls(domain_of, sorted(set(domain_of.values())))


def _reach(pod: Pod) -> str | None:
    """The one namespace that a pod's anti-affinity applies to, if it names no others."""
    terms = pod.spec.affinity.pod_anti_affinity.required
    return None if any(term.namespaces or term.namespace_selector for term in terms) else pod.namespace


class Cluster:
    def __init__(
        self,
        nodes: Iterable[Node],
        pods: Iterable[Pod],
        catalog: Catalog,
        units: Units,
        describe: Callable[[str], Iterable[Pod]],
    ) -> None:
        """`describe` gives one node's pods with every field, for the rare answer that needs more."""
        self.catalog, self.units, self.describe = catalog, units, describe
        self.hosts = {node.name: Host(node) for node in sorted(nodes, key=lambda node: node.name)}
        self.pods_unknown: Unavailable | None = None
        # By namespace and look, so that a selector is matched once for all replicas.
        self._looks: dict[str, dict[bytes, list[Pod]]] = defaultdict(dict)
        self._repellers: dict[str | None, dict[tuple[str, bytes], list[Pod]]] = defaultdict(dict)
        self._topologies: dict[tuple[str, ...], Topology] = {}
        self.lowest_priority = 0
        try:
            for pod in pods:
                if pod.spec.node_name in self.hosts:
                    self.count(pod, 1)
                elif not pod.spec.node_name and pod.status.nominated_node_name in self.hosts:
                    self.hosts[pod.status.nominated_node_name].nominated.append(pod)
        except Unavailable as error:
            self.pods_unknown = error

    def count(self, pod: Pod, sign: int) -> None:
        """Add a bound pod (1), or take it away (-1)."""
        host, looks, key = self.hosts[pod.spec.node_name], self._looks[pod.metadata.namespace], _look(pod)
        add(host.free, demand(pod), -sign)
        host.memo.clear()
        if key not in looks:
            looks[key] = []
            self.lowest_priority = min(self.lowest_priority, pod.spec.priority)
            if pod.spec.affinity.pod_anti_affinity.required:
                self._repellers[_reach(pod)][pod.namespace, key] = looks[key]
        if sign > 0:
            host.pods.append(pod)
            looks[key].append(pod)
        else:
            host.pods.remove(pod)
            looks[key].remove(pod)
            if not looks[key]:
                del looks[key]
                self._repellers[_reach(pod)].pop((pod.namespace, key), None)

    def require_pods(self) -> None:
        """For rules that cannot be judged without the other pods."""
        if self.pods_unknown:
            raise self.pods_unknown

    @property
    def namespaces(self) -> list[str]:
        return list(self._looks)

    def pods_like(self, namespaces: Iterable[str], wanted: Callable[[Pod], object]) -> Iterator[Pod]:
        """Bound pods that pass a test, which may depend only on what `_look` holds."""
        for namespace in namespaces:
            for replicas in self._looks.get(namespace, {}).values():
                if wanted(replicas[0]):
                    yield from replicas

    def repellers(self, namespace: str) -> Iterable[list[Pod]]:
        """The bound pods whose required anti-affinity may reach into a namespace, with replicas together."""
        return chain(self._repellers[namespace].values(), self._repellers[None].values())

    def topology(self, key: str, keys: Iterable[str]) -> Topology:
        """By one label, over the nodes that have all of some labels."""
        wanted = (key, *sorted(keys))
        if wanted not in self._topologies:
            hosts = (host for host in self.hosts.values() if all(name in host.labels for name in wanted))
            self._topologies[wanted] = Topology.of({host.name: host.labels[key] for host in hosts})
        return self._topologies[wanted]

    @contextmanager
    def with_host(self, host: Host) -> Iterator[None]:
        known, self._topologies = self._topologies, {}
        self.hosts[host.name] = host
        try:
            yield
        finally:
            del self.hosts[host.name]
            self._topologies = known
