"""A manifest that sets nodeName can run only there."""

from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.filters import Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "NodeName"


class _Pinned(Filter):
    rule = RULE

    def __init__(self, name: str) -> None:
        self._name = name

    def details(self, host: Host) -> list[str]:
        return [] if host.name == self._name else [f"the pod's nodeName is {self._name}"]


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    return _Pinned(pod.node) if pod.node else None
