"""What the pods on a node leave of it."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from kubectl_units.accounting.requests import QOS_CLASSES, Size, add, size_of
from kubectl_units.objects.node import Node
from kubectl_units.objects.pod import Pod
from kubectl_units.quantity import CPU, MEMORY, PODS, Amounts, amounts


class Tally(Struct):
    """Totals over some pods."""

    requests: Amounts = {}
    limits: Amounts = {}
    qos: dict[str, int] = field(default_factory=lambda: dict.fromkeys(QOS_CLASSES, 0))
    unbounded: dict[str, int] = field(default_factory=lambda: {CPU: 0, MEMORY: 0})
    pods: int = 0

    def count(self, size: Size, times: int = 1) -> None:
        add(self.requests, size.requests, times)
        add(self.limits, size.limits, times)
        self.qos[size.qos] = self.qos.get(size.qos, 0) + times
        for name in size.unbounded:
            self.unbounded[name] += times
        self.pods += times

    def merge(self, other: Tally) -> None:
        for name in ("requests", "limits", "qos", "unbounded"):
            add(getattr(self, name), getattr(other, name))
        self.pods += other.pods

    @property
    def requested(self) -> Amounts:
        """Requests, with one pod slot a pod."""
        return {**self.requests, PODS: self.pods}


def tally_by_node(pods: Iterable[Pod]) -> dict[str, Tally]:
    """Fold unfinished pods as they arrive. Terminating ones still hold their room; unbound ones go under ""."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for pod in pods:
        tallies[pod.spec.node_name].count(size_of(pod))
    return tallies


def allocatable_of(node: Node) -> Amounts:
    return amounts(node.status.allocatable)


def headroom(allocatable: Amounts, requested: Amounts) -> Amounts:
    """Never clamped: a node that shrank under its pods has negative room."""
    free = dict(allocatable)
    add(free, requested, -1)
    return free


def marks(node: Node) -> list[str]:
    """Why an ordinary pod cannot use this node's room."""
    found = ["cordoned"] if node.spec.unschedulable else []
    keys = {taint.key for taint in node.hard_taints}
    down = {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
    if node.not_ready or keys & down:
        found.append("not-ready")
    if keys - down - ({"node.kubernetes.io/unschedulable"} if node.spec.unschedulable else set()):
        found.append("tainted")
    return found
