"""Every NoSchedule and NoExecute taint must be tolerated."""

from collections.abc import Sequence

from kubectl_units.errors import Unavailable
from kubectl_units.objects.node import Node, Taint
from kubectl_units.objects.pod import Pod, Toleration
from kubectl_units.scheduling.filters import Filter
from kubectl_units.scheduling.state import Cluster, Host

RULE = "TaintToleration"


def tolerated(taint: Taint, tolerations: Sequence[Toleration]) -> bool:
    """An empty key or effect matches any."""
    return any(
        toleration.effect in ("", taint.effect)
        and toleration.key in ("", taint.key)
        and (
            toleration.operator == "Exists"
            or (toleration.operator in ("", "Equal") and toleration.value == taint.value)
        )
        for toleration in tolerations
    )


def untolerated(pod: Pod, node: Node) -> list[Taint]:
    if not node.spec.taints:
        return []
    return [taint for taint in node.hard_taints if not tolerated(taint, pod.spec.tolerations)]


class _Taints(Filter):
    rule = RULE

    def __init__(self, pod: Pod) -> None:
        self._pod = pod

    def details(self, host: Host) -> list[str]:
        found = untolerated(self._pod, host.node)
        return [f"untolerated taint {', '.join(map(str, found))}"] if found else []


def prepare(pod: Pod, cluster: Cluster) -> Filter | None:
    if any(toleration.operator in ("Gt", "Lt") for toleration in pod.spec.tolerations):
        raise Unavailable("tolerations with Gt or Lt are not modelled")
    return _Taints(pod)
