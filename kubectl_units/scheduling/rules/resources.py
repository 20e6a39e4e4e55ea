"""Each request must fit into what is left. Equality fits, and a request of zero always does."""

from kubectl_units.objects.pod import Pod
from kubectl_units.quantity import PODS, amount
from kubectl_units.scheduling.filters import Blocker, Filter
from kubectl_units.scheduling.state import Cluster, Host, demand

RULE = "NodeResourcesFit"


class _Fit(Filter):
    rule = RULE

    def __init__(self, pod: Pod, cluster: Cluster) -> None:
        self._needs, self._units = demand(pod), cluster.units

    def _detail(self, resource: str, short: int, host: Host) -> str:
        offered = host.allocatable.get(resource, 0)
        if resource == PODS:
            return f"pods: {offered - host.free.get(PODS, 0)} of {offered} slots are taken"
        if offered:
            return f"{resource}: {self._units.text(resource, short)} short"
        if capacity := amount(resource, host.node.status.capacity.get(resource, 0)):
            return f"{resource}: capacity is {self._units.text(resource, capacity)}, but none is allocatable"
        return f"{resource}: the node has none"

    def blockers(self, host: Host) -> list[Blocker]:
        return [
            Blocker(RULE, self._detail(resource, short, host), resource, short)
            for resource, need in self._needs.items()
            if (short := need - host.free.get(resource, 0)) > 0
        ]

    def allows(self, host: Host) -> bool:
        return host.has_room(self._needs)


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    return _Fit(pod, cluster)
